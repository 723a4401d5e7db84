// Package loop decides when each key is reconciled: in periodic sweeps, ahead of
// them after a change, and again after a poll or a backoff. It knows keys and the
// [Controller] interface, and nothing of ECS.
//
// A key never has two passes at once. One that is queued during its pass runs again
// afterwards.
package loop

import (
	"context"
	"slices"
	"sync"
	"time"
)

// maxSleep is the longest time between two heartbeats.
const maxSleep = time.Minute

// Options configure a Loop.
type Options struct {
	// Targets are swept from the start of a run, even before they have keys.
	Targets []string
	// Interval is the time between the starts of two sweeps of a target.
	Interval time.Duration
	// BatchSize is the most keys in one call of [Controller.Prepare].
	BatchSize int
	// BeforeSweep and AfterSweep are called by Run, and may call the Loop.
	BeforeSweep func(target string)
	AfterSweep  func(target string, took time.Duration)
}

// A Loop is safe for concurrent use, but runs must not overlap.
type Loop struct {
	opts Options
	wake chan struct{}

	mu      sync.Mutex
	targets map[string]*target
	items   map[Key]*item
	ordered []*item // as SetKeys gave them

	startedAt, heartbeat time.Time
	nextDue              time.Time // no item is due earlier
	// calls are for Run to make once it has released the lock.
	calls []func()
}

// An item is the loop's record of one key.
type item struct {
	key    Key
	target *target

	running bool
	// removed says that the key is gone. The item stays until its pass ends, in
	// case the key comes back meanwhile.
	removed  bool
	priority priority // the queue that it is in, or will join when its pass ends
	sweep    *sweep   // that is waiting for it

	due       time.Time // of a poll or retry
	dueIn     priority  // and the queue for it
	backoffs  int
	lastActed time.Time
}

// New returns a Loop with no keys.
func New(opts Options) *Loop {
	l := &Loop{opts: opts, wake: make(chan struct{}, 1), targets: map[string]*target{}, items: map[Key]*item{}}
	for _, name := range opts.Targets {
		l.target(name)
	}
	return l
}

func (l *Loop) target(name string) *target {
	if l.targets[name] == nil {
		l.targets[name] = &target{name: name}
	}
	return l.targets[name]
}

// SetKeys replaces the keys. Sweeps take them in this order, so those of one group
// should be together. A new key has its first pass in the next sweep, unless it is enqueued.
func (l *Loop) SetKeys(keys []Key) {
	defer l.update()()
	before := l.ordered
	for _, it := range before {
		it.removed = true
	}
	l.ordered = make([]*item, len(keys))
	for i, key := range keys {
		if l.items[key] == nil {
			l.items[key] = &item{key: key, target: l.target(key.Target)}
		}
		l.ordered[i] = l.items[key]
		l.ordered[i].removed = false
	}
	for _, it := range before {
		if it.removed {
			l.leaveSweep(it)
			l.forgetIfRemoved(it)
		}
	}
}

func (l *Loop) forgetIfRemoved(it *item) {
	if it.removed && !it.running {
		delete(l.items, it.key)
	}
}

// EnqueueChanged has keys run in this order, ahead of sweeps and with no backoff.
// They also go ahead of earlier changes, or a fix would queue behind the change
// that it fixes.
func (l *Loop) EnqueueChanged(keys ...Key) {
	defer l.update()()
	for _, key := range slices.Backward(keys) {
		if it := l.items[key]; it != nil {
			it.backoffs = 0
			it.enqueueChanged()
		}
	}
}

// EnqueueUrgent has a key run as soon as a poll would.
func (l *Loop) EnqueueUrgent(key Key) {
	defer l.update()()
	if it := l.items[key]; it != nil {
		it.enqueue(urgent)
	}
}

// SweepNow starts the next sweep of every target early, and ends every backoff.
func (l *Loop) SweepNow() {
	defer l.update()()
	for _, t := range l.targets {
		t.nextSweep = time.Time{}
	}
	for _, it := range l.ordered {
		it.backoffs = 0
	}
}

// Heartbeat returns when Run last looked for work. It does so at least once a
// minute, however slow the passes are.
func (l *Loop) Heartbeat() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.heartbeat
}

// update takes the lock. The function that it returns releases it, and wakes Run.
func (l *Loop) update() (done func()) {
	l.mu.Lock()
	return func() {
		l.mu.Unlock()
		select {
		case l.wake <- struct{}{}:
		default:
		}
	}
}

// Run sweeps every interval until ctx ends, and returns when the last pass has finished.
func (l *Loop) Run(ctx context.Context) {
	_ = l.run(ctx, nil) // always ctx's error
}

// RunUntil sweeps once, and goes on with polls and retries. Whenever no pass is
// running or queued it calls done with the keys that have one to come, and stops
// if that returns true. It fails only if ctx ends first.
func (l *Loop) RunUntil(ctx context.Context, done func(requeued []Key) bool) error {
	return l.run(ctx, done)
}
