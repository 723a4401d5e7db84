package service

import (
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
)

// These questions about our own rollouts are shared by several rules.

// firstDeploymentWindow is how long after a revision's registration its first deployment
// is taken to begin, when history does not reach back far enough to show it.
const firstDeploymentWindow = time.Hour

// isOurRollout reports whether h[i] is a rollout of ours: this process started it, or
// it is the first deployment of a revision of ours. Later ones are someone else's doing.
func (f *serviceFacts) isOurRollout(h history.History, i int) (bool, *need) {
	d := h[i]
	if d.Update != nil {
		return !d.Update.Restore, nil
	}
	r, need := f.revision(d.Revision)
	if r == nil || !r.RegisteredByReconciler || h[:i].Has(d.Revision) {
		return false, need
	}
	return h.ReachesBackTo(r.RequestedAt) || d.CreatedAt.Sub(r.RequestedAt) < firstDeploymentWindow, nil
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

// ourLastRollout returns the service's last deployment if it is a rollout of ours,
// and else nil. It may also return nil for one that succeeded.
func (f *serviceFacts) ourLastRollout() (*history.Deployment, *need) {
	return f.lastDeploymentIf(f.isOurRollout)
}

// rolloutToFollow returns the service's last deployment if it shows whether our change
// works, and else nil.
func (f *serviceFacts) rolloutToFollow() (*history.Deployment, *need) {
	return f.lastDeploymentIf(f.isOurRolloutOrSentAgain)
}

// isOurRolloutOrSentAgain reports whether h[i] is a rollout of ours, or one that was
// superseded and that someone, such as another copy of us, has sent again.
func (f *serviceFacts) isOurRolloutOrSentAgain(h history.History, i int) (bool, *need) {
	if ours, need := f.isOurRollout(h, i); ours || need != nil {
		return ours, need
	}
	earlier := h[:i].LastIndexOf(h[i].Revision)
	if earlier < 0 || h[earlier].Outcome != history.Superseded {
		return false, nil
	}
	return f.isOurRolloutOrSentAgain(h, earlier)
}

// lastDeploymentIf returns the last deployment if it may be ours and isOurs agrees, and else nil.
func (f *serviceFacts) lastDeploymentIf(isOurs func(history.History, int) (bool, *need)) (*history.Deployment, *need) {
	h, need := f.historyIfLastMayBeOurs()
	if h == nil {
		return nil, need
	}
	if ours, need := isOurs(h, len(h)-1); !ours {
		return nil, need
	}
	return new(h.Last()), nil
}

func (f *serviceFacts) rollbackUnderWay() bool {
	return f.service.RollingBack() && !f.service.Stalled(f.now, f.timeout)
}
