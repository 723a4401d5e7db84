// Package e2e has only tests. They follow a spec all the way to ECS, through the
// real binary or in process, and judge by what ECS recorded.
package e2e
