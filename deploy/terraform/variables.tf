variable "name" {
  description = "Name of the ECS service and its task family, and the prefix of its roles."
  type        = string
  default     = "ecsreconciler"
}

variable "cluster" {
  description = "Name of the existing ECS cluster to run in."
  type        = string

  validation {
    condition     = can(regex("^[A-Za-z0-9_-]+$", var.cluster))
    error_message = "Give the cluster's name, not its ARN."
  }
}

variable "image" {
  description = "The ecsreconciler image, by version tag or digest."
  type        = string
}

variable "git" {
  description = "The config repo. Secrets are Secrets Manager ARNs, and may end in :json-key:: to pick one key."
  type = object({
    url                           = string
    ref                           = optional(string, "main")
    path                          = optional(string, "specs")
    username                      = optional(string)
    token_secret_arn              = optional(string)
    ssh_key_secret_arn            = optional(string)
    ssh_key_passphrase_secret_arn = optional(string)
    known_hosts                   = optional(string)
    kms_key_arn                   = optional(string) # if a customer-managed key encrypts the secrets
  })

  validation {
    condition     = !can(regex("^(https?://[^/]*|ssh://[^/]*:[^/]*)@", var.git.url))
    error_message = "Credentials in git.url would be readable in the task definition: use git.username and git.token_secret_arn."
  }

  validation {
    condition     = var.git.token_secret_arn == null || var.git.ssh_key_secret_arn == null
    error_message = "Set git.token_secret_arn for an HTTPS URL or git.ssh_key_secret_arn for an SSH one, not both."
  }

  validation {
    condition     = var.git.ssh_key_secret_arn == null || var.git.known_hosts != null
    error_message = "SSH verifies the server: set git.known_hosts to its lines from a known_hosts file."
  }

  validation {
    condition = alltrue([
      for arn in compact([var.git.token_secret_arn, var.git.ssh_key_secret_arn, var.git.ssh_key_passphrase_secret_arn]) :
      can(regex("^arn:[^:]+:secretsmanager:[^:]+:[0-9]+:secret:", arn))
    ])
    error_message = "Each git.*_secret_arn is the full ARN of a Secrets Manager secret, not its name or value."
  }
}

variable "mode" {
  description = "observe reports drift and gets a read-only policy; enforce also repairs it."
  type        = string
  default     = "observe"

  validation {
    condition     = contains(["observe", "enforce"], var.mode)
    error_message = "The mode is observe or enforce."
  }
}

variable "services" {
  description = "The services it may manage in this account, as cluster/name with * wildcards. Default: those of its own cluster."
  type        = list(string)
  default     = null
}

variable "task_families" {
  description = "The task families in which it may register and tag revisions, with * wildcards."
  type        = list(string)
  default     = ["*"]
}

variable "parameters" {
  description = "The SSM parameters that specs look up, by name, with * wildcards. Keep SecureStrings out of these paths."
  type        = list(string)
  default     = []
}

variable "schedules" {
  description = "The rules and schedules that Tasks name, as rule/NAME, rule/BUS/NAME or schedule/GROUP/NAME, with * wildcards."
  type        = list(string)
  default     = []
}

variable "schedule_role_arns" {
  description = "The roles with which those start their tasks. Updating one passes its role again."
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
  description = "Whether to check that a change's images, secrets, parameters, roles and log groups exist. It takes read-only access to their metadata."
  type        = bool
  default     = true
}

variable "pass_role_arns" {
  description = "The task roles and execution roles of the managed services, with * wildcards. Whoever can write to the config repo can run code as these."
  type        = list(string)
  default     = []
}

variable "permissions_boundary_arn" {
  description = "A policy to set as the permissions boundary of the roles that the module creates."
  type        = string
  default     = null
}

variable "task_role" {
  description = "An existing role for the reconciler, in place of a new one. The module leaves it as it is: attach the output task_role_policy."
  type        = object({ arn = string })
  default     = null

  validation {
    condition     = var.task_role == null || can(regex("^arn:[^:]+:iam::[0-9]{12}:role/.", var.task_role.arn))
    error_message = "Give the role's full ARN, not its name."
  }
}

variable "execution_role" {
  description = "An existing role for ECS's agent, in place of a new one. The module leaves it as it is: attach the output execution_role_policy."
  type        = object({ arn = string })
  default     = null

  validation {
    condition     = var.execution_role == null || can(regex("^arn:[^:]+:iam::[0-9]{12}:role/.", var.execution_role.arn))
    error_message = "Give the role's full ARN, not its name."
  }
}

variable "targets" {
  description = "Other accounts and regions, by the name that specs give in spec.target."
  type = map(object({
    region      = optional(string)
    role_arn    = optional(string)
    external_id = optional(string)
    account_id  = optional(string)
  }))
  default = {}
}

variable "selector" {
  description = "Manage only the specs with these labels, such as team=platform."
  type        = string
  default     = null
}

variable "secrets" {
  description = "Further variables, such as those that notifications name, each with the ARN of a Secrets Manager secret. git.kms_key_arn covers these too."
  type        = map(string)
  default     = {}

  validation {
    condition     = alltrue([for arn in var.secrets : can(regex("^arn:[^:]+:secretsmanager:[^:]+:[0-9]+:secret:", arn))])
    error_message = "Each value is the full ARN of a Secrets Manager secret, not its name or value."
  }
}

variable "environment" {
  description = "Further settings, such as ECSRECONCILER_INTERVAL. The module's own variables win."
  type        = map(string)
  default     = {}
}

variable "self_managed" {
  description = "Hand the task definition over to a spec in the config repo. The service must exist already."
  type        = bool
  default     = false

  validation {
    condition     = !var.self_managed || var.mode == "enforce"
    error_message = "In observe mode nothing could update a self-managed service: set mode to enforce."
  }
}

variable "vpc_id" {
  description = "The VPC of the subnets."
  type        = string
}

variable "subnet_ids" {
  description = "Subnets with a route to the AWS APIs and the git server."
  type        = list(string)
}

variable "assign_public_ip" {
  description = "Needed in a public subnet that has no NAT gateway."
  type        = bool
  default     = false
}

variable "scraper_security_group_ids" {
  description = "Security groups that may reach port 8080, which has the metrics and the status page."
  type        = list(string)
  default     = []
}

variable "scraper_cidr_blocks" {
  description = "IPv4 ranges that may reach port 8080."
  type        = list(string)
  default     = []
}

variable "cloud_map" {
  description = "Register the tasks under the service's name in this private DNS namespace."
  type        = object({ namespace_id = string })
  default     = null
}

variable "prometheus_workspace_arn" {
  description = "An Amazon Managed Prometheus workspace that a collector in the task may write to."
  type        = string
  default     = null
}

variable "cpu" {
  description = "Task CPU units."
  type        = number
  default     = 256
}

variable "memory" {
  description = "Task memory in MiB."
  type        = number
  default     = 512
}

variable "cpu_architecture" {
  description = "X86_64 or ARM64."
  type        = string
  default     = "X86_64"
}

variable "log_retention_days" {
  description = "How long CloudWatch keeps the logs."
  type        = number
  default     = 30
}

variable "log_kms_key_arn" {
  description = "A KMS key to encrypt the logs with. Its policy must let CloudWatch Logs use it."
  type        = string
  default     = null
}

variable "tags" {
  description = "Tags for every resource."
  type        = map(string)
  default     = {}
}
