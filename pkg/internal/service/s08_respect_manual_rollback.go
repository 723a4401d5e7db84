package service

import (
	"fmt"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// S8: a rollback stands until a person decides.
//
//	the spec changes at a path that was rolled back     the hold ends
//	a deployment with the rolled-back change completes  the hold ends
//	`apply --retry` deploys it                          the hold ends
//	an image deploy, an unrelated commit, a restart     it stands

func rolledBackByHand(f facts) (status.Verdict, *need) {
	if f.Retry {
		return notApplicable, nil
	}
	r, need := f.lastRollback()
	if !r.isOpen() {
		return notApplicable, need
	}
	return status.Because(status.ManualRollback, "someone rolled the service back from our %s:%d to %s, so that change is not sent again; "+
		"change what was rolled back in the spec, or run `ecsreconciler apply --retry %s`", f.live.Family, r.from, f.rollbackTarget(r), f.name()), nil
}

func (f facts) rollbackTarget(r rollbackRecord) string {
	family, _ := ecsapi.SplitRevision(f.live.ARN)
	return fmt.Sprint(family, ":", r.to)
}

// lastRollback returns the latest rollback that is on record or in history, and whether it still holds.
func (f facts) lastRollback() (rollbackRecord, *need) {
	r := f.records.rollback
	if f.Spec.Invalid() {
		return r, nil
	}
	if !f.live.MatchesSpec {
		switch found, need := f.findRollback(); {
		case need != nil:
			return rollbackRecord{}, need
		case found.isOpen() && r.isOpen() && r.change.IsWantedBy(f.Spec, f.live.Revision):
			found.change = found.change.With(r.change)
			r = found
		case found.isOpen():
			r = found
		}
	}
	r, need := f.withRequestedRollbacks(r)
	if r.isOpen() && f.rollbackIsOver(r) {
		r.state = ended
	}
	return r, need
}

func (f facts) rollbackIsOver(r rollbackRecord) bool {
	// Specs from before the rollback are no decision about it: they may be out of date.
	specsAreFresh := f.fetchedAfter(r.at)
	unanswered := r.change.WantedBy(f.Spec, f.live.Revision)
	if unanswered == "" {
		return specsAreFresh
	}
	if !specsAreFresh {
		unanswered = r.change
	}
	last := f.knownHistory.Last()
	deployedAgain := last.Outcome == history.Succeeded && last.Revision == f.live.ARN
	// The rollback, or a deploy after it, failed, and ECS went back to what ran before.
	undoneByECS := last.Outcome == history.Failed && last.Revision != f.live.ARN && !f.service.PrimaryInProgress()
	return (deployedAgain || undoneByECS) && r.at.Sub(last.CreatedAt) <= sameMoment && (f.live.MatchesSpec || unanswered.IsIn(f.live.Revision, f.Spec))
}

// fetchedAfter reports whether the specs were fetched after t, or nobody has said when they were.
func (f *serviceFacts) fetchedAfter(t time.Time) bool {
	return f.FetchedAt.IsZero() || f.fetchedAt.After(t)
}

// deregisterRolledBack takes our rolled-back revision off the top of its family, where CI would
// clone it. That waits for the record, since ECS need not describe the revision afterwards.
func (f facts) deregisterRolledBack(d decision) ([]action, *need) {
	if !f.mayLeaveRolledBackRevision(d) || f.service.RollingBack() { // ECS may be going back to it
		return nil, nil
	}
	if need := f.requireLatestRevision(f.live.Family); need != nil {
		return nil, need
	}
	r, need := f.revision(f.latest[f.live.Family])
	if r == nil || !r.RegisteredByReconciler || !r.Active {
		return nil, need
	}
	rollback := d.records.rollback
	wasRolledBack := !rollback.isBefore(r.CreatedAt()) && ecsapi.IsNewerOrOtherFamily(r.ARN, f.rollbackTarget(rollback))
	// While the service lists it, ECS goes back to it if the rollback fails.
	if !wasRolledBack || f.service.Lists(r.ARN) {
		return nil, nil
	}
	return []action{deregister(r.ARN, "which someone rolled back")}, nil
}

func (f facts) mayLeaveRolledBackRevision(d decision) bool {
	r, tagged := d.records.rollback, recordsIn(f.service.Tags).rollback
	return r.isOpen() && tagged.isOpen() && !tagged.isBefore(r.at) && !r.at.Equal(f.cleanedUpRollback)
}

// hasLookedForRolledBackRevision reports whether this pass read the family's latest revision after
// the rollback had completed. Later passes then need not.
func (f facts) hasLookedForRolledBackRevision(d decision) bool {
	_, read := f.latest[f.live.Family]
	return read && !d.stale && len(f.service.Deployments) == 1 && f.mayLeaveRolledBackRevision(d)
}
