// Package reconcile keeps ECS services on the task definitions that their specs
// describe, without undoing anyone's deploy.
//
// It has three layers:
//
//   - The decision (decide.go and the rule_*.go files) is a pure function of a
//     spec, what was observed, the service's history and the time.
//   - The pass (pass.go) observes one service, decides, makes one write and
//     decides again, until there is nothing to do. It never waits for a rollout.
//   - The loop (loop.go) runs passes. [Reconciler.Plan], [Reconciler.Apply] and
//     [Reconciler.Run] differ only in whether it writes and when it stops.
//
// Nothing is stored. What must outlive the process is in ECS's history and in
// tags on revisions. Comments name the safety rules S1 to S13 of docs/safety.md.
package reconcile
