package budget

import (
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// S9: a bad commit stays small.

// policies are asked in order, and the first hold is the answer.
var policies = []policy{
	haltAfterFailures,
	compareBeforeStarting,
	limitConcurrentRollouts,
	updateSelfLast,
}

// A policy returns why a rollout must not start yet, or nil. It changes nothing.
type policy func(RolloutRequest, fleetState) *Hold

// Limits are the settings that the policies go by.
type Limits struct {
	MaxConcurrent     int
	HaltAfterFailures int
	// Timeout is how long a service that cannot be read keeps its slot, or is waited for.
	Timeout time.Duration
}

func (l Limits) haltedBy(failed int) bool { return failed >= l.HaltAfterFailures }

func (l Limits) reachedBy(rollingOut int) bool { return rollingOut >= l.MaxConcurrent }

// A RolloutRequest asks for a rollout slot.
type RolloutRequest struct {
	// HasFailed says that the service counts towards a halt.
	HasFailed bool
	// IsSelf says that the service runs this process.
	IsSelf bool
}

// exemptFromHalt lets a service that has failed be fixed.
func (r RolloutRequest) exemptFromHalt() bool { return r.HasFailed }

// A Hold is why a write must wait.
type Hold struct {
	// Verdict is for the service's status. It is zero for a hold that is too brief to show.
	Verdict status.Verdict
	// Until is when the hold ends by itself. It is zero if only other services can end it.
	Until time.Time
}

// fleetState is what the services other than the one that asks are doing.
type fleetState struct {
	Limits
	// rollingOut is how many have a slot.
	rollingOut int
	// failed names those on which our rollout failed, if there may be enough for a halt.
	failed []string
	// uncompared names those that have yet to be compared with their specs, if any have.
	uncompared string
	// unfinished says that one of them is rolling out, waiting or unread.
	unfinished bool
}

func haltAfterFailures(r RolloutRequest, fleet fleetState) *Hold {
	if !fleet.haltedBy(len(fleet.failed)) || r.exemptFromHalt() {
		return nil
	}
	return hold(status.HeldByHalt, "rollouts are halted because ours failed on %s; fix or revert the change, or pause what failed", status.List(fleet.failed))
}

func compareBeforeStarting(_ RolloutRequest, fleet fleetState) *Hold {
	if fleet.uncompared == "" {
		return nil
	}
	return hold(status.HeldUntilCompared, "a rollout may have failed on %s, which we have yet to read; this goes ahead when we have, or after %s", fleet.uncompared, fleet.Timeout)
}

func limitConcurrentRollouts(_ RolloutRequest, fleet fleetState) *Hold {
	if !fleet.reachedBy(fleet.rollingOut) {
		return nil
	}
	return hold(status.HeldByLimit, "the limit of %s at once is reached; this one starts when its turn comes", status.Count(fleet.MaxConcurrent, "rollout"))
}

func updateSelfLast(r RolloutRequest, fleet fleetState) *Hold {
	if !r.IsSelf || !fleet.unfinished {
		return nil
	}
	return hold(status.HeldUntilLast, "this service runs the reconciler, so it is updated after all the others")
}

func hold(code status.Code, format string, args ...any) *Hold {
	return &Hold{Verdict: status.Because(code, format, args...)}
}

func firstHold(r RolloutRequest, fleet fleetState) *Hold {
	for _, policy := range policies {
		if h := policy(r, fleet); h != nil {
			return h
		}
	}
	return nil
}
