data "aws_caller_identity" "current" {}
data "aws_partition" "current" {}
data "aws_region" "current" {}

locals {
  account     = data.aws_caller_identity.current.account_id
  partition   = data.aws_partition.current.partition
  region      = data.aws_region.current.region
  cluster_arn = "arn:${local.partition}:ecs:${local.region}:${local.account}:cluster/${var.cluster}"
  port        = 8080

  targets = {
    for name, t in var.targets : name => {
      for key, value in { region = t.region, roleArn = t.role_arn, externalId = t.external_id, accountId = t.account_id } :
      key => value if value != null
    }
  }

  settings = {
    ECSRECONCILER_MODE            = var.mode
    ECSRECONCILER_SPECS           = var.git.path
    ECSRECONCILER_GIT_URL         = var.git.url
    ECSRECONCILER_GIT_REF         = var.git.ref
    ECSRECONCILER_GIT_USERNAME    = var.git.username
    ECSRECONCILER_GIT_KNOWN_HOSTS = var.git.known_hosts
    ECSRECONCILER_SELECTOR        = var.selector
    ECSRECONCILER_TARGETS         = length(local.targets) > 0 ? jsonencode(local.targets) : null

    ECSRECONCILER_VERIFY_REFERENCES = var.verify_references ? null : "false"
  }
  environment = merge(var.environment, { for name, value in local.settings : name => value if value != null })

  secrets = merge(var.secrets, {
    for name, arn in {
      ECSRECONCILER_GIT_TOKEN              = var.git.token_secret_arn
      ECSRECONCILER_GIT_SSH_KEY            = var.git.ssh_key_secret_arn
      ECSRECONCILER_GIT_SSH_KEY_PASSPHRASE = var.git.ssh_key_passphrase_secret_arn
    } : name => arn if arn != null
  })
}

resource "aws_cloudwatch_log_group" "this" {
  name              = "/ecs/${var.name}"
  retention_in_days = var.log_retention_days
  kms_key_id        = var.log_kms_key_arn
  tags              = var.tags
}

# Keep ../self/ecsreconciler.yaml in step with this.
resource "aws_ecs_task_definition" "this" {
  count = var.self_managed ? 0 : 1

  family                   = var.name
  requires_compatibilities = ["FARGATE"]
  network_mode             = "awsvpc"
  cpu                      = var.cpu
  memory                   = var.memory
  task_role_arn            = local.task_role_arn
  execution_role_arn       = local.execution_role_arn
  tags                     = var.tags

  # The service still runs this revision during an upgrade, and after a handover.
  skip_destroy = true

  runtime_platform {
    operating_system_family = "LINUX"
    cpu_architecture        = var.cpu_architecture
  }

  container_definitions = jsonencode([{
    name                   = "ecsreconciler"
    image                  = var.image
    essential              = true
    readonlyRootFilesystem = true
    linuxParameters        = { capabilities = { drop = ["ALL"] } }
    portMappings           = [{ containerPort = local.port, hostPort = local.port, protocol = "tcp" }]
    environment            = [for name, value in local.environment : { name = name, value = value }]
    secrets                = [for name, arn in local.secrets : { name = name, valueFrom = arn }]

    # ECS ignores the image's HEALTHCHECK.
    healthCheck = {
      command     = ["CMD", "/ecsreconciler", "healthcheck"]
      interval    = 15
      timeout     = 5
      retries     = 3
      startPeriod = 120
    }

    logConfiguration = {
      logDriver = "awslogs"
      options = {
        awslogs-group         = aws_cloudwatch_log_group.this.name
        awslogs-region        = local.region
        awslogs-stream-prefix = "ecs"
      }
    }
  }])
}

# A self-managed service needs ignore_changes on task_definition, but that cannot
# depend on a variable, and a second service resource would make the handover
# delete the service. Asking for whichever revision is live has the same effect.
data "aws_ecs_service" "live" {
  count = var.self_managed ? 1 : 0

  cluster_arn  = local.cluster_arn
  service_name = var.name
}

resource "aws_ecs_service" "this" {
  name            = var.name
  cluster         = local.cluster_arn
  task_definition = var.self_managed ? data.aws_ecs_service.live[0].task_definition : aws_ecs_task_definition.this[0].arn
  launch_type     = "FARGATE"
  desired_count   = 1
  propagate_tags  = "SERVICE"
  tags            = var.tags

  # The old copy runs until the new one is healthy, which means it has read git and ECS.
  deployment_minimum_healthy_percent = 100
  deployment_maximum_percent         = 200

  deployment_circuit_breaker {
    enable   = true
    rollback = true
  }

  network_configuration {
    subnets          = var.subnet_ids
    security_groups  = [aws_security_group.this.id]
    assign_public_ip = var.assign_public_ip
  }

  dynamic "service_registries" {
    for_each = aws_service_discovery_service.this

    content {
      registry_arn = service_registries.value.arn
    }
  }

  lifecycle {
    # An apply must not lift a pause.
    ignore_changes = [tags["ecsreconciler:paused"]]
  }

  # A task that starts without these fails, and counts towards the breaker.
  depends_on = [aws_iam_role_policy.task, aws_iam_role_policy.execution, aws_vpc_security_group_egress_rule.this]
}
