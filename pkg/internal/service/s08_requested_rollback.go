package service

import (
	"cmp"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
)

// withRequestedRollbacks returns r with each run of `rollback` that is not on record yet:
//
//	it undid something that the spec has        a hold, which keeps any that is open
//	it undid nothing that the spec has          an ended record, so that it is not judged again by a later spec
//	the same, but a hold is open                nothing
//	the same, but the specs may be out of date  nothing yet
func (f facts) withRequestedRollbacks(r rollbackRecord) (rollbackRecord, *need) {
	dropped, need := f.tagsThatDeployersDropped()
	if need != nil {
		return rollbackRecord{}, need
	}
	for _, request := range revision.RollbackRequestsIn(append(dropped, f.service.Tags, f.live.Tags)...) {
		if !request.At.After(f.records.rollback.at) {
			continue
		}
		change, need := f.changeUndoneBy(request)
		if need != nil {
			return rollbackRecord{}, need
		}
		at := f.records.rollback.timeOfNext(request.At)
		if r.at.After(at) {
			at = r.at
		}
		switch {
		case change != "":
			if r.isOpen() && r.change.IsWantedBy(f.Spec, f.live.Revision) {
				change = change.With(r.change)
			}
			_, from := ecsapi.SplitRevision(request.From)
			_, to := ecsapi.SplitRevision(request.To)
			r = rollbackRecord{record: record{at, open}, from: from, to: to, change: change}
		case !r.isOpen() && f.fetchedAfter(request.At):
			r = rollbackRecord{record: record{at, ended}}
		}
	}
	return r, nil
}

// tagsThatDeployersDropped returns those of the revisions back to the last that ran with ours on it. They
// have the only record of a rollback that could not tag the service. That can take a call for each
// deployment, so it waits until a rollout is about to start, or a later rollback is to be judged.
func (f facts) tagsThatDeployersDropped() (tags []map[string]string, _ *need) {
	isDue := f.hasSlot || f.Edit != nil || f.live.HasOurTags() && !f.live.MatchesSpec
	if !isDue || showsEveryRequest(f.live) {
		return nil, nil
	}
	h, need := f.fullHistory()
	for _, d := range slices.Backward(h) {
		if !f.records.rollback.isBefore(d.CreatedAt) || f.wasInSyncAfter(d) {
			break
		}
		r, need := f.revision(d.Revision)
		switch {
		case need != nil:
			return nil, need
		case r == nil:
			continue
		}
		if tags = append(tags, r.Tags); d.Outcome == history.Succeeded && (showsEveryRequest(r) || r.MatchesSpec) {
			break
		}
	}
	return tags, need
}

// showsEveryRequest reports whether r's tags leave no need to look further back. Those that `rollback`
// wrote may not, since a deployer can have dropped the record of an earlier run by then.
func showsEveryRequest(r *revision.Compared) bool {
	return r.HasOurTags() && len(revision.RollbackRequestsIn(r.Tags)) == 0
}

// changeUndoneBy returns what a request undid, or "" if the spec would send none of that again.
func (f facts) changeUndoneBy(request revision.RollbackRequest) (revision.RolledBackChange, *need) {
	from, need := f.revision(ecsapi.RevisionARN(request.From, f.live.ARN))
	if need != nil {
		return "", need
	}
	to, need := f.revision(ecsapi.RevisionARN(request.To, f.live.ARN))
	if to = cmp.Or(to, f.live); need != nil || from == nil {
		return revision.ChangeToSpec(f.Spec, to.Revision), need
	}
	specIsOlder, need := f.specIsOlderThanRequest(request, from, to)
	return revision.NewRolledBackChange(f.Spec, specIsOlder, from, to.Revision), need
}

// specIsOlderThanRequest reports whether the spec is known to be from before a rollback: this process
// had it by then, or it is among what was rolled back. A hand edit on top then does not pass for a fix.
func (f facts) specIsOlderThanRequest(request revision.RollbackRequest, from, to *revision.Compared) (bool, *need) {
	if from.MatchesSpec || f.specSince.Before(request.At) {
		return true, nil
	}
	h, need := f.fullHistory()
	if need != nil {
		return false, need
	}
	for _, d := range slices.Backward(h[:max(0, h.LastIndexOf(from.ARN))]) {
		if d.Revision == to.ARN {
			break
		}
		if matches, need := f.matchesSpec(d.Revision); matches || need != nil {
			return matches, need
		}
	}
	return false, nil
}
