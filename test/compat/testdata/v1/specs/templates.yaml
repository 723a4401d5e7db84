# Only what is required.
apiVersion: ecsreconciler/v1
kind: Service
metadata: {name: defaults}
spec:
  cluster: main
  container: {memory: 64}
---
# logs is reached twice and applies once. A later template's vars win, and a service's over both.
apiVersion: ecsreconciler/v1
kind: Service
metadata:
  name: layered
  labels: {team: web, example.com/cost_center-2: 042}
spec:
  templates: [fargate, telemetry]
  vars: {level: debug}
---
apiVersion: ecsreconciler/v1
kind: Service
metadata: {name: owners}
spec:
  templates: [fargate, telemetry]
  target: default
  cluster: tools
  mode: enforce
  task: {family: another-family}
  container: {name: app, image: example/app:1, imageOwner: git}
  extraContainers:
    - {name: proxy, imageOwner: ci}
    - {name: worker, imageOwner: ci}
  externalFields:
    - task.cpu
    - task.volumes.data
    - task.tags.deployed-by
    - containers.injected
    - containers.app.command
    - containers.app.portMappings.80/tcp
    - containers.app.portMappings.80/tcp#2
    - containers.app.dockerLabels.com.example.version
    - containers.*.environment.OTEL_*
---
apiVersion: ecsreconciler/v1
kind: Service
metadata: {name: remove-fields}
spec:
  templates: [fargate, telemetry]
  remove:
    - containers.remove-fields.logConfiguration.options
    - containers.*.environment.OTEL_*
    - containers.collector.dockerLabels.com.example.version
    - containers.collector.portMappings.8125/udp
    - containers.collector.command
    - containers.proxy
    - task.requiresCompatibilities
  container:
    logConfiguration:
      options: {awslogs-group: /batch, awslogs-region: us-west-2, awslogs-stream-prefix: job}
---
apiVersion: ecsreconciler/v1
kind: Service
metadata: {name: remove-extras}
spec:
  templates: [fargate, telemetry]
  remove: [containers.*]
