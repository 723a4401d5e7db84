output "service_name" {
  description = "The ECS service."
  value       = aws_ecs_service.this.name
}

output "task_role_arn" {
  description = "The reconciler's identity, which the roles of other accounts must trust."
  value       = local.task_role_arn
}

output "execution_role_arn" {
  description = "The role that pulls the image and reads the git secret."
  value       = local.execution_role_arn
}

output "task_role_policy" {
  description = "The policy that the task role needs, as JSON, to attach to an existing one."
  value       = local.task_policy
}

output "execution_role_policy" {
  description = "The same for the execution role."
  value       = local.execution_policy
}

output "security_group_id" {
  description = "The tasks' security group."
  value       = aws_security_group.this.id
}

output "log_group_name" {
  description = "The CloudWatch log group."
  value       = aws_cloudwatch_log_group.this.name
}
