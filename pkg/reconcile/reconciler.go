package reconcile

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A Reconciler manages a set of services. Plan, Apply and Run may follow each
// other but not overlap. The other methods may be called at any time.
type Reconciler struct {
	opts     Options
	kick     chan struct{} // has the loop turn
	notifyMu sync.Mutex

	// session does not change while passes run.
	session session

	mu sync.Mutex
	// targets also has one, with no client, for each name that only specs know.
	targets   map[string]*target
	entries   map[spec.Key]*entry
	sorted    []*entry
	commit    string
	fetchedAt time.Time
	nextDue   time.Time // no entry is due earlier
	admission admission
	stats     Stats
}

// A session is one call of Plan, Apply or Run.
type session struct {
	planning, daemon bool
	ApplyOptions
	began time.Time
}

// An entry is one managed service. The Reconciler's lock guards it, all but its
// memory, which belongs to the pass that is running.
type entry struct {
	spec   *spec.Service
	target *target
	memory *memory
	status Status // without a State until its first pass

	running, removed bool
	lane             lane // where it is queued, or will be when its pass ends
	sweep            *sweep
	due              time.Time // of a look ahead of the next sweep
	failures         int       // passes in a row that ended in an error
	lastAction       time.Time
	// following says that all that is left is to see how its rollout ends.
	following bool

	retry, self bool
	family      string
	sharedWith  string // another service that registers in that family
	standing
}

// New returns a Reconciler that manages nothing yet.
func New(opts Options) *Reconciler {
	r := &Reconciler{
		opts: opts.withDefaults(), kick: make(chan struct{}, 1),
		targets: map[string]*target{}, entries: map[spec.Key]*entry{}, admission: newAdmission(),
	}
	for name, ecs := range opts.Targets {
		r.targets[name] = newTarget(name, ecs)
	}
	return r
}

// SetSpecs replaces the services to manage. Call it after every successful
// fetch, changed or not. New and changed services are checked ahead of the rest.
func (r *Reconciler) SetSpecs(specs Specs) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.commit, r.fetchedAt = specs.Commit, specs.FetchedAt
	if slices.EqualFunc(r.sorted, specs.Services, func(e *entry, s *spec.Service) bool { return e.spec == s }) {
		return
	}

	before := r.entries
	r.entries, r.sorted = make(map[spec.Key]*entry, len(specs.Services)), make([]*entry, 0, len(specs.Services))
	var changed []*entry
	for _, s := range slices.SortedFunc(slices.Values(specs.Services), func(a, b *spec.Service) int { return a.Key.Compare(b.Key) }) {
		e := before[s.Key]
		delete(before, s.Key)
		if e == nil {
			e = &entry{target: r.target(s.Key.Target), memory: newMemory()}
		}
		if e.spec != s {
			e.spec, e.failures = s, 0
			e.setUnread(true)
			changed = append(changed, e)
		}
		r.entries[s.Key], r.sorted = e, append(r.sorted, e)
	}
	for _, e := range before {
		e.removed = true
		r.admission.remove(e)
		r.leaveSweep(e)
	}
	// The latest commit goes first, or a fix would queue behind the change that it fixes.
	for _, e := range slices.Backward(changed) {
		e.target.pushChanged(e)
	}
	r.admitWaiters()
	r.turn()
}

func (r *Reconciler) target(name string) *target {
	if r.targets[name] == nil {
		r.targets[name] = newTarget(name, nil)
	}
	return r.targets[name]
}

// Plan checks each service once, and writes nothing. It fails only if ctx ends.
func (r *Reconciler) Plan(ctx context.Context) ([]Status, error) {
	if err := r.loop(ctx, session{planning: true}); err != nil {
		return nil, err
	}
	return r.Statuses(), nil
}

// Apply makes passes until nothing can advance. If ctx ends first it returns
// the statuses so far, with the context's error.
func (r *Reconciler) Apply(ctx context.Context, opts ApplyOptions) ([]Status, error) {
	err := r.loop(ctx, session{ApplyOptions: opts})
	return r.Statuses(), err
}

// Run makes passes until ctx ends, and returns when the last has finished.
func (r *Reconciler) Run(ctx context.Context) {
	_ = r.loop(ctx, session{daemon: true}) // always ctx's error
}

// Wake has Run check every service now.
func (r *Reconciler) Wake() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, t := range r.targets {
		t.nextSweep = time.Time{}
	}
	for _, e := range r.sorted {
		e.failures = 0
	}
	r.turn()
}

// Statuses returns the status of each service that has been checked, sorted by key.
func (r *Reconciler) Statuses() []Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	statuses := make([]Status, 0, len(r.sorted))
	for _, e := range r.sorted {
		s := e.status
		if e.sharedWith != "" {
			s.Warnings = append(slices.Clip(s.Warnings), sharedFamilyWarning(e))
		}
		if s.State != "" {
			statuses = append(statuses, s)
		}
	}
	return statuses
}

// Stats returns the totals so far.
func (r *Reconciler) Stats() Stats {
	r.mu.Lock()
	defer r.mu.Unlock()
	stats := r.stats
	stats.Services = len(r.sorted)
	for _, e := range r.sorted {
		if e.status.State != "" {
			stats.Checked++
		}
	}
	return stats
}

func (r *Reconciler) turn() {
	select {
	case r.kick <- struct{}{}:
	default:
	}
}

func (r *Reconciler) notify(call func(*Options)) {
	r.notifyMu.Lock()
	defer r.notifyMu.Unlock()
	call(&r.opts)
}
