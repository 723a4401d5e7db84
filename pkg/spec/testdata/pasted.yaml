apiVersion: ecsreconciler/v1
kind: Service
metadata: {name: api}
spec:
  cluster: $(vars.stage)
  mode: $(vars.mode)
  vars: {stage: prod, mode: observe, port: 8080, network: awsvpc, essential: yes}
  task: {
    "Cpu": "0.5 vCPU", "Memory": "1 GB", "NetworkMode": "$(vars.network)", "PidMode": null, "IpcMode": "",
    "ExecutionRoleArn": "execution", "Volumes": [], "Tags": [{"Key": "Team", "Value": "payments"}],
    "Revision": 7, "RequiresAttributes": [{"Name": "ecs.capability.task-eni"}]
  }
  container: {
    "Name": "app", "Essential": "$(vars.essential)",
    "RepositoryCredentials": {"CredentialsParameter": "arn:aws:secretsmanager:us-east-1:123456789012:secret:registry"},
    "Secrets": [{"Name": "Db_Password", "ValueFrom": "/prod/db"}],
    "PortMappings": [{"ContainerPort": "$(vars.port)"}, {"ContainerPort": "9090", "Protocol": "udp"}]
  }
  extraContainers: |
    [
      {"Name": "proxy", "Image": "example\/proxy:2", "RepositoryCredentials": null, "Secrets": null,
       "Environment": [], "MountPoints": [], "Essential": false}
    ]
