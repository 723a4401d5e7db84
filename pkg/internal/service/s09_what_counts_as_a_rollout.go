package service

import (
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// S9: the budget counts the rollouts that are running and those that have failed.
// This file says which those are.

// needsSlot reports whether a rollout of ours counts against the limit. One that is being
// rolled back does: the service is still in flux, and by its end the rollouts beside it have
// shown whether they fail too. One that is baking does not, since that can take a day.
func (f *serviceFacts) needsSlot() (bool, *need) {
	d, need := f.rolloutToFollow()
	return f.mayHaveStartedRollout || d != nil && (d.Outcome == history.InProgress || f.rollbackUnderWay()) && !f.service.Baking(), need
}

// countsForHalt reports whether a rollout of ours has failed, and the service has not been in
// sync since. Another try, with a new spec or image, does not change that until it has succeeded.
func (f *serviceFacts) countsForHalt(d decision) bool {
	return d.records.failure.isOpen() && f.enforced()
}

// lastFailure returns the record of that, brought up to date.
func (f facts) lastFailure(d decision) (record, *need) {
	r := f.records.failure
	switch {
	case d.inSync() && r.isOpen():
		return record{r.at, ended}, nil
	case r.isOpen(), f.live.MatchesSpec && !isRolloutFailure(d.verdict) && d.verdict.State() != status.RollingOut:
		return r, nil
	case !isRolloutFailure(d.verdict):
		if failed, need := f.historyShowsOpenFailure(); !failed {
			return r, need
		}
	}
	return record{f.now, open}, nil
}

// historyShowsOpenFailure is for a failure that is not on record: the spec or the image
// changed before we saw it, or the process is new and may not tag the service.
func (f facts) historyShowsOpenFailure() (bool, *need) {
	h, need := f.fullHistory()
	if need != nil {
		return false, need
	}
	for i, d := range slices.Backward(h) {
		if d.CreatedAt.Before(f.records.failure.at) || f.wasInSyncAfter(d) {
			break
		}
		if d.Outcome != history.Failed {
			continue
		}
		switch ours, need := f.carriesOurChange(h, i); {
		case need != nil:
			return false, need
		case ours:
			return f.isUnresolved(h, i)
		}
	}
	return false, nil
}

// isUnresolved reports whether the service may not have been in sync since the failure of h[i].
// History does not show a revert, so it takes a spec with no change at the failed paths for one,
// unless the service is still stuck on what failed.
func (f facts) isUnresolved(h history.History, i int) (bool, *need) {
	good := h.LastSucceeded()
	for j := i + 1; j <= good; j++ {
		if ours, need := f.isOurRollout(h, j); need != nil || ours && h[j].Outcome == history.Succeeded {
			return false, need
		}
	}
	if good < 0 || h[i].Update != nil && good < i {
		return true, nil
	}
	failed, need := f.revision(h[i].Revision)
	if need != nil {
		return false, need
	}
	running, need := f.revision(h[good].Revision)
	if failed == nil || running == nil {
		return need == nil, need
	}
	pending, replaced := status.Paths(running.Drift), status.Paths(failed.ChangesTo(f.live.Revision, f.Spec))
	return slices.ContainsFunc(running.ChangesTo(failed.Revision, f.Spec), func(c taskdef.Change) bool {
		return f.Spec.Invalid() || slices.Contains(pending, c.Path) || good < i && !slices.Contains(replaced, c.Path)
	}), nil
}

// isRolloutFailure reports whether a verdict says that the spec was deployed and failed,
// and not that ECS refused a request.
func isRolloutFailure(v status.Verdict) bool {
	return slices.Contains([]status.Code{status.RolloutFailed, status.RolloutStalled, status.RollingBack, status.RolledBack, status.FailedBefore}, v.Code)
}
