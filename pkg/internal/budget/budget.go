// Package budget answers one question: may this rollout start, and if not, why
// and until when? These are safety rules S9 and S14.
//
// The answer comes from a list of pure policies. The rest of the package keeps the
// counts that they go by, and wakes a service when its hold has ended.
package budget

import (
	"errors"
	"sync"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// ErrSpecChanged ends a pass whose spec has been replaced or removed.
var ErrSpecChanged = errors.New("the spec changed during the pass")

// Options configure a Budget. The functions must not call it.
type Options struct {
	Limits
	// Waves are in order. There is at least one.
	Waves []Wave
	// OnSlot is told that a service that was held now has a slot.
	OnSlot func(spec.Key)
	// OnPassesDue is told of other services that need a pass, sorted: those that were held
	// until all had been read, and those that are to read their lookups again.
	OnPassesDue func([]spec.Key)
	// OnUnreadable is told of services that the others no longer wait for, though they were never compared.
	OnUnreadable func(names []string)
}

// A Budget is the state of one plan, apply or run. It is safe for concurrent use.
type Budget struct {
	opts Options

	mu          sync.Mutex
	members     map[spec.Key]*member
	sourceError string
	waves       []*wave
	targets     map[string]*target
	passes      map[spec.Key]*Pass // that are running
	slots       map[spec.Key]slot
	// failed has the services that count towards a halt, with the paths that it holds.
	failed     changeIndex
	waiting    waitList
	uncompared uncomparedServices

	// timer fires at recheckAt, the earliest time at which a hold ends by itself.
	timer     *time.Timer
	recheckAt time.Time
}

type set map[spec.Key]bool

// A Member is one of a budget's services.
type Member struct {
	Spec *spec.Service
	// Wave is an index into [Options.Waves].
	Wave int
	// ReadOnly says that another process manages it. It only holds later waves.
	ReadOnly bool
}

type member struct {
	Member
	// askedFor is the spec, with its lookups, that it is asking to roll out, or nil.
	// readyAt is since when no lasting hold has been in the way of that.
	askedFor *spec.Service
	readyAt  time.Time
}

// New returns a Budget of no services. Call [Budget.Stop] when done with it.
func New(opts Options) *Budget {
	b := &Budget{
		opts: opts, members: map[spec.Key]*member{}, targets: map[string]*target{},
		passes: map[spec.Key]*Pass{}, slots: map[spec.Key]slot{}, failed: newChangeIndex(),
		waiting:    waitList{requests: map[spec.Key]RolloutRequest{}, paths: newChangeIndex(), aside: map[spec.Key]int{}},
		uncompared: uncomparedServices{until: map[spec.Key]time.Time{}},
	}
	for _, settings := range opts.Waves {
		b.waves = append(b.waves, newWave(settings))
	}
	return b
}

// Update takes in new and changed specs, which count as unread until each has had a pass, and
// forgets the services that are gone. sourceError is one that belongs to no service, or "".
func (b *Budget) Update(changed []Member, removed []spec.Key, sourceError string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sourceError = sourceError
	b.waiting.mayBeFree(AnyPath)
	for _, m := range changed {
		b.add(m)
	}
	for _, key := range removed {
		b.leaveWave(key)
		b.stopManaging(key)
		delete(b.members, key)
	}
	b.release()
}

func (b *Budget) add(m Member) {
	key := m.Spec.Key
	var managedBefore *spec.Service
	if before := b.members[key]; before != nil {
		if b.leaveWave(key); !before.ReadOnly {
			managedBefore = before.Spec
		}
	}
	b.members[key] = &member{Member: m}
	w := b.waves[m.Wave]
	if w.unread[key] = true; len(m.Spec.Lookups) > 0 {
		w.lookups.services[key] = true
	}
	if m.ReadOnly {
		b.stopManaging(key)
		return
	}
	if s, hasSlot := b.slots[key]; hasSlot {
		b.setSlot(key, s) // its wave may have changed
	}
	b.uncompared.update(managedBefore, m.Spec, time.Now().Add(b.opts.Timeout))
	b.target(key.Target).unread[key] = true
}

func (b *Budget) leaveWave(key spec.Key) {
	w := b.waves[b.members[key].Wave]
	w.setProgress(key, Progress{})
	w.lookups.done(key)
	delete(w.lookups.services, key)
	delete(w.withSlot, key)
}

func (b *Budget) stopManaging(key spec.Key) {
	t := b.target(key.Target)
	delete(t.unread, key)
	delete(t.held, key)
	delete(b.slots, key)
	delete(b.uncompared.until, key)
	b.failed.put(key, nil)
	b.waiting.remove(key)
}

// LastingHold returns the hold that a halt, a wave or a window would put on a request, or nil. It is
// for the end of a plan or an apply, since the other holds come and go too quickly to be worth showing.
func (b *Budget) LastingHold(key spec.Key, r RolloutRequest) *Hold {
	b.mu.Lock()
	defer b.mu.Unlock()
	return firstHold(lastingPolicies, r, b.fleetExcept(key))
}

// fleetExcept returns the state of every service but one.
func (b *Budget) fleetExcept(key spec.Key) fleetState {
	m := b.members[key]
	fleet := fleetState{
		Limits: b.opts.Limits, now: time.Now(), readyAt: m.readyAt, wave: b.waves[m.Wave].Wave, earlier: b.waves[:m.Wave],
		sourceError: b.sourceError, failed: b.failed, uncompared: b.uncompared.except(key),
		rollingOut: countExcept(b.slots, key), rollingOutInWave: countExcept(b.waves[m.Wave].withSlot, key),
	}
	queued := countExcept(b.waiting.requests, key) - countExcept(b.waiting.aside, key)
	fleet.unfinished = fleet.rollingOut > 0 || queued > 0 || b.unreadExcept(key) > 0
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
		b.waiting.mayBeFree(AnyPath)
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
