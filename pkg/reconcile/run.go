package reconcile

import (
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/budget"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/loop"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/service"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// applyAttempts is how many errors in a row Apply takes before it gives up on a service.
const applyAttempts = 5

// A run is one call of Plan, Apply or Run.
type run struct {
	command command
	ApplyOptions
	budget *budget.Budget
}

type command uint8

const (
	commandPlan command = iota
	commandApply
	commandRun
)

// startRun begins with a new budget, since services may have changed in any way since the last run.
func (r *Reconciler) startRun(c command, opts ApplyOptions) *run {
	r.mu.Lock()
	defer r.mu.Unlock()
	limits := r.opts.Rollouts
	r.run = &run{c, opts, budget.New(budget.Options{
		Limits: budget.Limits{
			MaxConcurrent: limits.MaxConcurrent, Timeout: limits.Timeout,
			HaltAfterFailures: limits.HaltAfterFailures, HaltOnlyLikeChanges: r.opts.HaltScope == HaltChange,
		},
		Waves:       mapSlice(r.waves, r.budgetWave),
		OnSlot:      func(key spec.Key) { r.loop.EnqueueUrgent(r.loopKey(key)) },
		OnPassesDue: func(keys []spec.Key) { r.loop.EnqueueChanged(mapSlice(keys, r.loopKey)...) },
		OnUnreadable: func(names []string) {
			r.opts.Logger.Warn("rollouts go on without "+status.List(names)+", which could not be read; a failure there does not count towards a halt", zap.Duration("waited", limits.Timeout))
		},
	})}
	r.run.budget.Update(mapSlice(r.sorted, (*entry).member), nil, r.specs.SourceError)
	for _, e := range r.sorted {
		e.retryPending = opts.Retry
	}
	for _, target := range r.targets {
		target.ExpireParameters()
	}
	r.links.forgetPasses()
	r.schedulesSince = time.Now()
	return r.run
}

func (r *Reconciler) endRun() {
	r.mu.Lock()
	r.run.budget.Stop()
	r.run = nil
	r.mu.Unlock()
	r.listeners.wait()
}

// givesUp reports whether an error, the last of so many in a row, is one that Apply does not wait to pass.
func (run *run) givesUp(err error, errorsInARow int) bool {
	return run.command == commandApply && (errorsInARow >= applyAttempts || ecsapi.LacksPermission(err))
}

// requeue returns how soon a service has its next pass.
func (run *run) requeue(result service.Result, gaveUp bool) (_ loop.Requeue, at time.Time) {
	switch {
	// Other services may come to wait for one that has not been compared.
	case run.command == commandPlan, gaveUp && result.Compared, result.Interrupted():
		return loop.NextSweep, at
	case result.Err != nil:
		return loop.Backoff, at
	case result.Next == service.Soak:
		at, _ = result.Progress.SoakEnds()
		return loop.AtTime, at
	case result.Next != service.Nothing:
		return loop.Poll, at
	case run.command == commandRun && !result.RecheckAt.IsZero():
		return loop.AtTime, result.RecheckAt
	default:
		return loop.NextSweep, at
	}
}

// applyIsDone is asked whenever no pass is running, with the services that have one to come.
func (r *Reconciler) applyIsDone(requeued []loop.Key) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	// A rollout is followed even with NoWait while another service is waiting for its slot.
	follows := !r.run.NoWait || r.run.budget.AnyWaiting()
	forLaterWaves := false
	busy := slices.ContainsFunc(requeued, func(key loop.Key) bool {
		switch e := r.entries[specKey(key)]; {
		case e == nil:
			return false
		case e.gaveUp:
			return r.run.budget.IsWaitedFor(e.spec.Key)
		case e.next != service.Soak && r.holdsTask(e.spec.Key):
			return true
		case e.verdict.State() != Error && (e.readOnly || e.next == service.FollowChange || e.next == service.Soak):
			forLaterWaves = true
			return false
		default:
			return follows || e.next != service.FollowRollout
		}
	})
	return !busy && (!forLaterWaves || !r.run.budget.AnyWaitingForWave())
}

// showLastingHolds has the result of a plan or an apply show which rollouts a halt, a wave or a
// window holds. That is known only at the end, and a service's last pass may have come long before.
func (r *Reconciler) showLastingHolds(run *run) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.sorted {
		if e.pendingRollout == nil {
			continue
		}
		if hold := run.budget.LastingHold(e.spec.Key, *e.pendingRollout); hold != nil {
			e.verdict, e.hold = hold.Verdict, hold
		}
	}
}
