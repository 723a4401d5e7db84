// Package reconcile keeps ECS services on the task definitions that their specs
// describe, without undoing anyone's deploy.
//
// Make a [Reconciler] with [New], and give it specs with [Reconciler.SetSpecs].
// [Reconciler.Plan], [Reconciler.Apply] and [Reconciler.Run] are one loop, and differ
// only in whether it writes and when it stops. Each service ends up with a [Status].
//
// Nothing is stored. What must outlive the process is in ECS's history and in tags
// on revisions.
//
// This package is the API, and the wiring of the packages under pkg/internal that
// do the work. docs/architecture.md is their map, and docs/safety.md has the rules.
package reconcile
