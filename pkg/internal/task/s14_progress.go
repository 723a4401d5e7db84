package task

import (
	"context"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/budget"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// S14: a change reaches a wave only after the earlier ones have had it. A Task has had a change
// from when it was registered. Whether a run of it succeeded is not known.

// readSoaking returns where the spec differs from a revision that was replaced less than the soak ago.
func (p *pass) readSoaking(ctx context.Context) (map[string]time.Time, error) {
	if !p.ReportsProgress || p.ObserveOnly {
		return nil, nil
	}
	soaking := map[string]time.Time{}
	_, latest := ecsapi.SplitRevision(p.live.ARN)
	for r, n := p.live, latest-1; r != nil && n > 0; n-- {
		end := r.CreatedAt().Add(p.Soak - p.target.ClockOffset())
		if p.Soak == 0 || !end.After(time.Now()) {
			break
		}
		before, err := p.revision(ctx, numbered(r.ARN, n))
		if err != nil {
			return nil, err
		}
		paths := []string{budget.AnyPath}
		if r = nil; before != nil && n > latest-maxSearched {
			r = p.memory.revisions.Compare(before, p.withImages)
			paths = r.DriftPaths()
		}
		for _, path := range paths {
			if _, changedLater := soaking[path]; !changedLater {
				soaking[path] = end
			}
		}
	}
	return soaking, nil
}

// progressAfter returns what a pass that ended in a verdict says to later waves. compared
// says that it got as far as comparing the family with the spec.
func (f facts) progressAfter(v status.Verdict, compared bool) *budget.Progress {
	state := v.State()
	switch {
	case !f.ReportsProgress, f.ObserveOnly && compared:
		return &budget.Progress{}
	case !compared, state == status.Invalid:
		return &budget.Progress{Unfinished: []string{budget.AnyPath}, Stuck: string(state)}
	case f.live == nil, !imageNotFound(f).IsZero(): // a new Task tests nothing that others depend on, nor does one whose service is missing
		return &budget.Progress{}
	}
	progress := &budget.Progress{Unfinished: f.live.DriftPaths(), Soaking: f.soaking}
	switch _, service := f.awaitedService(); {
	case len(progress.Unfinished) == 0:
	case state == status.Failed, state == status.Contested, state == status.Paused, state == status.Error:
		progress.Stuck = string(state)
	case v.Code == status.ManualMode:
		progress.Stuck = "manual"
	default:
		progress.Stuck = service.Stuck
	}
	return progress
}
