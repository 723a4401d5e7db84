package simulation

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

// The worst that a fault does to a call.
const maxStale, maxDelay, slowRegistration = 30 * time.Second, 2 * time.Second, 6 * time.Second

// A startFault denies some of a copy's reads for a while after it starts.
type startFault struct {
	operation string
	service   *service // nil for all
	lasts     time.Duration
}

func (w *world) deniedAtStart(r ecssim.Request) bool {
	f := w.atStart
	return time.Since(w.copy(r.Caller).life.from) < f.lasts && r.Operation == f.operation &&
		(f.service == nil || r.Family == f.service.family)
}

// dice returns random numbers that depend on the call, and not on how many came before it.
func (w *world) dice(r ecssim.Request, purpose string) *rand.Rand {
	h := fnv.New64a()
	fmt.Fprint(h, purpose, r.Caller, r.Operation, r.Services, r.Family, r.Resource, time.Since(w.began))
	return rand.New(rand.NewPCG(w.seed, h.Sum64()))
}

// beforeCall decides what befalls a call of ours just before it would take effect.
func (w *world) beforeCall(r ecssim.Request) ecssim.Fault {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.calm {
		return ecssim.Fault{}
	}
	dice := w.dice(r, "before")
	if r.IsWrite() && dice.Float64() < w.ambushes && !w.actorsRest {
		w.ambush(pick(dice, w.subjects(r)...))
	}
	switch {
	case w.crashed(r, dice):
		return ecssim.Fault{Kind: ecssim.Hang}
	case w.deniedAtStart(r):
		return ecssim.Fault{Kind: ecssim.Deny}
	case r.Operation == "RegisterTaskDefinition" && w.slowRegistrations > 0:
		w.slowRegistrations--
		return ecssim.Fault{Kind: ecssim.LateServerError, Delay: slowRegistration}
	}
	fault := ecssim.Fault{Delay: time.Duration(dice.Int64N(int64(pick(dice, 10*time.Millisecond, 10*time.Millisecond, 10*time.Millisecond, maxDelay/10))))}
	if dice.Float64() < w.faults {
		fault.Kind = pick(dice, ecssim.Throttle, ecssim.ServerError, ecssim.ExpiredToken, ecssim.LateServerError, ecssim.LostReply, ecssim.LostReply,
			ecssim.Hang, ecssim.Stale, ecssim.Stale, ecssim.Stale, passingRefusal(r), passingRefusal(r))
		fault.Age = time.Duration(dice.Int64N(int64(maxStale)))
		fault.Delay = time.Duration(dice.Int64N(int64(maxDelay)))
	}
	return fault
}

// passingRefusal is a way for ECS to say no to this call, and yes to the next.
func passingRefusal(r ecssim.Request) ecssim.FaultKind {
	switch r.Operation {
	case "RegisterTaskDefinition":
		return ecssim.TooManyConcurrent
	case "DescribeServices", "DescribeTaskDefinition", "UpdateService":
		return ecssim.Deny
	case "DescribeServiceRevisions":
		return ecssim.PartialReply
	default:
		return ecssim.Throttle
	}
}

// afterCall can kill a copy between a call's effect and its reply.
func (w *world) afterCall(c ecssim.Call) {
	w.locked(w.unlessCalm(func() { w.crashed(c.Request, w.dice(c.Request, "after")) }))
}

func (w *world) crashed(r ecssim.Request, dice *rand.Rand) bool {
	chance := w.crashes / 2
	if !r.IsWrite() {
		chance /= 30
	}
	if dice.Float64() >= chance || w.actorsRest {
		return false
	}
	w.crash(w.copy(r.Caller))
	return true
}
