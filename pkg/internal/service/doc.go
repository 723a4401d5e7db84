// Package service reconciles one ECS service with its spec.
//
// A pass (pass.go) reads the service, decides, makes one write and decides again,
// until there is nothing to do. It never waits for a rollout. The decision (rules.go)
// is a pure function of the facts (facts.go), and each safety rule of docs/safety.md
// is in the files that begin with its number.
//
// In comments, "we" is any copy of ecsreconciler, and "this process" is this one.
package service
