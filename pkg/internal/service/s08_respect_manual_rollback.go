package service

import (
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// rolledBackByHand is S8: a rollback is a person's decision, and is left alone.
func rolledBackByHand(f facts) (status.Verdict, *need) {
	if f.Retry {
		return notApplicable, nil
	}
	ours, need := f.rolledBackFrom()
	if ours == nil {
		return notApplicable, need
	}
	return status.Because(status.ManualRollback, "someone rolled the service back from our %s to %s, so it is left there; "+retryAdvice, ours.Name(), f.live.Name(), f.name()), nil
}

// rolledBackFrom returns the revision that we deployed for this spec, if someone
// has since gone back to an older one. R is ours, and a later letter is a higher revision number:
//
//	P R P       a rollback
//	P R S P     a rollback, past CI's later deploy
//	P R S       an edit
//	P R Q       an edit: a slow pipeline registered Q first, but it never ran before
//	P R Q S Q   a rollback, since by then it had
//	P Q R Q     neither, if R overwrote Q and we put it back
func (f facts) rolledBackFrom() (*revision.Compared, *need) {
	h, need := f.fullHistory()
	if need != nil {
		return nil, need
	}
	// These came before the live revision's last deployment, or its last several in a row.
	earlier := h[:h.LastIndexOf(f.live.ARN)+1]
	earlier = earlier[:earlier.LastIndexFunc(func(d history.Deployment) bool { return d.Revision != f.live.ARN })+1]
	for i, d := range slices.Backward(earlier) {
		if !ecsapi.IsNewerOrOtherFamily(d.Revision, f.live.ARN) {
			continue
		}
		ours, need := f.ourRolloutOfThisSpec(h, i)
		if need != nil {
			return nil, need
		}
		// Across a gap we cannot tell whether the live revision ran before, and take it that it did.
		if ours != nil && (earlier.Has(f.live.ARN) || h.MayHaveGapBefore(i) || !ecsapi.IsNewerOrOtherFamily(f.live.ARN, ours.Base.Revision)) {
			return ours, nil
		}
	}
	return nil, nil
}

// ourRolloutOfThisSpec returns h[i]'s revision if we deployed it, it matches the spec,
// and it neither failed nor was undone by a restore. Otherwise it returns nil.
func (f facts) ourRolloutOfThisSpec(h history.History, i int) (*revision.Compared, *need) {
	if h[i].Outcome == history.Failed {
		return nil, nil
	}
	if ours, need := f.isOurRollout(h, i); !ours {
		return nil, need
	}
	r, need := f.revision(h[i].Revision)
	if r == nil || !r.MatchesSpec {
		return nil, need
	}
	if undone, need := f.wasUndoneByRestore(h, i); undone || need != nil {
		return nil, need
	}
	return r, nil
}
