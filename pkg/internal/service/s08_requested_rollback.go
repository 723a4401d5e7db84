package service

import (
	"cmp"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
)

// withRequestedRollbacks returns r with each run of `rollback` that is not on record yet:
//
//	it undid something that the spec has        a hold, which keeps any that is open
//	it undid nothing that the spec has          an ended record, so that it is not judged again by a later spec
//	the same, but a hold is open                nothing
//	the same, but the specs may be out of date  nothing yet
func (f facts) withRequestedRollbacks(r rollbackRecord) (rollbackRecord, *need) {
	for _, request := range revision.RollbackRequestsIn(f.service.Tags, f.live.Tags) {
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
	return revision.NewRolledBackChange(f.Spec, from.MatchesSpec || f.specSince.Before(request.At), from, to.Revision), nil
}
