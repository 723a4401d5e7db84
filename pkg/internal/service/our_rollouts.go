package service

import (
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
)

// These questions about our own rollouts are shared by several rules.

// firstDeploymentWindow is how long after a revision's registration its first deployment
// is taken to begin, when history does not reach back far enough to show it.
const firstDeploymentWindow = time.Hour

// isOurRollout reports whether h[i] is a rollout of ours: this process started it, or
// it is the first deployment of a revision of ours, as far as h shows. Later ones are
// someone else's doing. That is enough to follow it, but see [serviceFacts.isSurelyOurRollout].
func (f *serviceFacts) isOurRollout(h history.History, i int) (bool, *need) {
	d := h[i]
	if d.Update != nil {
		return !d.Update.Restore, nil
	}
	r, need := f.revision(d.Revision)
	if r == nil || !r.RegisteredByReconciler || h[:i].Has(d.Revision) {
		return false, need
	}
	return h.ReachesBackTo(r.CreatedAt()) || d.CreatedAt.Sub(r.CreatedAt()) < firstDeploymentWindow, nil
}

// isSurelyOurRollout is for whatever would undo h[i] or what came before it. Where history
// has a gap, someone's rollback to a revision of ours looks like its first deployment.
func (f *serviceFacts) isSurelyOurRollout(h history.History, i int) (bool, *need) {
	if ours, need := f.isOurRollout(h, i); !ours || h[i].Update != nil {
		return ours, need
	}
	r, need := f.revision(h[i].Revision)
	return r != nil && h.ShowsAllSince(r.CreatedAt(), r.Base, i), need
}

// racedOurUpdate reports whether h[i], a deployment of r, is another copy's update: it shares its base with one
// that this process had just sent. That tells it from someone's rollback, even without ECS's history.
func racedOurUpdate(h history.History, i int, r *revision.Compared) bool {
	return r != nil && r.RegisteredByReconciler && !r.IsDeploy() && !h[:i].Has(r.ARN) && h.JustFollowsRolloutOn(r.Base, i)
}

// historyIfLastMayBeOurs returns the full history if the last deployment may be ours
// and may need attention, and else nil. So a service that is in order costs no call.
func (f *serviceFacts) historyIfLastMayBeOurs() (history.History, *need) {
	last := f.knownHistory.Last()
	r, need := f.revision(last.Revision)
	if need != nil || last.Update == nil && (r == nil || !r.RegisteredByReconciler) {
		return nil, need
	}
	if last.Outcome == history.Succeeded && (!f.writable() || f.now.Sub(last.CreatedAt) >= restoreWindow || f.lastDeploymentChecked) {
		return nil, nil
	}
	return f.fullHistory()
}

// rolloutToFollow returns the service's last deployment if it shows whether our change
// works, and else nil. It may also return nil for one that succeeded.
func (f *serviceFacts) rolloutToFollow() (*history.Deployment, *need) {
	h, need := f.historyIfLastMayBeOurs()
	if h == nil && need == nil {
		h, need = f.historyIfLastChangesOwnedFields()
	}
	if h == nil {
		return nil, need
	}
	if carries, need := f.carriesOurChange(h, len(h)-1); !carries {
		return nil, need
	}
	return new(h.Last()), nil
}

// historyIfLastChangesOwnedFields returns the full history if the last deployment has not
// succeeded and is more than an image deploy, and else nil.
func (f *serviceFacts) historyIfLastChangesOwnedFields() (history.History, *need) {
	if r, need := f.unprovenChange(f.knownHistory, len(f.knownHistory)-1); r == nil {
		return nil, need
	}
	return f.fullHistory()
}

// unprovenChange returns h[i]'s revision if h[i] has not succeeded, and differs in what git
// owns from the last deployment that did. Otherwise it returns nil.
func (f *serviceFacts) unprovenChange(h history.History, i int) (*revision.Compared, *need) {
	if h[i].Outcome == history.Succeeded {
		return nil, nil
	}
	r, need := f.revision(h[i].Revision)
	good := h[:i].LastSucceeded()
	if r == nil || good < 0 {
		return r, need
	}
	if before, need := f.revision(h[good].Revision); need != nil || before != nil && before.SameOwnedFields(r) {
		return nil, need
	}
	return r, nil
}

// carriesOurChange reports whether h[i] is a rollout of ours, or someone's deployment of a change
// of ours that has yet to run. With R ours, S a clone of it with another image, and P as before:
//
//	P R(superseded) S     yes
//	P R(superseded) Q S   yes: R was still the family's latest
//	P R(failed) S         yes
//	P R(failed) R         yes: someone has sent it again
//	P S                   yes, if S is a clone of an R that we had yet to deploy
//	P R(succeeded) S      no: only the image is new
//	P R(succeeded) P R S  no: someone went back to R, which has run
//	P R S(succeeded) P T  no, for a clone T of S: the change has run, though R has not
func (f *serviceFacts) carriesOurChange(h history.History, i int) (bool, *need) {
	if ours, need := f.isOurRollout(h, i); ours || need != nil {
		return ours, need
	}
	carrier, need := f.unprovenChange(h, i)
	if carrier == nil {
		return false, need
	}
	// The record of a failure outlasts the revision that the deployment was cloned from.
	if carrier.MatchesSpec && f.records.failure.isOpen() && h[:i].LastSucceeded() >= 0 {
		return true, nil
	}
	sources := append(slices.Clone(f.undeployed), f.abandoned)
	since := h[:i].LastSucceeded() + 1
	if carrier.MatchesSpec { // only then is it worth the calls to look further back
		last, need := f.lastSuccessOfSpec(h[:i])
		if need != nil {
			return false, need
		}
		since = last + 1
	}
	for _, d := range slices.Backward(h[since : i+1]) {
		if !h[:i].HasSucceeded(d.Revision) {
			sources = append(sources, d.Revision)
		}
	}
	for _, arn := range sources {
		if r, need := f.revision(arn); need != nil || r != nil && r.RegisteredByReconciler && r.SameOwnedFields(carrier) {
			return need == nil, need
		}
	}
	return false, nil
}

// lastSuccessOfSpec returns the index of the newest deployment that succeeded and matches the spec, or -1.
func (f *serviceFacts) lastSuccessOfSpec(h history.History) (int, *need) {
	for i := h.LastSucceeded(); i >= 0; i = h[:i].LastSucceeded() {
		if matches, need := f.matchesSpec(h[i].Revision); matches || need != nil {
			return i, need
		}
	}
	return -1, nil
}

func (f *serviceFacts) rollbackUnderWay() bool {
	return f.service.RollingBack() && !f.service.Stalled(f.now, f.timeout)
}
