package service

import (
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// otherDeployment is S3: nobody's rollout is interrupted.
//
//	someone else's rollout   wait
//	any rollback             wait, ours included
//	our own rollout          go ahead: the spec that it was for is gone
//	another copy's rollout   wait, if it has another spec and we have no newer one
//	stalled                  go ahead: see [history.LiveService.Stalled]
func otherDeployment(f facts) (status.Verdict, *need) {
	ours, need := f.ourRolloutIsInProgress()
	switch s := f.service; {
	case need != nil, s.Stalled(f.now, f.timeout):
		return notApplicable, need
	case s.RollingBack():
		return status.Because(status.WaitingForRollback, "ECS is rolling the service back; this goes ahead when that is over"), nil
	case s.PrimaryInProgress() && !ours:
		return status.Because(status.WaitingForDeployment, "someone else's deployment of %s is rolling out; this goes ahead when that is over", f.live.Name()), nil
	}
	return notApplicable, nil
}

func (f facts) ourRolloutIsInProgress() (bool, *need) {
	if f.isDeployingOurSettings() {
		return true, nil
	}
	h, need := f.historyIfLastMayBeOurs()
	if h == nil || h.Last().Outcome != history.InProgress || f.isFromOtherCopy(f.live) {
		return false, need
	}
	return f.isSurelyOurRollout(h, len(h)-1)
}
