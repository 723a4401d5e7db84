package service

import (
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// S2: CI's deploy is not lost.
//
// UpdateService has no compare-and-swap, so a deploy that lands between our last read
// and our write is overwritten. We point the service back at it, and make our change
// on top of it once it has rolled out.

// restoreWindow is how long after our deployment we look for one that it overwrote.
const restoreWindow = time.Hour

// A lostDeploy is someone's deploy that we overwrote, and must put back.
type lostDeploy struct {
	deployment history.Deployment
	// inactive is its revision, if that was deregistered since. ECS will not deploy it
	// again, but its images can go into a revision of ours.
	inactive *revision.Compared
}

func (l *lostDeploy) restoreID() string { return "restore " + l.deployment.Revision }

func overwroteDeploy(f facts) (status.Verdict, *need) {
	lost, need := f.findLostDeploy()
	if lost == nil {
		return notApplicable, need
	}
	name := ecsapi.RevisionName(lost.deployment.Revision)
	switch {
	case lost.inactive != nil && f.wasRefused(lost.inactive.RequestHash):
		return f.refusedRequest(lost.inactive.RequestHash), nil
	case lost.inactive == nil && f.wasRefused(lost.restoreID()):
		return status.Because(status.RestoreRefused, "our update overwrote a deploy of %s, and %s; run that deploy again", name, f.refusals[lost.restoreID()].reason), nil
	default:
		return status.Because(status.RestoringDeploy, "our update overwrote a deploy of %s, which is being put back", name), nil
	}
}

func restoreDeploy(f facts, d decision) (action, *need) {
	lost, need := f.findLostDeploy()
	switch {
	case lost == nil, d.verdict.Code == status.RequestRefused:
		return action{}, need
	case d.verdict.Code == status.RestoreRefused:
		return cleanUp(f, d)
	case lost.inactive == nil:
		return action{kind: updateService, purpose: forRestore, arn: lost.deployment.Revision, base: lost.deployment.AsBase(), settings: f.settingsToRestore(lost.deployment), id: lost.restoreID()}, nil
	}
	switch ready, need := f.reusableRevision(lost.inactive); {
	case need != nil:
		return action{}, need
	case ready != nil:
		return f.deploy(ready, lost.inactive, forRestoringImages), nil
	default:
		return f.register(lost.inactive, forRestoringImages), nil
	}
}

// findLostDeploy returns nil unless there is a deploy to put back now.
func (f facts) findLostDeploy() (*lostDeploy, *need) {
	if !f.writable() || f.rollbackUnderWay() {
		return nil, nil
	}
	h, need := f.historyIfLastMayBeOurs()
	if h == nil && need == nil && f.mayHaveMissedRollback() {
		h, need = f.fullHistory()
	}
	if h == nil || f.now.Sub(h.Last().CreatedAt) >= restoreWindow || h.Contradicts(f.service, f.now, f.timeout) {
		return nil, need
	}
	overwritten, need := f.overwrittenBy(h, len(h)-1)
	// History that lags may not yet say that ECS had rolled it back.
	if overwritten == nil || h.Lags(f.now, f.timeout) && !f.service.Lists(overwritten.Revision) {
		return nil, need
	}
	theirs, need := f.revision(overwritten.Revision)
	if need != nil {
		return nil, need
	}
	lost := &lostDeploy{deployment: *overwritten}
	if theirs == nil {
		return lost, nil
	}
	if nothing, need := f.nothingWasLost(h, theirs); nothing || need != nil {
		return nil, need
	}
	if !theirs.Active && !f.Spec.Invalid() {
		lost.inactive = theirs
	}
	return lost, nil
}

// mayHaveMissedRollback reports whether ECS may have rolled a deployment back, within the hour and before
// this process looked. The only trace of that in a description is that the primary was updated.
func (f facts) mayHaveMissedRollback() bool {
	return f.service.Rollback && f.sawOnlyPrimary && !f.lastDeploymentChecked && f.now.Sub(f.service.Primary().UpdatedAt) < restoreWindow
}

// nothingWasLost reports whether going back would restart the service only to end up
// where it is: theirs is what runs now, or is a new revision that changed only what git
// owns, which we would undo anyway. A rollback by hand is always put back.
func (f facts) nothingWasLost(h history.History, theirs *revision.Compared) (bool, *need) {
	if theirs.SameContent(f.live.Revision) {
		return true, nil
	}
	base, need := f.baseOf(h, len(h)-1)
	if base == nil || theirs.HasRollbackSince(base.CreatedAt) {
		return false, need
	}
	// If we were putting a deploy back, the base is older than what theirs replaced.
	replaced := h[max(0, h.LastIndexOf(theirs.ARN)-1)].Revision
	isNew := ecsapi.IsNewerOrOtherFamily(theirs.ARN, base.Revision) && (replaced == theirs.ARN || ecsapi.IsNewerOrOtherFamily(theirs.ARN, replaced))
	return !f.Spec.Invalid() && isNew && f.live.RequestHash == theirs.RequestHash, nil
}
