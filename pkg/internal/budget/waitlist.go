package budget

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// Thousands of services can be waiting, and slots are handed out after every pass. So a service
// under a lasting hold is set aside, and looked at again only when such a hold may have ended.
// The others are in their wave's queue.

// A waitList is the services that a policy has held.
type waitList struct {
	requests map[spec.Key]RolloutRequest
	// paths are those of the requests that have an earlier wave.
	paths changeIndex
	// aside has those under a lasting hold, each with a number from 1 that says when it was set aside.
	aside   map[spec.Key]int
	arrived int
	// Those with a change like one of freedPaths are to be looked at again.
	freedPaths []string
}

// mayBeFree notes that a lasting hold may have ended for the changes like some paths.
func (w *waitList) mayBeFree(paths ...string) { w.freedPaths = append(w.freedPaths, paths...) }

// takeFreed returns the services to look at again, in the order in which they were set aside.
func (w *waitList) takeFreed() []spec.Key {
	candidates := maps.Keys(w.aside)
	if !slices.Contains(w.freedPaths, AnyPath) {
		like, _ := w.paths.like(w.freedPaths, math.MaxInt)
		candidates = maps.Keys(like)
	}
	w.freedPaths = nil
	keys := slices.DeleteFunc(slices.Collect(candidates), func(key spec.Key) bool { return w.aside[key] == 0 })
	slices.SortFunc(keys, func(a, b spec.Key) int { return w.aside[a] - w.aside[b] })
	return keys
}

// A queue is in order of arrival. It may have services that are no longer waiting. Each keeps
// its place until its turn comes, so that one failed read does not send it to the back.
type queue struct {
	keys []spec.Key
	has  set
}

// remove moves the keys before i, since it is for one near the head.
func (q *queue) remove(i int) {
	delete(q.has, q.keys[i])
	copy(q.keys[1:], q.keys[:i])
	q.keys = q.keys[1:]
}

func (w *waitList) remove(key spec.Key) {
	delete(w.requests, key)
	delete(w.aside, key)
	w.paths.put(key, nil)
}

// wait queues a service that is waiting, or sets it aside. It reports whether it is queued.
func (b *Budget) wait(key spec.Key) (queued bool) {
	w, m := &b.waiting, b.members[key]
	_, wasAside := w.aside[key]
	if hold := firstHold(lastingPolicies, w.requests[key], b.fleetExcept(key)); hold != nil {
		if !wasAside {
			w.arrived++
			w.aside[key] = w.arrived
		}
		if hold.Verdict.Code == status.HeldByWindow {
			b.recheck(hold.Until)
		}
		return false
	}
	if delete(w.aside, key); wasAside {
		m.readyAt = time.Now()
	}
	if q := &b.waves[m.Wave].queue; !q.has[key] {
		q.keys, q.has[key] = append(q.keys, key), true
	}
	return true
}

// handOutSlots reserves free slots for the services that have waited longest, in the earliest waves.
func (b *Budget) handOutSlots() {
	w := &b.waiting
	if len(w.freedPaths) > 0 {
		for _, key := range w.takeFreed() {
			b.wait(key)
		}
	}
	// Our own service may have been waiting for one that is then set aside.
	for before := -1; before != len(w.aside); {
		before = len(w.aside)
		for _, wave := range b.waves {
			b.serveQueue(wave)
		}
	}
}

// serveQueue goes through a wave's queue until a hold says that the rest must wait too.
func (b *Budget) serveQueue(w *wave) {
	q, next := &w.queue, 0
	for next < len(q.keys) && !b.opts.reachedBy(len(b.slots)) {
		key := q.keys[next]
		switch request, waiting := b.waiting.requests[key]; {
		case !waiting || b.waves[b.members[key].Wave] != w || w.withSlot[key]:
			q.remove(next)
		case b.passes[key] != nil: // it will ask for itself, and the end of its pass would take a slot away again
			next++
		case !b.wait(key) || b.offerSlot(key, request):
			q.remove(next)
		case request.IsSelf:
			next++
		default:
			return
		}
	}
}

// offerSlot reserves a slot for a queued service unless a brief hold is in the way, and reports whether it did.
func (b *Budget) offerSlot(key spec.Key, request RolloutRequest) bool {
	fleet := b.fleetExcept(key)
	switch hold := firstHold(briefPolicies, request, fleet); {
	case hold == nil:
		b.reserveSlot(key)
		b.opts.OnSlot(key)
		return true
	case hold.Verdict.Code == status.HeldByWave:
		b.startReadingLookups(fleet)
	}
	return false
}

// AnyWaiting reports whether a service is waiting for a slot.
func (b *Budget) AnyWaiting() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.waiting.requests) > 0
}

// anyWaiting reports whether a service is waiting whose lasting hold, which may be nil, matches.
func (b *Budget) anyWaiting(match func(*Hold) bool) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for key, request := range b.waiting.requests {
		if match(firstHold(lastingPolicies, request, b.fleetExcept(key))) {
			return true
		}
	}
	return false
}
