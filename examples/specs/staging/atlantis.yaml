apiVersion: ecsreconciler/v1
kind: Service
metadata:
  name: atlantis
  labels: {team: platform, env: staging}
spec:
  cluster: staging
  templates: [atlantis]
