package service

import (
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
)

// reusableRevision returns a revision of ours that is the spec on top of from, and is
// ready to deploy, or nil. So a crash or a lost reply does not cost another revision.
func (f facts) reusableRevision(from *revision.Compared) (*revision.Compared, *need) {
	for _, arn := range f.undeployed {
		r, need := f.freshRevision(arn)
		if need != nil {
			return nil, need
		}
		if r == nil || !f.canReuse(r, from) {
			continue
		}
		switch h, need := f.fullHistory(); {
		case need != nil:
			return nil, need
		case !h.Has(arn):
			return r, nil
		}
	}
	return nil, f.requireLatestRevision(from.Family)
}

// canReuse reports whether an undeployed revision is what we would register now on top
// of from. A retry always gets a new revision.
func (f facts) canReuse(r, from *revision.Compared) bool {
	return r.Active && (r.RegisteredByThisProcess() || !f.Retry) && !f.mayHaveBeenDeployed(r.Revision) &&
		r.Base.Equal(f.service.AsBase()) && r.OriginalRequestHash() == from.RequestHash
}

// mayHaveBeenDeployed reports whether another process's revision may seem undeployed only for lack of history.
// A second deployment of it would pass for someone else's, and a deploy that this overwrote would stay lost.
func (f *serviceFacts) mayHaveBeenDeployed(r *revision.Revision) bool {
	return r != nil && !r.RegisteredByThisProcess() &&
		f.knownHistory.MayHaveGapBefore(len(f.knownHistory)-1) && f.service.Primary().UpdatedAt.After(r.CreatedAt())
}

// awaitsHistory reports whether writes should wait for history that is denied or partial. They wait longer
// before deregistering a revision that may have been deployed, since it is the evidence of a failure or rollback.
func (m *Memory) awaitsHistory(f *serviceFacts) bool {
	return m.deployments.JustFellShort() || f.historyMayBeBack &&
		slices.ContainsFunc(f.undeployed, func(arn string) bool { return f.mayHaveBeenDeployed(m.revisions.Get(arn)) })
}
