package reconcile

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/loop"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/service"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/task"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A Reconciler manages a set of services. Plan, Apply and Run may follow each
// other but not overlap. The other methods may be called at any time.
type Reconciler struct {
	opts      Options
	waves     []Wave
	loop      *loop.Loop
	listeners listenerQueue
	isSelfMu  sync.Mutex

	// mu comes before the budget's lock, and that before the loop's.
	mu sync.Mutex
	// targets also has one, with no client, for each name that only specs know.
	targets map[string]*service.Target
	// taskTargets has one for each of those that has had a Task.
	taskTargets map[string]*task.Target
	entries     map[spec.Key]*entry
	sorted      []*entry
	links       taskLinks
	// schedulesSince is when someone last asked for schedules to be read again.
	schedulesSince time.Time
	// specs are the last that were set, and lastWaveInUse is the last wave that has one of them.
	specs         Specs
	lastWaveInUse int
	run           *run // nil unless Plan, Apply or Run is running
	stats         Stats
}

// New returns a Reconciler that manages nothing yet.
func New(opts Options) *Reconciler {
	r := &Reconciler{opts: opts.withDefaults(), waves: opts.allWaves(), targets: map[string]*service.Target{}, taskTargets: map[string]*task.Target{}, links: newTaskLinks()}
	r.listeners.logger = r.opts.Logger
	r.loop = loop.New(loop.Options{
		Targets: slices.Collect(maps.Keys(opts.Targets)), Interval: r.opts.Interval, BatchSize: BatchSize,
		BeforeSweep: r.beforeSweep, AfterSweep: r.afterSweep,
	})
	for name, ecs := range opts.Targets {
		r.targets[name] = r.newTarget(ecs)
	}
	return r
}

func (r *Reconciler) newTarget(ecs ECS) *service.Target {
	opts := service.TargetOptions{
		ECS: ecs, ClockOffset: func() time.Duration { return 0 }, Verification: r.opts.Verification,
		RolloutTimeout: r.opts.Rollouts.Timeout, IsSelf: r.isSelf, Logger: r.opts.Logger, OnEvent: r.publish,
	}
	if tagger, ok := ecs.(ServiceTagger); ok {
		opts.TagService = tagger.TagService
	}
	opts.Writer, _ = ecs.(ServiceWriter)
	if reader, ok := ecs.(ParameterReader); ok {
		opts.ReadParameters = reader.Parameters
	}
	if clock, ok := ecs.(Clock); ok {
		opts.ClockOffset = clock.ClockOffset
	}
	return service.NewTarget(opts)
}

func (r *Reconciler) isSelf(s *Service) bool {
	r.isSelfMu.Lock()
	defer r.isSelfMu.Unlock()
	return r.opts.IsSelf(s)
}

// SetSpecs replaces the services to manage. Call it after every successful
// fetch, changed or not. New and changed services are checked ahead of the rest.
func (r *Reconciler) SetSpecs(specs Specs) {
	r.mu.Lock()
	defer r.mu.Unlock()
	before := r.specs
	if r.specs = specs; r.opts.Named {
		r.specs.SourceError = ""
	}
	r.specs.Services, r.specs.Tasks, r.specs.EarlierWaves = slices.Clone(specs.Services), slices.Clone(specs.Tasks), slices.Clone(specs.EarlierWaves)
	if slices.Equal(before.Services, specs.Services) && slices.Equal(before.Tasks, specs.Tasks) &&
		slices.Equal(before.EarlierWaves, specs.EarlierWaves) && before.SourceError == r.specs.SourceError {
		return
	}

	changed, removed := r.replaceEntries()
	r.linkTasks(removed)
	r.loop.SetKeys(mapSlice(r.sorted, r.loopKeyOf))
	r.loop.EnqueueChanged(mapSlice(changed, r.loopKeyOf)...)
	if r.run != nil {
		r.run.budget.Update(mapSlice(changed, (*entry).member), removed, r.specs.SourceError)
	}
}

