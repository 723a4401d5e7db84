package service

import (
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// S4: the result is true.

const retryAdvice = "change the spec, or run `ecsreconciler apply --retry %s`"

// followRollout goes by the deployment of our change, since a service looks just as
// stable after a rollback as after a success.
func followRollout(f facts) (status.Verdict, *need) {
	d, need := f.rolloutToFollow()
	if d == nil {
		return notApplicable, need
	}
	if matches, need := f.matchesSpec(d.Revision); !matches {
		return notApplicable, need
	}
	name, primary := ecsapi.RevisionName(d.Revision), f.service.Primary()
	switch {
	case d.Outcome == history.InProgress && f.settingsToSend()&restartingSettings != 0 && !f.isSettingsRepair(): // they have changed since
	case d.Outcome == history.InProgress && primary.Revision != d.Revision:
		return status.Because(status.DeploymentNotListed, "ECS does not list our deployment of %s just now; nothing is written until it or its history does", name), nil
	case d.Outcome == history.InProgress:
		return status.Because(status.RolloutInProgress, "%s is rolling out, with %d of %s running%s",
			name, primary.Running, status.Count(f.service.DesiredCount, "task"), f.causeOf(d.ID, d.Revision)), nil
	case d.Outcome == history.Failed && primary.Revision == d.Revision && !f.Retry && !f.settingsEarnAnotherTry():
		return f.failedDeployment(*d), nil
	}
	return notApplicable, nil
}

// failedDeployment returns the verdict on a deployment of the spec that failed.
func (f facts) failedDeployment(d history.Deployment) status.Verdict {
	code, what := status.RolloutFailed, "failed"
	switch {
	case f.service.RollingBack():
		code, what = status.RollingBack, "is being rolled back"
	case f.live.ARN != d.Revision:
		code, what = status.RolledBack, "was rolled back"
	case d.Stalled:
		code = status.RolloutStalled
	}
	return status.Because(code, "%s %s (%s); "+retryAdvice, ecsapi.RevisionName(d.Revision), what, f.whyItFailed(d), f.name())
}

// staleRead holds a change while ECS's answers disagree.
func staleRead(f facts) (status.Verdict, *need) {
	if _, need := f.fullHistory(); need != nil {
		return notApplicable, need
	}
	// The family's latest revision may show that history is worth a longer wait. That must be
	// known before the service counts as compared, and the others start (S9).
	if f.awaitingHistory && f.writable() && f.mayHaveMissedRollback() {
		if need := f.requireLatestRevision(f.live.Family); need != nil {
			return notApplicable, need
		}
	}
	if stale, need := f.isStale(); !stale {
		return notApplicable, need
	}
	return f.staleVerdict(), nil
}

// unprovenOnStaleRead keeps a service from passing for in sync while its deployment has not
// succeeded, and what would show whether that carries our change is out of date.
func unprovenOnStaleRead(f facts) (status.Verdict, *need) {
	if !f.live.MatchesSpec || !f.service.PrimaryInProgress() && !f.service.PrimaryFailed() {
		return notApplicable, nil
	}
	if stale, need := f.isStale(); need != nil || !stale && !f.knownHistory.Lags(f.now, f.timeout) {
		return notApplicable, need
	}
	return f.staleVerdict(), nil
}

func (f facts) staleVerdict() status.Verdict {
	if f.awaitingHistory {
		return status.Because(status.StaleRead, "ECS's deployment history is denied or incomplete; this goes ahead in a minute or so, with it or without")
	}
	return status.Because(status.StaleRead, "ECS's description of the service and its deployment history disagree; this goes ahead when they have caught up")
}

// isStale reports whether the facts are known to be out of date. That includes ECS's
// history lacking our last deployment, and so perhaps one that it overwrote, or
// having just been denied. At a first check any lag counts, since it may hide a failure of ours (S9).
func (f *serviceFacts) isStale() (bool, *need) {
	switch h := f.knownHistory; {
	case h.Contradicts(f.service, f.now, f.timeout), f.awaitingHistory && !f.Planning:
		return true, nil
	case !h.Lags(f.now, f.timeout):
		return false, nil
	case h.Last().Update != nil, !f.checked && !f.Planning:
		return true, nil
	default:
		return f.isOurRollout(h, len(h)-1)
	}
}
