// Package budget answers one question: may this rollout start, and if not, why
// and until when? This is safety rule S9.
//
// The answer comes from a list of pure policies. The rest of the package keeps the
// counts that they go by, and wakes a service when its hold has ended.
package budget

import (
	"errors"
	"sync"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// ErrSpecChanged ends a pass whose spec has been replaced or removed.
var ErrSpecChanged = errors.New("the spec changed during the pass")

// Options configure a Budget. The functions must not call it.
type Options struct {
	Limits
	// OnSlot is told that a service that was held now has a slot.
	OnSlot func(spec.Key)
	// OnWritesAllowed is told of services that were held until all had been read, sorted.
	OnWritesAllowed func([]spec.Key)
	// OnUnreadable is told of services that the others no longer wait for, though they were never compared.
	OnUnreadable func(names []string)
}

// A Budget is the state of one plan, apply or run. It is safe for concurrent use.
type Budget struct {
	opts Options

	mu         sync.Mutex
	specs      map[spec.Key]*spec.Service
	targets    map[string]*target
	passes     map[spec.Key]*Pass // that are running
	slots      map[spec.Key]slot
	failed     set
	waiting    waitList
	uncompared uncomparedServices

	// timer fires at recheckAt, the earliest time at which a hold ends by itself.
	timer     *time.Timer
	recheckAt time.Time
}

type set map[spec.Key]bool

// New returns a Budget of no services. Call [Budget.Stop] when done with it.
func New(opts Options) *Budget {
	return &Budget{
		opts: opts, specs: map[spec.Key]*spec.Service{}, targets: map[string]*target{},
		passes: map[spec.Key]*Pass{}, slots: map[spec.Key]slot{}, failed: set{}, waiting: newWaitList(),
		uncompared: uncomparedServices{until: map[spec.Key]time.Time{}},
	}
}

// Update takes in new and changed specs, which count as unread until each has had a
// pass, and forgets the services that are no longer managed.
func (b *Budget) Update(changed []*spec.Service, removed []spec.Key) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, s := range changed {
		b.uncompared.update(b.specs[s.Key], s, time.Now().Add(b.opts.Timeout))
		b.specs[s.Key] = s
		b.target(s.Key.Target).unread[s.Key] = true
	}
	for _, key := range removed {
		t := b.target(key.Target)
		delete(t.unread, key)
		delete(t.held, key)
		delete(b.specs, key)
		delete(b.slots, key)
		delete(b.failed, key)
		delete(b.uncompared.until, key)
		b.waiting.remove(key)
		if p := b.passes[key]; p != nil {
			p.removed = true
		}
	}
	b.release()
}

// Halted returns the hold that a halt would put on a request, or nil. It is for the
// end of a plan or an apply, since the other holds come and go too quickly to be worth showing.
func (b *Budget) Halted(key spec.Key, r RolloutRequest) *Hold {
	b.mu.Lock()
	defer b.mu.Unlock()
	return haltAfterFailures(r, b.fleetExcept(key))
}

// AnyWaiting reports whether a service is waiting for a slot.
func (b *Budget) AnyWaiting() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.waiting.requests) > 0
}

// fleetExcept returns the state of every service but one.
func (b *Budget) fleetExcept(key spec.Key) fleetState {
	fleet := fleetState{Limits: b.opts.Limits, rollingOut: countExcept(b.slots, key)}
	fleet.unfinished = fleet.rollingOut > 0 || countExcept(b.waiting.requests, key) > 0 || b.unreadExcept(key) > 0
	fleet.uncompared = b.uncompared.except(key)
	if b.opts.haltedBy(len(b.failed)) {
		for other := range b.failed {
			if other != key {
				fleet.failed = append(fleet.failed, status.ServiceName(other))
			}
		}
	}
	return fleet
}

func countExcept[V any](m map[spec.Key]V, key spec.Key) int {
	if _, ok := m[key]; ok {
		return len(m) - 1
	}
	return len(m)
}

// release ends the holds that can end. Every change of state is followed by it.
func (b *Budget) release() {
	b.stopWaitingForUnreadable()
	b.handOutSlots()
	b.allowWrites()
}

// recheck has release run again at the time when a hold ends by itself, unless that is zero.
func (b *Budget) recheck(at time.Time) {
	if at.IsZero() || !b.recheckAt.IsZero() && !at.Before(b.recheckAt) {
		return
	}
	b.stopTimer()
	b.recheckAt = at
	b.timer = time.AfterFunc(time.Until(at), func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.recheckAt = time.Time{}
		b.release()
	})
}

// Stop cancels the wait for holds that end by themselves.
func (b *Budget) Stop() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stopTimer()
}

func (b *Budget) stopTimer() {
	if b.timer != nil {
		b.timer.Stop()
	}
}
