package service

import (
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// S9: the budget counts the rollouts that are running and those that have failed.
// This file says which those are.

// A rolloutState is how the service's last deployment counts for the budget.
type rolloutState uint8

const (
	noRollout     rolloutState = iota // it is someone else's, or succeeded
	rolloutActive                     // it is ours, and in progress or being rolled back
	rolloutFailed                     // it is ours, and has failed
)

// rolloutState counts a rollback as active: the service is still in flux, and by its
// end the rollouts beside it have shown whether they fail too.
func (f *serviceFacts) rolloutState() (rolloutState, *need) {
	switch d, need := f.rolloutToFollow(); {
	case d == nil:
		return noRollout, need
	case d.Outcome == history.InProgress || f.rollbackUnderWay():
		return rolloutActive, nil
	case d.Outcome == history.Failed:
		return rolloutFailed, nil
	default:
		return noRollout, nil
	}
}

// isRolloutFailure reports whether a verdict says that the spec was deployed and failed,
// and not that ECS refused a request. A paused service does not count towards a halt,
// since its verdict is the pause.
func isRolloutFailure(v status.Verdict) bool {
	return slices.Contains([]status.Code{status.RolloutFailed, status.RolloutStalled, status.RollingBack, status.RolledBack, status.FailedBefore}, v.Code)
}
