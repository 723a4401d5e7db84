# Uses the module as a team would, with ids that are unknown until apply.
# The test points the provider at moto through AWS_ENDPOINT_URL.

provider "aws" {
  region                  = "us-east-1"
  skip_metadata_api_check = true
}

variable "mode" { default = "observe" }
variable "release" { default = "v0.0.9" }
variable "self_managed" { default = false }
variable "pass_role" { default = "arn:aws:iam::123456789012:role/app-*" }
variable "git_url" { default = "https://git.example.com/platform/ecs-config.git" }

resource "aws_vpc" "this" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "this" {
  vpc_id     = aws_vpc.this.id
  cidr_block = "10.0.1.0/24"
}

resource "aws_security_group" "prometheus" {
  vpc_id = aws_vpc.this.id
}

resource "aws_ecs_cluster" "this" {
  name = "tools"
}

resource "aws_service_discovery_private_dns_namespace" "this" {
  name = "tools.internal"
  vpc  = aws_vpc.this.id
}

resource "aws_secretsmanager_secret" "key" {
  name = "deploy-key"
}

resource "aws_kms_key" "logs" {}

# The service that self/ecsreconciler.yaml describes.
module "plain" {
  source = "./modules/ecsreconciler"

  cluster        = aws_ecs_cluster.this.name
  image          = "123456789012.dkr.ecr.us-east-1.amazonaws.com/ecsreconciler:${var.release}"
  vpc_id         = aws_vpc.this.id
  subnet_ids     = [aws_subnet.this.id]
  mode           = var.mode
  self_managed   = var.self_managed
  pass_role_arns = [var.pass_role]

  git = {
    url              = var.git_url
    token_secret_arn = "arn:aws:secretsmanager:us-east-1:123456789012:secret:ecsreconciler-git-AbCdEf"
  }
}

module "full" {
  source = "./modules/ecsreconciler"

  name                       = "ecsreconciler-payments"
  cluster                    = aws_ecs_cluster.this.name
  image                      = "registry.example.com/ecsreconciler:v0.1.0"
  vpc_id                     = aws_vpc.this.id
  subnet_ids                 = [aws_subnet.this.id]
  mode                       = "enforce"
  services                   = ["payments/*"]
  task_families              = ["payments-*"]
  create_services            = true
  parameters                 = ["/ecs/payments/*"]
  schedules                  = ["rule/payments-*", "schedule/default/payments-*"]
  secrets                    = { SLACK_URL = "arn:aws:secretsmanager:us-east-1:123456789012:secret:slack-AbCdEf" }
  selector                   = "team=payments"
  environment                = { ECSRECONCILER_INTERVAL = "1m" }
  scraper_security_group_ids = [aws_security_group.prometheus.id]
  scraper_cidr_blocks        = ["10.1.0.0/16"]
  cloud_map                  = { namespace_id = aws_service_discovery_private_dns_namespace.this.id }
  prometheus_workspace_arn   = "arn:aws:aps:us-east-1:123456789012:workspace/ws-1"
  permissions_boundary_arn   = aws_iam_policy.operator.arn
  log_kms_key_arn            = aws_kms_key.logs.arn

  git = {
    url                = "ssh://git@git.example.com:7999/platform/ecs-config.git"
    ssh_key_secret_arn = "${aws_secretsmanager_secret.key.arn}:key::"
    known_hosts        = "[git.example.com]:7999 ssh-ed25519 AAAA"
  }

  targets = {
    europe = { region = "eu-west-1" }
    prod   = { region = "us-west-2", role_arn = "arn:aws:iam::444455556666:role/ecsreconciler", account_id = "444455556666" }
  }
}

resource "aws_iam_role" "own" {
  for_each = toset(["task", "execution"])

  name = "own-${each.key}"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ecs-tasks.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy" "own" {
  for_each = { task = module.own_roles.task_role_policy, execution = module.own_roles.execution_role_policy }

  role   = aws_iam_role.own[each.key].id
  policy = each.value
}

module "own_roles" {
  source = "./modules/ecsreconciler"

  name           = "own-roles"
  cluster        = aws_ecs_cluster.this.name
  image          = "registry.example.com/ecsreconciler:v0.1.0"
  vpc_id         = aws_vpc.this.id
  subnet_ids     = [aws_subnet.this.id]
  git            = { url = var.git_url }
  task_role      = { arn = aws_iam_role.own["task"].arn }
  execution_role = { arn = aws_iam_role.own["execution"].arn }
}

module "operator" {
  source = "./modules/ecsreconciler/iam"

  access          = "operator"
  services        = ["tools/*"]
  log_group_names = ["/ecs/ecsreconciler"]
}

resource "aws_iam_policy" "operator" {
  policy = module.operator.json
}

module "deploy" {
  source = "./modules/ecsreconciler/iam"

  access         = "deploy"
  services       = ["web/shop"]
  task_families  = ["shop"]
  pass_role_arns = ["arn:aws:iam::123456789012:role/shop-*"]

  run_task_families   = ["shop-migrate"]
  run_task_log_groups = ["/ecs/shop-migrate"]
}

resource "aws_iam_policy" "deploy" {
  policy = module.deploy.json
}
