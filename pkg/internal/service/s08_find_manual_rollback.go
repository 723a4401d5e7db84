package service

import (
	"cmp"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
)

// findRollback looks in history for rollbacks that are not on record yet, and that nothing since has
// settled. It returns the latest, with the changes of them all, or the zero record if there is none.
func (f facts) findRollback() (found rollbackRecord, _ *need) {
	h, need := f.fullHistory()
	if need != nil {
		return rollbackRecord{}, need
	}
	for j, d := range slices.Backward(h) {
		if !f.records.rollback.isFollowedBy(d) || f.wasInSyncAfter(d) {
			break
		}
		ours, need := f.rolledBackFrom(h, j)
		if need != nil {
			return rollbackRecord{}, need
		}
		if ours == nil {
			continue
		}
		if settled, need := f.isSettledSince(h, j, ours); need != nil {
			return rollbackRecord{}, need
		} else if settled {
			break
		}
		r, need := f.recordOfRollback(h, j, ours)
		switch {
		case need != nil:
			return rollbackRecord{}, need
		case !found.isOpen():
			found = r
		case r.isOpen() && !f.hasRunIn(h[j+1:], r.change):
			found.change, found.doubtful = found.change.With(r.change), found.doubtful || r.doubtful
		}
	}
	return found, nil
}

// recordOfRollback returns the record of h[j]'s going back from ours, or the zero record if the spec has nothing that it undid.
func (f facts) recordOfRollback(h history.History, j int, ours *revision.Compared) (rollbackRecord, *need) {
	target, need := f.targetOrStandIn(h, j, ours)
	if need != nil {
		return rollbackRecord{}, need
	}
	specIsOlder, need := f.specIsOlderThan(h, j, ours)
	if need != nil {
		return rollbackRecord{}, need
	}
	change, need := f.rolledBackChange(h[:j], specIsOlder, ours, target)
	if need != nil || change == "" {
		return rollbackRecord{}, need
	}
	_, from := ecsapi.SplitRevision(ours.ARN)
	_, to := ecsapi.SplitRevision(h[j].Revision)
	return rollbackRecord{
		record: record{f.records.rollback.timeOfNext(h[j].CreatedAt), open}, from: from, to: to, change: change,
		doubtful: f.historyIsPartial && !h.ShowsAllSince(ours.CreatedAt(), ours.Base, j),
	}, nil
}

// hasRunIn reports whether a deployment with a change succeeded in h. It goes by the revisions that [facts.isSettledSince] has read.
func (f facts) hasRunIn(h history.History, change revision.RolledBackChange) bool {
	return slices.ContainsFunc(h, func(d history.Deployment) bool {
		r, _ := f.revision(d.Revision)
		return d.Outcome == history.Succeeded && r != nil && change.IsIn(r.Revision, f.Spec)
	})
}

// targetOrStandIn returns the revision that h[j] went back to. ECS may no longer have it, once a deployer
// has cloned and deregistered it. The one that ours was built on then shows what was undone, unless the rollback
// went past earlier changes of ours too. In that case the next to succeed does, and the live one is the last resort.
func (f facts) targetOrStandIn(h history.History, j int, ours *revision.Compared) (*revision.Revision, *need) {
	target := h[j].Revision
	if r, need := f.revision(target); need != nil {
		return nil, need
	} else if r != nil {
		return r.Revision, nil
	}
	left, need := f.revision(h[j-1].Revision)
	if need != nil {
		return nil, need
	}
	var next *revision.Revision
	for _, d := range h[j+1:] {
		if d.Outcome != history.Succeeded {
			continue
		}
		switch r, need := f.revision(d.Revision); {
		case need != nil, r != nil && left != nil && r.SameOwnedFields(left):
			return ours.Revision, need // what the rollback left has run again, so there is nothing to hold
		case r != nil:
			next = cmp.Or(next, r.Revision)
		}
	}
	i := h[:j].LastIndexFunc(func(d history.Deployment) bool { return ecsapi.RevisionName(d.Revision) == ours.Base.Revision })
	if i < 0 {
		return cmp.Or(next, f.live.Revision), nil
	}
	base := ours.StandInForBase()
	if r, need := f.revision(h[i].Revision); need != nil {
		return nil, need
	} else if r != nil {
		base = r.Revision
	}
	passed, need := f.mayHaveOursNewerThan(h[:i+1], target)
	if passed {
		return cmp.Or(next, base, f.live.Revision), nil
	}
	return cmp.Or(base, next, f.live.Revision), need
}

