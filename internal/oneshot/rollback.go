package oneshot

import (
	"context"
	"errors"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// RollbackOptions adjust [Job.Rollback].
type RollbackOptions struct {
	// To is empty for the last good revision.
	To string
	// Yes skips the difference and the question that a person at a keyboard gets.
	Yes, NoWait bool
	// Timeout starts again once the question is answered.
	Timeout time.Duration
}

// Rollback takes the named service back to an earlier revision. It reads no spec unless it
// needs one to find the service.
func (j Job) Rollback(ctx context.Context, opts RollbackOptions) error {
	s, err := j.newLocator(ctx).locate(ctx, j.Names[0])
	if err != nil {
		return err
	}
	r := j.reconcilerFor(s)
	planning, cancel := context.WithTimeout(ctx, opts.Timeout)
	defer cancel()
	plan, err := r.PlanRollback(planning, s.key, opts.To)
	if err != nil {
		return explainStop(planning, err, opts.Timeout)
	}
	if j.Keyboard != nil && !opts.Yes && plan.From != plan.To {
		report.Rollback(j.Out, s.key, plan, report.Options{Color: j.Out.Color})
		if !j.Confirm(ctx, "Roll back?") {
			return errors.New("not approved; nothing was changed")
		}
	}

	ctx, cancel = context.WithTimeout(ctx, opts.Timeout)
	defer cancel()
	revision, err := r.Rollback(ctx, s.key, plan, reconcile.RollbackOptions{NoWait: opts.NoWait, OnProgress: j.progressOf(s.key)})
	switch {
	case err != nil:
		return explainStop(ctx, err, opts.Timeout)
	case opts.NoWait:
		j.Out.Linef("%s is pointed at %s. `ecsreconciler rollback %[1]s --to %[3]s` follows it.", report.Name(s.key), revision, plan.To)
	default:
		j.Out.Linef("Rollback complete: %s rolled out on %s.", revision, report.Name(s.key))
	}
	return nil
}
