package service

import (
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// S6: no litter. CI often clones a family's latest revision, so one of ours that will
// never run must not be left there.

// cleanUp returns the next write that keeps our revisions and tags in order, if one is called for.
func cleanUp(f facts, d decision) (action, *need) {
	if !f.writable() || d.stale {
		return action{}, nil
	}
	if f.live.AwaitsCreation() {
		if a := recordCreation(f.live.Revision); !f.wasRefused(a.id) {
			return a, nil
		}
	}
	if f.unconfirmedFamily != "" {
		if need := f.requireLatestRevision(f.unconfirmedFamily); need != nil {
			return action{}, need
		}
	}
	abandoned, need := f.deregisterAbandoned(d.verdict)
	if need != nil {
		return action{}, need
	}
	if need := f.requireFailedRevisions(d); need != nil {
		return action{}, need
	}
	finished, need := f.deregisterFailedOrUndone()
	if need != nil {
		return action{}, need
	}
	rolledBack, need := f.deregisterRolledBack(d)
	if need != nil {
		return action{}, need
	}
	actions := slices.Concat(f.recordSettingsResult(), f.recordOnService(d), abandoned, finished, rolledBack, f.recordStoredForm(), f.recordLiveFailure(d.verdict))
	if isRolloutFailure(d.verdict) { // once that is on record, no process registers the spec and learns how ECS stores it
		actions = slices.Concat(f.recordStoredForm(), actions)
	}
	if d.inSync() { // the record of a failure ends last, since it tells the next process to clean up
		actions = slices.Concat(finished, actions)
	}
	for _, a := range actions {
		if runsElsewhere := a.kind == deregisterRevision && len(f.otherUsers(a.arn)) > 0; !runsElsewhere && !f.wasRefused(a.id) {
			return a, nil
		}
	}
	return action{}, nil
}

// deregisterAbandoned is for our revisions that were never deployed, and will not be.
func (f facts) deregisterAbandoned(v status.Verdict) ([]action, *need) {
	// One that ECS refused to deploy goes too, or CI's clone of it would be refused as well.
	changeIsToCome := v.State() == status.Drifted || v.State() == status.Waiting
	var actions []action
	for _, arn := range f.undeployed {
		r, need := f.freshRevision(arn)
		if need != nil {
			return nil, need
		}
		if r == nil || !r.Active {
			continue
		}
		switch h, need := f.fullHistory(); {
		case need != nil:
			return nil, need
		case h.Has(arn), changeIsToCome && f.canReuse(r, f.live):
		case changeIsToCome && !f.hasSlot && f.mayHaveBeenDeployed(r.Revision): // history may be back before the rollout starts
		case !r.RegisteredByThisProcess() && r.CreatedAt().After(f.fetchedAt): // another copy may be about to deploy it
		default:
			actions = append(actions, deregister(arn, "which was never deployed"))
		}
	}
	return actions, nil
}

// requireFailedRevisions is for a process that finds a service in sync, with a failure still on
// record. The spec was reverted, perhaps before anyone could clear the failed revision away.
func (f facts) requireFailedRevisions(d decision) *need {
	if !d.inSync() || !recordsIn(f.service.Tags).failure.isOpen() {
		return nil
	}
	h, need := f.fullHistory()
	if i := h.LastIndexFunc(func(d history.Deployment) bool { return d.Outcome == history.Failed }); i >= 0 {
		_, need = f.revision(h[i].Revision)
	}
	return need
}

// deregisterFailedOrUndone is for our revisions that the service has left behind. To save
// calls it looks only at those in memory, which includes any that we were following.
func (f facts) deregisterFailedOrUndone() ([]action, *need) {
	var actions []action
	h := f.knownHistory
	for i, d := range slices.Backward(h) {
		stillUsed := f.service.Lists(d.Revision) || h[i+1:].Has(d.Revision)
		if stillUsed || !slices.Contains(f.oursAndActive, d.Revision) || d.Outcome != history.Failed && !h.GoesBackAfter(i) {
			continue
		}
		more, need := f.deregisterAfter(i)
		if need != nil {
			return nil, need
		}
		actions = append(actions, more...)
	}
	return actions, nil
}

// deregisterAfter returns the writes that clear away the revision of one deployment, if
// ECS's history confirms that this was its only one, and was ours.
func (f facts) deregisterAfter(i int) ([]action, *need) {
	h, need := f.fullHistory()
	if need != nil || h[:i].Has(h[i].Revision) {
		return nil, need
	}
	isOurs := f.isOurRollout
	if h.IsCutOff() || f.historyIsPartial {
		isOurs = f.isSurelyOurRollout
	}
	if ours, need := isOurs(h, i); !ours {
		return nil, need
	}
	if h[i].Outcome != history.Failed {
		if undone, need := f.wasUndoneByRestore(h, i); !undone {
			return nil, need
		}
		return []action{deregister(h[i].Revision, "which had overwritten a deploy")}, nil
	}
	// Should we die before an overwritten deploy is put back, the next process needs this revision's tags to find it.
	if i == len(h)-1 && h[i].Update == nil && f.historyMayBeBack {
		return nil, nil
	}
	if i == len(h)-1 && f.rollbackUnderWay() {
		if overwritten, need := f.overwrittenBy(h, i); overwritten != nil || need != nil {
			return nil, need
		}
	}
	r, need := f.revision(h[i].Revision)
	if r == nil {
		return nil, need
	}
	// The failure is recorded first, since ECS need not describe an INACTIVE revision.
	a := deregister(r.ARN, "which failed")
	a.failure = new(f.failureOf(r))
	return append(f.recordFailure(*a.failure), a), nil
}

// recordStoredForm tags the live revision with how ECS stores the spec (S7), for a restart or a plan.
func (f facts) recordStoredForm() []action {
	if tags := f.live.StoredFormTags(); tags != nil {
		return []action{recordInTags(f.live.Revision, tags, "with how ECS stores the spec")}
	}
	return nil
}

// recordLiveFailure tags the live revision with the spec's failure (S5).
func (f facts) recordLiveFailure(v status.Verdict) []action {
	if !isRolloutFailure(v) || f.live.MatchesSpec || f.service.PrimaryInProgress() {
		return nil
	}
	// A deployer may have dropped the tag. But services that share a revision overwrite each
	// other there, so they put it back only if it is the one record and has room.
	shared := len(f.otherUsers(f.live.ARN)) > 0
	if shared && (revision.FailedRequestsIn(f.service.Tags).Has(f.liveFailure()) || revision.FailedRequestsIn(f.live.Tags).IsFull()) {
		return nil
	}
	return f.recordFailure(f.liveFailure())
}

func deregister(arn, why string) action {
	return action{kind: deregisterRevision, purpose: forCleanup, arn: arn, why: why, id: "deregister " + arn}
}

func recordInTags(r *revision.Revision, tags map[string]string, why string) action {
	return action{kind: tagRevision, purpose: forCleanup, arn: r.ARN, tags: tags, why: why, id: "record " + r.ARN + " " + why}
}
