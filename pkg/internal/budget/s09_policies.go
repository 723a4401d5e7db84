package budget

import (
	"math"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// S9: a bad commit stays small.

// The policies are asked in order, and the first hold is the answer. A lasting hold can go on
// for days. A brief one ends as the other services get on.
var (
	lastingPolicies = []policy{haltAfterFailures, earlierWavesFirst, keepToWindows}
	briefPolicies   = []policy{compareBeforeStarting, limitConcurrentRollouts, readEarlierLookups, updateSelfLast}
	allPolicies     = slices.Concat(lastingPolicies, briefPolicies)
)

// A policy returns why a rollout must not start yet, or nil. It changes nothing.
type policy func(RolloutRequest, fleetState) *Hold

// Limits are the settings that the policies go by.
type Limits struct {
	MaxConcurrent     int
	HaltAfterFailures int
	// HaltOnlyLikeChanges has a halt hold only what is like the changes that failed.
	HaltOnlyLikeChanges bool
	// Timeout is how long a service that cannot be read keeps its slot, or is waited for.
	Timeout time.Duration
}

func (l Limits) haltedBy(failed int) bool { return failed >= l.HaltAfterFailures }

func (l Limits) reachedBy(rollingOut int) bool { return rollingOut >= l.MaxConcurrent }

// A RolloutRequest asks for a rollout slot.
type RolloutRequest struct {
	// Spec has the values of its lookups, and Paths are those that the rollout changes.
	Spec  *spec.Service
	Paths []string
	// HasFailed says that the service counts towards a halt.
	HasFailed bool
	// IsSelf says that the service runs this process.
	IsSelf bool
}

// A Hold is why a write must wait.
type Hold struct {
	// Verdict is for the service's status. It is zero for a hold that is too brief to show.
	Verdict status.Verdict
	// Until is when the hold ends by itself. It is zero if only other services can end it.
	Until time.Time
	// Stuck says that an earlier wave holds it, and will not go on without a person.
	Stuck bool
}

// fleetState is what the services other than the one that asks are doing.
type fleetState struct {
	Limits
	now time.Time
	// readyAt and wave are those of the one that asks, and earlier are the waves before that.
	readyAt time.Time
	wave    Wave
	earlier []*wave
	// sourceError belongs to no service.
	sourceError string
	// rollingOut is how many have a slot, and rollingOutInWave how many of those are in its wave.
	rollingOut, rollingOutInWave int
	// failed has those on which our rollout failed.
	failed changeIndex
	// uncompared names those that have yet to be compared with their specs, if any have.
	uncompared string
	// unfinished says that one of them is rolling out, unread, or waiting under no lasting hold.
	unfinished bool
}

// haltAfterFailures lets a service that has failed be fixed.
func haltAfterFailures(r RolloutRequest, fleet fleetState) *Hold {
	if r.HasFailed || !fleet.haltedBy(len(fleet.failed.paths)) {
		return nil
	}
	failed, _ := fleet.failed.like(r.Paths, math.MaxInt)
	if delete(failed, r.Spec.Key); !fleet.haltedBy(len(failed)) {
		return nil
	}
	var names []string
	for key := range failed {
		names = append(names, status.ServiceName(key))
	}
	which := "rollouts"
	if fleet.HaltOnlyLikeChanges {
		which = "rollouts like this one"
	}
	return hold(status.HeldByHalt, "%s are halted because ours failed on %s; fix or revert the change, or pause what failed", which, status.List(names))
}

func compareBeforeStarting(_ RolloutRequest, fleet fleetState) *Hold {
	if fleet.uncompared == "" {
		return nil
	}
	return hold(status.HeldUntilCompared, "a rollout may have failed on %s, which we have yet to read; this goes ahead when we have, or after %s", fleet.uncompared, fleet.Timeout)
}

func limitConcurrentRollouts(_ RolloutRequest, fleet fleetState) *Hold {
	switch w := fleet.wave; {
	case w.MaxConcurrent > 0 && fleet.rollingOutInWave >= w.MaxConcurrent:
		return hold(status.HeldByLimit, "the wave %q allows %s at once; this one starts when its turn comes", w.Name, status.Count(w.MaxConcurrent, "rollout"))
	case fleet.reachedBy(fleet.rollingOut):
		return hold(status.HeldByLimit, "the limit of %s at once is reached; this one starts when its turn comes", status.Count(fleet.MaxConcurrent, "rollout"))
	}
	return nil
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

func firstHold(policies []policy, r RolloutRequest, fleet fleetState) *Hold {
	for _, policy := range policies {
		if h := policy(r, fleet); h != nil {
			return h
		}
	}
	return nil
}
