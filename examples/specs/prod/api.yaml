# Git owns all of this service but the image and GIT_SHA. A deploy by CI is no
# drift, a change here keeps CI's image, and a hand edit is undone.
apiVersion: ecsreconciler/v1
kind: Service
metadata:
  name: api
  labels: {team: shop, env: prod}
spec:
  cluster: prod
  templates: [api]
  task: {cpu: 512, memory: 1024}
  container:
    environment:
      LOG_LEVEL: info
      POOL_SIZE: 10
