apiVersion: ecsreconciler/v1
kind: Template
metadata:
  name: logs
  labels: {inherited: never}
spec:
  vars: {region: us-east-1, level: info}
  container:
    environment: {LOG_LEVEL: $(vars.level), LAST_TEMPLATE: logs}
    logConfiguration:
      logDriver: awslogs
      options:
        awslogs-group: /ecs/$(service.target)/$(service.cluster)/$(service.name)
        awslogs-region: $(vars.region)
        awslogs-stream-prefix: ecs
---
apiVersion: ecsreconciler/v1
kind: Template
metadata: {name: fargate}
spec:
  templates: [logs]
  cluster: main
  vars: {region: us-east-2}
  task:
    cpu: 256
    memory: 512
    networkMode: awsvpc
    requiresCompatibilities: [FARGATE]
    executionRoleArn: execution
  container:
    environment: {LAST_TEMPLATE: fargate}
  externalFields: [containers.*.environment.GIT_SHA]
---
apiVersion: ecsreconciler/v1
kind: Template
metadata: {name: telemetry}
spec:
  templates: [logs]
  target: eu
  mode: observe
  vars: {region: eu-west-1}
  extraContainers:
    - name: collector
      image: example/collector:1
      essential: false
      environment: {OTEL_A: a, OTEL_B: b, KEPT: c}
      dockerLabels: {com.example.version: "1", com.example.team: platform}
      portMappings: [{containerPort: 4317}, {containerPort: 8125, protocol: udp}]
      command: [collect, --all]
    - {name: proxy, image: example/proxy:1}
