package service

import (
	"slices"
	"time"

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
	return f.mayHaveStartedRollout || f.settingsNeedSlot() || d != nil && (d.Outcome == history.InProgress || f.rollbackUnderWay()) && !f.service.Baking(), need
}

// countsForHalt reports whether a rollout of ours has failed, and the service has not been in
// sync since. Another try, with a new spec or image, does not change that until it has succeeded.
func (f *serviceFacts) countsForHalt(d decision) bool {
	return d.records.failure.isOpen() && f.enforced()
}

// lastFailure returns the record of our last failed rollout, with what a decision adds to it.
func (f facts) lastFailure(d decision) (record, *need) {
	r := f.records.failure
	switch {
	case r.isOpen() && f.hasRecovered(d):
		return record{f.endOfFailures(r), ended}, nil
	case r.isOpen():
		return r, nil
	case isRolloutFailure(d.verdict), d.verdict.Code == status.SettingsFailed:
		return record{f.now, open}, nil
	case f.live.MatchesSpec && d.verdict.State() != status.RollingOut && !isRestore(d.verdict):
		return r, nil
	}
	if failed, need := f.historyShowsOpenFailure(); !failed {
		return r, need
	}
	return record{f.now, open}, nil
}

// hasRecovered reports whether the service is in sync, on a deployment that has completed.
// One that has not may be a clone of the revision that failed.
func (f *serviceFacts) hasRecovered(d decision) bool {
	return d.inSync() && !f.service.PrimaryInProgress() && !f.service.PrimaryFailed()
}

// endOfFailures returns the time for a record that ends. It is after the tries that failed
// since the record was opened, or history would show those as open.
func (f facts) endOfFailures(r record) time.Time {
	for _, d := range slices.Backward(f.knownHistory) {
		if d.Outcome == history.Failed && d.CreatedAt.After(r.at) {
			return d.CreatedAt.Add(time.Second)
		}
	}
	return r.at
}

// historyShowsOpenFailure is for a failure that is not on record: the spec or the image
// changed before we saw it, or the process is new and may not tag the service.
func (f facts) historyShowsOpenFailure() (bool, *need) {
	h, need := f.fullHistory()
	if need != nil {
		return false, need
	}
	for i, d := range slices.Backward(h) {
		if d.CreatedAt.Before(f.records.failure.at) || d.CreatedAt.Before(f.inSyncAt) {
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

// isUnresolved reports whether the failure of h[i] still counts. It does not if a later rollout of
// ours succeeded. Nor does it if the spec now agrees with the running revision at every path that
// h[i] changed: the commit was then reverted, which history cannot show. But it does while
// the service is still stuck on what failed.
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

// isRestore reports whether a verdict is about a deploy that we overwrote, and so does not say how our rollout went.
func isRestore(v status.Verdict) bool {
	return v.Code == status.RestoringDeploy || v.Code == status.RestoreRefused
}
