# Containers in one task need not share a shape, and JSON can be pasted as it
# is: keys in any letter case, nulls and empty lists.
apiVersion: ecsreconciler/v1
kind: Service
metadata:
  name: worker
  labels: {team: shop, env: prod}
spec:
  cluster: prod
  templates: [fargate]
  container:
    environment: {QUEUE: orders}
  extraContainers: [
    {
      "Name": "scanner",
      "Image": "registry.example.com/scanner:3.1",
      "RepositoryCredentials": {"CredentialsParameter": "arn:aws:secretsmanager:us-east-1:123456789012:secret:registry-AbCdEf"},
      "Secrets": [{"Name": "LICENSE", "ValueFrom": "/prod/scanner/license"}]
    },
    {
      "Name": "statsd",
      "Image": "example/statsd:0.10",
      "RepositoryCredentials": null, "Secrets": null, "Command": null,
      "PortMappings": [], "MountPoints": [], "Environment": []
    }
  ]
