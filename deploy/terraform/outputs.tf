output "service_name" {
  description = "The ECS service."
  value       = aws_ecs_service.this.name
}

output "task_role_arn" {
  description = "The reconciler's identity, which the roles of other accounts must trust."
  value       = aws_iam_role.task.arn
}

output "execution_role_arn" {
  description = "The role that pulls the image and reads the git secret."
  value       = aws_iam_role.execution.arn
}

output "security_group_id" {
  description = "The tasks' security group."
  value       = aws_security_group.this.id
}

output "log_group_name" {
  description = "The CloudWatch log group."
  value       = aws_cloudwatch_log_group.this.name
}
