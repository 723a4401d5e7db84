package service

import "github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"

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
	return r.Active && (r.RegisteredByThisProcess() || !f.Retry && !f.mayHaveBeenRolledBack(r)) &&
		r.Base.Equal(f.service.AsBase()) && r.OriginalRequestHash() == from.RequestHash
}

// mayHaveBeenRolledBack reports whether, for lack of history, a revision may only seem to be undeployed. Its
// second deployment would look like someone else's, and a deploy that this overwrote would not be put back.
func (f facts) mayHaveBeenRolledBack(r *revision.Compared) bool {
	return f.knownHistory.MayHaveGapBefore(len(f.knownHistory)-1) && f.service.Primary().UpdatedAt.After(r.CreatedAt())
}
