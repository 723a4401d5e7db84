# extraContainers also takes one string of JSON, as a Terraform variable has it.
apiVersion: ecsreconciler/v1
kind: Service
metadata:
  name: worker
  labels: {team: shop, env: staging}
spec:
  cluster: staging
  templates: [fargate]
  container:
    environment: {QUEUE: orders}
  extraContainers: |
    [{"Name": "scanner", "Image": "registry.example.com/scanner:3.1",
      "RepositoryCredentials": {"CredentialsParameter": "arn:aws:secretsmanager:us-east-1:123456789012:secret:registry-AbCdEf"},
      "Secrets": [{"Name": "LICENSE", "ValueFrom": "/staging/scanner/license"}]},
     {"Name": "statsd", "Image": "example/statsd:0.10", "Secrets": null, "PortMappings": []}]
