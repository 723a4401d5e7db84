---
# An empty document.
---
apiVersion: ecsreconciler/v1
kind: Service
metadata: {name: scalars}
spec:
  cluster: main
  task: {cpu: 0.25 vCPU, memory: 2 GB}
  container:
    stopTimeout: 010
    portMappings: [{containerPort: "80"}]
    essential: "true"
    interactive: yes
    pseudoTerminal: on
    privileged: no
    readonlyRootFilesystem: off
    dnsServers: [10.0.0.1, null]
    dockerLabels: {MixedCase: kept, dropped: null}
    environment: &environment {PORT: 8080, V: 1.10, DEBUG: no, MODE: 0755, DAY: 2024-01-02, BIG: 1e3}
  extraContainers:
    - &helper {name: a, image: example/helper:1, environment: *environment}
    - {<<: *helper, name: b}
---
{
  "apiVersion": "ecsreconciler/v1", "kind": "Service", "metadata": {"name": "pasted"},
  "spec": {
    "cluster": "main",
    "task": {
      "Cpu": "256", "Memory": "512", "PidMode": null, "Volumes": [], "ExecutionRoleArn": "execution",
      "revision": 7, "status": "ACTIVE", "compatibilities": ["EC2"], "requiresAttributes": [{"name": "ecs.capability.task-eni"}]
    },
    "container": {
      "Name": "app", "Environment": [{"Name": "Mixed_Case", "Value": "caf\u00e9"}],
      "RepositoryCredentials": {"CredentialsParameter": "arn:aws:secretsmanager:us-east-1:123456789012:secret:registry"}
    },
    "extraContainers": "[{\"name\": \"proxy\", \"image\": \"example\\/proxy:2\", \"secrets\": null}]"
  }
}
