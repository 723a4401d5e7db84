apiVersion: ecsreconciler/v1
kind: Service
metadata:
  name: api
  labels: {team: shop, env: staging}
spec:
  cluster: staging
  templates: [api]
  container:
    environment:
      LOG_LEVEL: debug
      CACHE_HOST: redis
