# There is no image here: CI deploys that, and it is kept.
apiVersion: ecsreconciler/v1
kind: Template
metadata: {name: api}
spec:
  templates: [fargate]
  container:
    portMappings: [{containerPort: 8080}]
    environment:
      DATABASE_HOST: db.$(service.cluster).internal
    secrets:
      DATABASE_PASSWORD: /$(service.cluster)/api/database-password
    healthCheck:
      command: [CMD, /api, healthcheck]
  externalFields:
    - containers.api.environment.GIT_SHA # CI sets this too