// replaceEntries keeps the entry of each service that stays. It returns those whose specs
// are new or changed, sorted by wave and then by key.
func (r *Reconciler) replaceEntries() (changed []*entry, removed []spec.Key) {
	before := r.entries
	r.entries, r.lastWaveInUse = make(map[spec.Key]*entry, len(before)), 0
	r.sorted = make([]*entry, 0, len(r.specs.Services)+len(r.specs.Tasks)+len(r.specs.EarlierWaves))
	for i, s := range slices.Concat(r.specs.Services, r.specs.Tasks, r.specs.EarlierWaves) {
		if r.targets[s.Key.Target] == nil {
			r.targets[s.Key.Target] = r.newTarget(nil)
		}
		e, readOnly := before[s.Key], i >= len(r.specs.Services)+len(r.specs.Tasks)
		if e == nil && s.Key.IsTask() {
			e = &entry{taskMemory: r.newTaskMemory(s.Key)}
		} else if e == nil {
			e = &entry{memory: r.targets[s.Key.Target].NewMemory(s.Key)}
		}
		if e.spec != s || e.readOnly != readOnly {
			e.specFetchedAt = r.specs.FetchedAt
			e.spec, e.wave, e.readOnly, changed = s, r.waveOf(s), readOnly, append(changed, e)
		}
		r.entries[s.Key], r.sorted, r.lastWaveInUse = e, append(r.sorted, e), max(r.lastWaveInUse, e.wave)
		delete(before, s.Key)
	}
	for key := range before {
		r.targets[key.Target].StopManaging(key)
	}
	slices.SortFunc(r.sorted, func(a, b *entry) int { return a.spec.Key.Compare(b.spec.Key) })
	slices.SortFunc(changed, func(a, b *entry) int { return cmp.Or(a.wave-b.wave, a.spec.Key.Compare(b.spec.Key)) })
	return changed, slices.Collect(maps.Keys(before))
}

// Plan checks each service once, and writes nothing. It fails only if ctx ends.
func (r *Reconciler) Plan(ctx context.Context) ([]Status, error) {
	run := r.startRun(commandPlan, ApplyOptions{})
	defer r.endRun()
	if err := r.loop.RunUntil(ctx, func([]loop.Key) bool { return true }); err != nil {
		return nil, err
	}
	r.showLastingHolds(run)
	return r.Statuses(), nil
}

// Apply makes passes until nothing can advance. If ctx ends first it returns
// the statuses so far, with the context's error.
func (r *Reconciler) Apply(ctx context.Context, opts ApplyOptions) ([]Status, error) {
	run := r.startRun(commandApply, opts)
	defer r.endRun()
	err := r.loop.RunUntil(ctx, r.applyIsDone)
	r.showLastingHolds(run)
	return r.Statuses(), err
}

// Run makes passes until ctx ends, and returns when the last has finished.
func (r *Reconciler) Run(ctx context.Context) {
	r.startRun(commandRun, ApplyOptions{})
	defer r.endRun()
	r.loop.Run(ctx)
}

// Wake has Run check every service now, and read its lookups, its schedules and the tags of its live revision again.
func (r *Reconciler) Wake() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, target := range r.targets {
		target.ExpireTags()
		target.ExpireParameters()
	}
	r.schedulesSince = time.Now()
	r.loop.SweepNow()
}

// Statuses returns the status of each service that has been checked, sorted by key.
func (r *Reconciler) Statuses() []Status { return r.statuses(false) }

// TaskStatuses is [Reconciler.Statuses] for Tasks. Plan and Apply return only those of services.
func (r *Reconciler) TaskStatuses() []Status { return r.statuses(true) }

func (r *Reconciler) statuses(ofTasks bool) []Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	size := len(r.specs.Services)
	if ofTasks {
		size = len(r.specs.Tasks)
	}
	statuses := make([]Status, 0, size)
	for _, e := range r.sorted {
		if e.checked() && e.spec.Key.IsTask() == ofTasks {
			statuses = append(statuses, r.status(e))
		}
	}
	return statuses
}

// Stats returns the totals so far.
func (r *Reconciler) Stats() Stats {
	r.mu.Lock()
	defer r.mu.Unlock()
	stats := r.stats
	stats.Services, stats.Tasks, stats.Heartbeat = len(r.specs.Services), len(r.specs.Tasks), r.loop.Heartbeat()
	for _, e := range r.sorted {
		if e.checked() && e.spec.Key.IsTask() {
			stats.CheckedTasks++
		} else if e.checked() {
			stats.Checked++
		}
	}
	return stats
}

func (r *Reconciler) beforeSweep(target string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.targets[target].StartSweep()
	if tasks := r.taskTargets[target]; tasks != nil {
		tasks.StartSweep()
	}
}

func (r *Reconciler) afterSweep(target string, took time.Duration) {
	r.findSharedFamilies(target)
	r.listeners.add(func() { r.opts.OnSweep(target, took) })
}

func mapSlice[From, To any](from []From, f func(From) To) []To {
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = f(v)
	}
	return to
}
