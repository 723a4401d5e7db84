package oneshot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/catalog"
	"github.com/ecsreconciler/ecsreconciler/internal/console"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// ApplyOptions adjust [Job.Apply].
type ApplyOptions struct {
	reconcile.ApplyOptions
	// Yes skips the plan and the question that a person at a keyboard gets.
	Yes        bool
	ShowValues bool
	// Timeout starts once the question is answered.
	Timeout time.Duration
}

// Apply makes passes until nothing can advance. It returns nil only if every
// enforced, unpaused service ended in sync and the specs have no error.
func (j Job) Apply(ctx context.Context, opts ApplyOptions) error {
	found, err := j.read(ctx, catalog.Catalog.Exactly)
	if err != nil {
		return err
	}
	if len(found.Services) == 0 && !found.HasErrors() {
		return j.noService(found)
	}
	if j.passesHolds = len(j.Names) > 0; j.passesHolds {
		j.Out.Linef("Named services pass windows, manual mode, and any halt or earlier wave that other services would cause.")
	}
	progress := &progress{out: j.Out}
	r, err := j.reconciler(ctx, found, progress.onEvent)
	if err != nil {
		return err
	}
	if j.Keyboard != nil && !opts.Yes {
		if err := j.approve(ctx, r, found, opts); err != nil {
			return err
		}
	}

	// Even after a plan without changes: there may be an overwritten deploy to restore (S2).
	ctx, cancel := context.WithTimeout(ctx, opts.Timeout)
	defer cancel()
	stop := progress.start(func() report.Fleet { return report.FleetOf(r, found.Source) })
	_, err = r.Apply(ctx, opts.ApplyOptions)
	stop()

	fleet := report.FleetOf(r, found.Source)
	complete := err == nil && succeeded(fleet, opts.NoWait)
	summarize(j.Out, fleet, complete)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("timed out after %s: %s. ECS goes on with any rollout; run apply again to follow it, or raise --timeout", opts.Timeout, unfinished(fleet))
	case errors.Is(err, context.Canceled):
		return fmt.Errorf("interrupted: %s. ECS goes on with any rollout; run apply again to follow it", unfinished(fleet))
	case err != nil:
		return err
	case !complete:
		return console.ErrFailed
	default:
		return nil
	}
}

// approve shows the plan and, if anything may be written, asks.
func (j Job) approve(ctx context.Context, r *reconcile.Reconciler, found catalog.Catalog, opts ApplyOptions) error {
	fleet, err := j.plan(ctx, r, found)
	if err != nil {
		return err
	}
	if err := report.Text(j.Out, fleet, report.Options{Color: j.Out.Color, ShowValues: opts.ShowValues}); err != nil {
		return err
	}
	fmt.Fprintln(j.Out)
	ask := slices.ContainsFunc(fleet.Services, func(s reconcile.Status) bool { return mayChange(s, opts.Retry) })
	if ask && !j.Confirm(ctx, "Apply these changes?") {
		return errors.New("not approved; nothing was changed")
	}
	return nil
}

// mayChange reports whether applying could deploy a change to a planned service.
func mayChange(s reconcile.Status, retry bool) bool {
	if s.Mode == spec.Observe || s.Code == reconcile.CodeManualMode || report.OnlySettingsReported(s.Code) {
		return false
	}
	switch s.State {
	case reconcile.Invalid, reconcile.Missing, reconcile.Unsupported, reconcile.Paused:
		return false
	case reconcile.Error:
		return true // the next read may succeed, and find changes that nobody has seen
	case reconcile.Failed:
		return retry || len(s.Changes) > 0
	default:
		return len(s.Changes) > 0
	}
}
