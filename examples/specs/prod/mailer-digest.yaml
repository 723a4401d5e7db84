# A cron job. It runs the image that mailer last rolled out, and its schedule,
# which Terraform made, is kept on its latest revision.
apiVersion: ecsreconciler/v1
kind: Task
metadata:
  name: mailer-digest
  labels: {team: shop, env: prod}
spec:
  cluster: prod
  templates: [fargate]
  container:
    imageFrom: {service: mailer, container: mailer}
    command: [/mailer, send-digest]
  schedules:
    - {schedule: prod-mailer-digest}
