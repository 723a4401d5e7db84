# The base container of every Atlantis.
apiVersion: ecsreconciler/v1
kind: Template
metadata: {name: atlantis}
spec:
  templates: [fargate]
  task: {cpu: 1024, memory: 2048}
  container:
    cpu: 768 # independent of task.cpu, so there is room for a sidecar
    stopTimeout: 60
    portMappings: [{containerPort: 4141}]
    environment:
      ATLANTIS_PORT: 4141
