# Renders one of the policies in this folder for the provider's account. It creates nothing.

variable "access" {
  description = "observe or enforce for the daemon; deploy for a pipeline; operator for people on call."
  type        = string

  validation {
    condition     = contains(["observe", "enforce", "deploy", "operator"], var.access)
    error_message = "The access is observe, enforce, deploy or operator."
  }
}

variable "services" {
  description = "Services as cluster/name, with * wildcards."
  type        = list(string)

  validation {
    condition     = !anytrue([for s in var.services : startswith(s, "arn:")])
    error_message = "Give each service as cluster/name, such as prod/*, not as an ARN."
  }
}

variable "regions" {
  description = "The services' regions. Default: the provider's."
  type        = list(string)
  default     = null
}

variable "task_families" {
  description = "For all but observe: the families in which to register and tag revisions, with * wildcards."
  type        = list(string)
  default     = ["*"]
}

variable "pass_role_arns" {
  description = "For all but observe: the services' task roles and execution roles, with * wildcards."
  type        = list(string)
  default     = []

  validation {
    condition     = alltrue([for arn in var.pass_role_arns : can(regex("^arn:[^:]+:iam::[0-9]{12}:role/.*[^*?/]", arn))])
    error_message = "Name the roles, or a prefix such as arn:aws:iam::111122223333:role/app-*. Passing every role would let a commit run as any of them."
  }
}

variable "parameters" {
  description = "The SSM parameters that specs look up, by name, with * wildcards."
  type        = list(string)
  default     = []

  validation {
    condition     = alltrue([for name in var.parameters : can(regex("^/?[\\w.-]", name)) && !startswith(name, "arn:")])
    error_message = "Give names, or a path such as /ecs/*. Reading every parameter would also decrypt every SecureString under the default key."
  }
}

variable "log_group_names" {
  description = "For operator: the daemon's log group, which is the main module's output log_group_name."
  type        = list(string)
  default     = []
}

variable "schedules" {
  description = "The rules and schedules that Tasks name, as rule/NAME, rule/BUS/NAME or schedule/GROUP/NAME, with * wildcards."
  type        = list(string)
  default     = []

  validation {
    condition     = alltrue([for s in var.schedules : can(regex("^(rule/.+|schedule/[^/]+/.+)$", s))])
    error_message = "Give each as rule/NAME, rule/BUS/NAME or schedule/GROUP/NAME. A schedule's group is default, unless it has another."
  }
}

variable "schedule_role_arns" {
  description = "The roles with which those start their tasks. Updating one passes its role again."
  type        = list(string)
  default     = []

  validation {
    condition     = alltrue([for arn in var.schedule_role_arns : can(regex("^arn:[^:]+:iam::[0-9]{12}:role/.*[^*?/]", arn))])
    error_message = "Name the roles, or a prefix such as arn:aws:iam::111122223333:role/cron-*."
  }
}

variable "run_task_families" {
  description = "For deploy and operator: the families that run-task may run, with * wildcards."
  type        = list(string)
  default     = []
}

variable "run_task_log_groups" {
  description = "For deploy and operator: the log groups of those, by name, with * wildcards."
  type        = list(string)
  default     = []
}

variable "write_service_settings" {
  description = "Whether the settings in a spec's service may be written. Without it they are only reported."
  type        = bool
  default     = false
}

variable "create_services" {
  description = "Whether a service may be created, if its spec says create: true."
  type        = bool
  default     = false
}

variable "verify_references" {
  description = "Whether to allow the checks that images, secrets, parameters, roles and log groups exist. They read no secret's value."
  type        = bool
  default     = true
}

data "aws_caller_identity" "current" {}
data "aws_partition" "current" {}
data "aws_region" "current" {}

locals {
  prefixes = [
    for region in coalesce(var.regions, [data.aws_region.current.region]) :
    "arn:${data.aws_partition.current.partition}:ecs:${region}:${data.aws_caller_identity.current.account_id}"
  ]
  services   = setproduct(local.prefixes, distinct(var.services))
  clusters   = setproduct(local.prefixes, distinct([for s in var.services : strcontains(s, "/") ? split("/", s)[0] : "*"]))
  families   = setproduct(local.prefixes, distinct(var.task_families))
  parameters = setproduct(local.prefixes, distinct(var.parameters))
  schedules  = setproduct(local.prefixes, distinct(var.schedules))
  runnable   = setproduct(local.prefixes, distinct(var.run_task_families))
  task_logs  = setproduct(local.prefixes, distinct(var.run_task_log_groups))

  policy = jsondecode(templatefile("${path.module}/${var.access}.json.tftpl", {
    services            = jsonencode([for s in local.services : "${s[0]}:service/${s[1]}"])
    service_revisions   = jsonencode([for s in local.services : "${s[0]}:service-revision/${s[1]}/*"])
    service_deployments = jsonencode([for s in local.services : "${s[0]}:service-deployment/${s[1]}/*"])
    log_groups          = jsonencode([for name in var.log_group_names : "arn:${data.aws_partition.current.partition}:logs:${data.aws_region.current.region}:${data.aws_caller_identity.current.account_id}:log-group:${name}:*"])
    clusters            = jsonencode([for c in local.clusters : "${c[0]}:cluster/${c[1]}"])
    tasks               = jsonencode([for c in local.clusters : "${c[0]}:task/${c[1]}/*"])
    task_definitions    = jsonencode([for f in local.families : "${f[0]}:task-definition/${f[1]}:*"])
    parameters          = jsonencode([for p in local.parameters : "${replace(p[0], ":ecs:", ":ssm:")}:parameter/${trimprefix(p[1], "/")}"])
    references          = jsonencode(var.verify_references ? ["*"] : [])
    roles               = jsonencode(var.pass_role_arns)

    services_with_settings = jsonencode([for s in local.services : "${s[0]}:service/${s[1]}" if var.write_service_settings])
    new_services           = jsonencode([for s in local.services : "${s[0]}:service/${s[1]}" if var.create_services])

    rules          = jsonencode([for s in local.schedules : "${replace(s[0], ":ecs:", ":events:")}:${s[1]}" if startswith(s[1], "rule/")])
    schedules      = jsonencode([for s in local.schedules : "${replace(s[0], ":ecs:", ":scheduler:")}:${s[1]}" if startswith(s[1], "schedule/")])
    all_rules      = jsonencode([for p in local.prefixes : "${replace(p, ":ecs:", ":events:")}:rule/*"])
    all_schedules  = jsonencode([for p in local.prefixes : "${replace(p, ":ecs:", ":scheduler:")}:schedule/*"])
    schedule_roles = jsonencode(var.schedule_role_arns)
    runnable       = jsonencode(flatten([for f in local.runnable : ["${f[0]}:task-definition/${f[1]}:*", "${f[0]}:task-definition/${f[1]}-run:*"]]))
    run_copies     = jsonencode([for f in local.runnable : "${f[0]}:task-definition/${f[1]}-run:*"])
    task_logs      = jsonencode([for g in local.task_logs : "${replace(g[0], ":ecs:", ":logs:")}:log-group:${g[1]}:*"])
  }))
}

output "json" {
  description = "The policy document."

  # IAM refuses a statement that has no resource.
  value = jsonencode(merge(local.policy, {
    Statement = [for s in local.policy.Statement : s if length(s.Resource) > 0]
  }))
}
