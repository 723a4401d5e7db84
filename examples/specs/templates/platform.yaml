# What every service starts from.
apiVersion: ecsreconciler/v1
kind: Template
metadata: {name: common}
spec:
  vars: {region: us-east-1}
  task:
    family: $(service.cluster)-$(service.name)
    executionRoleArn: ecsTaskExecutionRole
  container:
    logConfiguration:
      logDriver: awslogs
      options:
        awslogs-group: /ecs/$(service.cluster)/$(service.name)
        awslogs-region: $(vars.region)
        awslogs-stream-prefix: ecs
---
apiVersion: ecsreconciler/v1
kind: Template
metadata: {name: fargate}
spec:
  templates: [common]
  task:
    networkMode: awsvpc
    requiresCompatibilities: [FARGATE]
    cpu: 256
    memory: 512
