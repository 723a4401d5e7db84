apiVersion: ecsreconciler/v1
kind: Service
metadata:
  name: variables-$(vars.stage)
  labels: {stage: $(vars.stage), where: $(service.cluster)}
spec:
  target: $(vars.stage)
  cluster: $(service.target)-$(service.name)
  mode: $(vars.mode)
  templates: [fargate]
  vars: {stage: prod, mode: observe, port: 8080, init: yes, prefix: API, dropped: LAST_TEMPLATE, empty: ""}
  remove: [containers.$(service.name).environment.$(vars.dropped)]
  externalFields: [containers.$(service.name).environment.$(vars.prefix)_VERSION]
  container:
    portMappings: [{containerPort: $(vars.port)}]
    linuxParameters: {initProcessEnabled: $(vars.init)}
    command: [sh, -c, "echo ${HOME} $(hostname) $$ $1 $$(vars.port) $$$(vars.port) $$(service.name)"]
    dockerLabels: {$(vars.prefix): keys do not expand}
    environment:
      - {name: $(vars.prefix)_URL, value: "http://$(service.name):$(vars.port)$(vars.empty)"}