// mayHaveOursNewerThan reports whether h has a revision newer than arn that is ours, or that ECS no longer has.
func (f facts) mayHaveOursNewerThan(h history.History, arn string) (bool, *need) {
	for _, d := range slices.Backward(h) {
		if !ecsapi.IsNewerOrOtherFamily(d.Revision, arn) {
			continue
		}
		if r, need := f.revision(d.Revision); r == nil || r.RegisteredByReconciler {
			return need == nil, need
		}
	}
	return false, nil
}

// specIsOlderThan reports whether the spec is known to be from before h[j]: this process had it
// by then, or it was deployed between ours and h[j].
func (f facts) specIsOlderThan(h history.History, j int, ours *revision.Compared) (bool, *need) {
	if ours.MatchesSpec || f.specSince.Before(h[j].CreatedAt) {
		return true, nil
	}
	for _, d := range h[h[:j].LastIndexOf(ours.ARN)+1 : j] {
		if matches, need := f.matchesSpec(d.Revision); matches || need != nil {
			return matches, need
		}
	}
	return false, nil
}

// rolledBackChange returns what a rollback at the end of h undid, if the spec still has it. That is the
// change of ours. But an earlier rollback may have left ours already, and a commit may answer only that one.
// So if this one goes back past another revision of ours, what it undid by itself is held as well.
func (f facts) rolledBackChange(h history.History, specIsOlder bool, ours *revision.Compared, target *revision.Revision) (revision.RolledBackChange, *need) {
	change := revision.NewRolledBackChange(f.Spec, specIsOlder, ours, target)
	left, need := f.revision(h.Last().Revision)
	if left == nil || left.SameOwnedFields(ours) {
		return change, need
	}
	for i, d := range slices.Backward(h) {
		if d.Revision == ours.ARN || ecsapi.IsNewerOrOtherFamily(d.Revision, left.ARN) || !ecsapi.IsNewerOrOtherFamily(d.Revision, target.ARN) {
			continue
		}
		switch passed, need := f.isOurRollout(h, i); {
		case need != nil:
			return "", need
		case passed:
			return revision.NewRolledBackChange(f.Spec, specIsOlder, left, target).WithIfItFits(change), nil
		}
	}
	return change, nil
}

// wasInSyncAfter reports whether d was the last deployment when this process last saw the service in sync and steady.
func (f *serviceFacts) wasInSyncAfter(d history.Deployment) bool {
	return d.Key != history.Key{} && d.Key == f.lastInSync
}

// rolledBackFrom returns our latest revision that h[j] went back from, if h[j] is a rollback.
// R is ours, and a later letter is a higher revision number:
//
//	P R P            a rollback
//	P R S P          a rollback, past CI's later deploy
//	P R S            an edit
//	P R Q            an edit: a slow pipeline registered Q first, but it never ran before
//	P R Q S Q        a rollback, since by then it had
//	P Q R Q          neither, if R overwrote Q and we put it back
//	P R Q            neither, if another copy of us sent Q at the same moment
//	P R(failed) P    a rollback, unless ECS had already gone back by itself
//	P R(failed) S P  a rollback even then, if S is a clone of R that ECS had not undone
//	P S P            a rollback, if S is a clone of an R that we had yet to deploy
func (f facts) rolledBackFrom(h history.History, j int) (*revision.Compared, *need) {
	target := h[j].Revision
	if j == 0 || h[j-1].Revision == target || h[j].Update != nil && !h[j].Update.Restore {
		return nil, nil
	}
	if h[j-1].Update != nil {
		if r, need := f.revision(target); need != nil || racedOurUpdate(h, j, r) {
			return nil, need
		}
	}
	for i, d := range slices.Backward(h[:j]) {
		if !ecsapi.IsNewerOrOtherFamily(d.Revision, target) || f.wasUndoneByECS(d) && f.wasUndoneByECS(h[j-1]) {
			continue
		}
		ours, need := f.revision(d.Revision)
		if need != nil {
			return nil, need
		}
		if ours == nil || !ours.RegisteredByReconciler {
			continue
		}
		if f.wasUndoneByECS(d) {
			left, need := f.revision(h[j-1].Revision)
			if need != nil {
				return nil, need
			}
			if left == nil || !left.SameOwnedFields(ours) {
				continue
			}
		}
		ranBefore, need := f.mayHaveRunBefore(h[:j+1], i, ours)
		if need != nil {
			return nil, need
		}
		if undone, need := f.wasUndoneByRestore(h, i); need != nil || ranBefore && !undone {
			return ours, need
		}
	}
	return f.rolledBackFromClone(h, j)
}

