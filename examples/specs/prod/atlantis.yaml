apiVersion: ecsreconciler/v1
kind: Service
metadata:
  name: atlantis
  labels: {team: platform, env: prod}
spec:
  cluster: prod
  templates: [atlantis]

  # A sidecar that writes files for the base container, and exits. The base is
  # not restated, so a later fix to its template still reaches this service.
  container:
    volumesFrom: [{sourceContainer: config}]
    dependsOn: [{containerName: config, condition: SUCCESS}]
  extraContainers:
    - name: config
      image: example/config-writer:1.4
      essential: false
      cpu: 128
