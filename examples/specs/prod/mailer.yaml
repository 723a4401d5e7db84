# ECS stores more than it is sent: cpu 0, empty portMappings and systemControls,
# and {add: [], drop: []} for these capabilities. None of that is drift.
apiVersion: ecsreconciler/v1
kind: Service
metadata:
  name: mailer
  labels: {team: shop, env: prod}
spec:
  cluster: prod
  templates: [fargate]
  container:
    linuxParameters:
      initProcessEnabled: true
      capabilities: {}
    environment:
      BATCH_SIZE: 50
