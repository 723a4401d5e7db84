apiVersion: ecsreconciler/v1
kind: Service
metadata:
  name: reports
  labels: {team: data, env: prod}
spec:
  cluster: prod
  templates: [common]
  task:
    requiresCompatibilities: [EC2]
    # This chooses hosts. ECS infers requiresAttributes, so a pasted one is ignored.
    placementConstraints:
      - type: memberOf
        expression: attribute:ecs.instance-type =~ r6i.*
  container:
    memory: 4096