// mayHaveRunBefore reports whether the revision of h's last deployment had been deployed already. h[i] is of ours.
// Across a gap, or if it was registered before history is cut off, we cannot tell, and take it that it had.
func (f facts) mayHaveRunBefore(h history.History, i int, ours *revision.Compared) (bool, *need) {
	target := h.Last().Revision
	if h[:len(h)-1].Has(target) || h.MayHaveGapBefore(i) || !ecsapi.IsNewerOrOtherFamily(target, ours.Base.Revision) {
		return true, nil
	}
	if !h.IsCutOff() {
		return false, nil
	}
	r, need := f.revision(target)
	return r == nil || !h.ShowsAllSince(r.CreatedAt(), r.Base, i), need
}

// rolledBackFromClone returns the revision that h[j] went back from, if that is a clone of one of ours that
// history lacks: a deployer took it from the top of the family before we had deployed it.
func (f facts) rolledBackFromClone(h history.History, j int) (*revision.Compared, *need) {
	if !ecsapi.IsNewerOrOtherFamily(h[j-1].Revision, h[j].Revision) || !h[:j].Has(h[j].Revision) || f.wasUndoneByECS(h[j-1]) {
		return nil, nil
	}
	left, need := f.revision(h[j-1].Revision)
	if left == nil || left.RegisteredByReconciler {
		return nil, need
	}
	target, need := f.revision(h[j].Revision)
	if target == nil || target.SameOwnedFields(left) {
		return nil, need
	}
	if left.IsCloneOfOurs(f.Spec) && !ecsapi.IsNewerOrOtherFamily(target.ARN, left.Base.Revision) { // ours was built on the target, or later
		return left, nil
	}
	source, need := f.revision(f.abandoned) // for a deployer that drops tags
	if source != nil && source.SameOwnedFields(left) && ecsapi.IsNewerOrOtherFamily(source.ARN, target.ARN) && ecsapi.IsNewerOrOtherFamily(left.ARN, source.ARN) {
		return left, nil
	}
	return nil, need
}

func (f facts) wasUndoneByECS(d history.Deployment) bool {
	return d.Outcome == history.Failed && !d.Stalled && f.service.Rollback
}

// isSettledSince reports whether the service has run the spec since h[j], or we have rolled one out.
func (f facts) isSettledSince(h history.History, j int, rolledBack *revision.Compared) (bool, *need) {
	for i := j + 1; i < len(h); i++ {
		matches, need := f.matchesSpec(h[i].Revision)
		if need != nil || matches && h[i].Outcome == history.Succeeded {
			return true, need
		}
		if !ecsapi.IsNewerOrOtherFamily(h[i].Revision, rolledBack.ARN) && h[i].Update == nil {
			continue // a further rollback, though history may be too short to show that it ran before
		}
		ours, need := f.isOurRollout(h, i)
		if need != nil {
			return false, need
		}
		// One that overwrote the rollback is about to be undone, or has been.
		if overwritten, need := f.overwrittenBy(h, i); need != nil || ours && overwritten == nil {
			return true, need
		}
	}
	return false, nil
}
