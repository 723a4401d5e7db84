// Package deploy has no code. Its tests check the files that run and monitor
// ecsreconciler on ECS: the image, the release archives, the Terraform module,
// the IAM policies and the alert rules.
package deploy
