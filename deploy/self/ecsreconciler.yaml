# The reconciler's own service, as ../terraform creates it, plus a collector that
# sends its metrics to Amazon Managed Prometheus. Set the module's self_managed
# first, then copy this into the config repo and fill in vars: see docs/deploy.md.
apiVersion: ecsreconciler/v1
kind: Service
metadata:
  name: ecsreconciler
  labels: {team: platform}
spec:
  cluster: tools
  vars:
    account: "123456789012"
    region: us-east-1
    version: v0.1.0
    gitUrl: https://git.example.com/platform/ecs-config.git
    gitTokenArn: arn:aws:secretsmanager:us-east-1:123456789012:secret:ecsreconciler-git-AbCdEf
    workspace: ws-00000000-0000-0000-0000-000000000000
  task:
    networkMode: awsvpc
    requiresCompatibilities: [FARGATE]
    runtimePlatform: {operatingSystemFamily: LINUX, cpuArchitecture: X86_64}
    cpu: 256
    memory: 512
    taskRoleArn: arn:aws:iam::$(vars.account):role/$(service.name)-task
    executionRoleArn: arn:aws:iam::$(vars.account):role/$(service.name)-execution
  container:
    name: ecsreconciler
    imageOwner: git # an upgrade is a commit
    image: $(vars.account).dkr.ecr.$(vars.region).amazonaws.com/ecsreconciler:$(vars.version)
    essential: true
    readonlyRootFilesystem: true
    linuxParameters:
      capabilities: {drop: [ALL]}
    portMappings:
      - {containerPort: 8080, hostPort: 8080, protocol: tcp}
    # Every setting that the module passed must be here, or the first rollout drops it.
    environment:
      ECSRECONCILER_MODE: enforce
      ECSRECONCILER_SPECS: specs
      ECSRECONCILER_GIT_URL: $(vars.gitUrl)
      ECSRECONCILER_GIT_REF: main
    secrets:
      ECSRECONCILER_GIT_TOKEN: $(vars.gitTokenArn)
    # This is what makes ECS roll back an update that cuts the daemon off from git or ECS.
    healthCheck:
      command: [CMD, /ecsreconciler, healthcheck]
      interval: 15
      timeout: 5
      retries: 3
      startPeriod: 120
    logConfiguration: &logs
      logDriver: awslogs
      options:
        awslogs-group: /ecs/$(service.name)
        awslogs-region: $(vars.region)
        awslogs-stream-prefix: ecs
  # Leave this out if a Prometheus server scrapes the task.
  extraContainers:
    - name: collector
      image: public.ecr.aws/aws-observability/aws-otel-collector:v0.43.3
      essential: false # losing the metrics raises an alert; it needn't stop reconciling
      restartPolicy: {enabled: true, restartAttemptPeriod: 60}
      memory: 192
      readonlyRootFilesystem: true
      logConfiguration: *logs
      environment:
        GOMEMLIMIT: 150MiB
        AOT_CONFIG_CONTENT: |
          extensions:
            sigv4auth: {region: $(vars.region), service: aps}
          receivers:
            prometheus:
              config:
                scrape_configs:
                  - job_name: $(service.name)
                    scrape_interval: 30s
                    static_configs:
                      - targets: ["127.0.0.1:8080"]
          processors:
            resourcedetection: {detectors: [ecs]}
            # Two copies overlap during an update. Their series need different instance labels.
            resource:
              attributes:
                - {action: upsert, key: service.instance.id, from_attribute: aws.ecs.task.arn}
          exporters:
            prometheusremotewrite:
              endpoint: https://aps-workspaces.$(vars.region).amazonaws.com/workspaces/$(vars.workspace)/api/v1/remote_write
              auth: {authenticator: sigv4auth}
          service:
            extensions: [sigv4auth]
            pipelines:
              metrics:
                receivers: [prometheus]
                processors: [resourcedetection, resource]
                exporters: [prometheusremotewrite]
