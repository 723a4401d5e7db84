locals {
  trust_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = "ecs-tasks.amazonaws.com" }
      Condition = { StringEquals = { "aws:SourceAccount" = local.account } }
    }]
  })

  # Empty unless the image is in a private ECR repository.
  ecr_repositories = [
    for m in regexall("^([0-9]{12})\\.dkr\\.ecr\\.([a-z0-9-]+)\\.[^/]+/([^:@]+)", var.image) :
    "arn:${local.partition}:ecr:${m[1]}:${m[0]}:repository/${m[2]}"
  ]

  # IAM wants a secret's ARN without the :json-key:stage:version that ECS allows after it.
  secret_arns = distinct([for arn in values(local.secrets) : join(":", slice(split(":", arn), 0, 7))])

  execution_grants = [
    { Action = ["logs:CreateLogStream", "logs:PutLogEvents"], Resource = ["${aws_cloudwatch_log_group.this.arn}:*"] },
    { Action = ["ecr:GetAuthorizationToken"], Resource = [for _ in local.ecr_repositories : "*"] },
    { Action = ["ecr:BatchCheckLayerAvailability", "ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer"], Resource = local.ecr_repositories },
    { Action = ["secretsmanager:GetSecretValue"], Resource = local.secret_arns },
    { Action = ["kms:Decrypt"], Resource = compact([var.git.kms_key_arn]) },
  ]

  task_grants = [
    { Action = ["sts:AssumeRole"], Resource = distinct(compact([for t in var.targets : t.role_arn])) },
    { Action = ["aps:RemoteWrite"], Resource = compact([var.prometheus_workspace_arn]) },
  ]

  execution_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [for g in local.execution_grants : merge(g, { Effect = "Allow" }) if length(g.Resource) > 0]
  })

  task_policy = jsonencode({
    Version = "2012-10-17"
    Statement = concat(
      jsondecode(module.policy.json).Statement,
      [for g in local.task_grants : merge(g, { Effect = "Allow" }) if length(g.Resource) > 0],
    )
  })

  execution_role_arn = var.execution_role == null ? aws_iam_role.execution[0].arn : var.execution_role.arn
  task_role_arn      = var.task_role == null ? aws_iam_role.task[0].arn : var.task_role.arn
}

# The role of ECS's agent, which starts the task.
resource "aws_iam_role" "execution" {
  count = var.execution_role == null ? 1 : 0

  name                 = "${var.name}-execution"
  assume_role_policy   = local.trust_policy
  permissions_boundary = var.permissions_boundary_arn
  tags                 = var.tags
}

resource "aws_iam_role_policy" "execution" {
  count = length(aws_iam_role.execution)

  name   = "start-task"
  role   = aws_iam_role.execution[0].id
  policy = local.execution_policy
}

# The role of the reconciler itself.
resource "aws_iam_role" "task" {
  count = var.task_role == null ? 1 : 0

  name                 = "${var.name}-task"
  assume_role_policy   = local.trust_policy
  permissions_boundary = var.permissions_boundary_arn
  tags                 = var.tags
}

module "policy" {
  source = "./iam"

  access = var.mode

  # A target without a role is reached as the task role.
  regions = distinct(compact(concat([local.region], [for t in var.targets : t.region if t.role_arn == null])))

  services       = concat(var.services == null ? ["${var.cluster}/*"] : var.services, var.self_managed ? ["${var.cluster}/${var.name}"] : [])
  task_families  = concat(var.task_families, var.self_managed ? [var.name] : [])
  parameters     = var.parameters
  pass_role_arns = concat(var.pass_role_arns, var.self_managed ? [local.task_role_arn, local.execution_role_arn] : [])

  schedules          = var.schedules
  schedule_role_arns = var.schedule_role_arns

  verify_references      = var.verify_references
  write_service_settings = var.write_service_settings
  create_services        = var.create_services
}

resource "aws_iam_role_policy" "task" {
  count = length(aws_iam_role.task)

  name   = "reconcile"
  role   = aws_iam_role.task[0].id
  policy = local.task_policy
}
