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
    # Pasted from the console, and left here to show the warning that it gets.
    # It is never sent or compared; placementConstraints is what chooses hosts.
    requiresAttributes:
      - name: com.amazonaws.ecs.capability.docker-remote-api.1.21
    placementConstraints:
      - type: memberOf
        expression: attribute:ecs.instance-type =~ r6i.*
  container:
    memory: 4096
