package service

import (
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
)

// overwrittenBy returns the deploy that h[i] overwrote, if we sent h[i] and there is one.
// With P the deployment that we built on and R ours:
//
//	P R                   nothing
//	P Q R                 Q
//	P Q1 Q2 R             Q2, the last
//	P Q(failed) R         nothing: ECS had rolled Q back
//	P Q1 Q2(failed) R     Q1 if it had succeeded, since ECS went back to it
//	P Q P R               nothing: someone rolled Q back by hand
//	P Q R0(ours) R        Q: another copy of us put Q's images into R0, but R lacks them
func (f facts) overwrittenBy(h history.History, i int) (*history.Deployment, *need) {
	base, need := f.baseOf(h, i)
	if base == nil {
		return nil, need
	}
	for j, d := range h.Between(*base, i) {
		switch ours, need := f.sentByAnyCopy(h, j, *base); {
		case need != nil:
			return nil, need
		case !ours:
			return &d, nil
		}
	}
	return nil, nil
}

// sentByAnyCopy reports whether h[j] is an update by this process, or a rollout by
// another copy of us. One by `deploy --with-spec` is a deploy.
func (f facts) sentByAnyCopy(h history.History, j int, base history.Base) (bool, *need) {
	d := h[j]
	if d.Update != nil || h[:j].JustRestored(d) {
		return true, nil
	}
	if r, need := f.revision(d.Revision); need != nil || r != nil && r.IsDeploy() {
		return false, need
	}
	if sure, need := f.isSurelyOurRollout(h, j); sure || need != nil {
		return sure, need
	}
	if ours, need := f.isOurRollout(h, j); !ours {
		return false, need
	}
	// Only its age tells someone's rollback to an old revision of ours from its first deployment.
	r, need := f.revision(d.Revision)
	return r != nil && (r.CreatedAt().After(base.CreatedAt) || d.CreatedAt.Sub(r.CreatedAt()) < time.Minute), need
}

// baseOf returns what h[i] was built on, or nil if we did not send it. Tags count only
// together with ECS's history, all the way back: without that, someone's rollback to a revision of ours
// would look like its first deployment, and we would bring back what they rolled back. The
// exception is another copy's update that raced one of this process.
func (f facts) baseOf(h history.History, i int) (*history.Base, *need) {
	if update := h[i].Update; update != nil {
		return &update.Base, nil
	}
	if ours, need := f.isOurRollout(h, i); !ours {
		return nil, need
	}
	r, need := f.revision(h[i].Revision)
	if r == nil {
		return nil, need
	}
	if sure, need := f.isSurelyOurRollout(h, i); !sure && !racedOurUpdate(h, i, r) {
		return nil, need
	}
	return &r.Base, nil
}

// wasUndoneByRestore reports whether h[i] is a rollout of ours that overwrote a deploy,
// and the next deployment put that deploy back.
func (f facts) wasUndoneByRestore(h history.History, i int) (bool, *need) {
	if !h.GoesBackAfter(i) {
		return false, nil
	}
	overwritten, need := f.overwrittenBy(h, i)
	return overwritten != nil && overwritten.Revision == h[i+1].Revision, need
}
