apiVersion: ecsreconciler/v1
kind: Template
metadata: {name: fargate}
spec:
  task:
    networkMode: awsvpc
    requiresCompatibilities: [FARGATE]
    executionRoleArn: ecsTaskExecutionRole
  container:
    logConfiguration:
      logDriver: awslogs
      options:
        awslogs-group: /ecs/$(service.name)
        awslogs-region: $(vars.region)
        awslogs-stream-prefix: ecs
---
apiVersion: ecsreconciler/v1
kind: Service
metadata:
  name: atlantis
  labels: {team: platform}
spec:
  cluster: tools
  templates: [fargate]
  vars: {region: us-east-2}
  task: {cpu: 1024, memory: 2048}
  container:
    cpu: 768
    environment: {ATLANTIS_PORT: 4141}
    volumesFrom: [{sourceContainer: config, readOnly: true}]
    dependsOn: [{containerName: config, condition: SUCCESS}]
  extraContainers:
    - name: config
      image: example/config-writer:1.4
      essential: false
  externalFields:
    - containers.atlantis.environment.GIT_SHA
