package reconcile

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// Options configure a Reconciler. A zero field takes its default.
type Options struct {
	// Targets has a client for each target that specs may name.
	Targets map[string]ECS
	// Mode, if it is [spec.Observe], overrides every spec's.
	Mode spec.Mode
	// Interval is how often Run checks every service. The default is 30 seconds.
	Interval time.Duration
	Rollouts Rollouts
	// IsSelf recognizes the service that runs this process, which is updated last.
	IsSelf func(*Service) bool

	Logger *zap.Logger
	// OnEvent and OnSweep are called one at a time. They must be quick, and
	// must not call the Reconciler.
	OnEvent func(Event)
	OnSweep func(target string, took time.Duration)
}

// Rollouts limits the harm that a bad commit can do.
type Rollouts struct {
	// MaxConcurrent is how many of our rollouts may run at once. The default is 3.
	MaxConcurrent int
	// HaltAfterFailures is how many failed services stop new rollouts. The default is 3.
	HaltAfterFailures int
	// Timeout is when a rollout that is short of tasks has stalled. The default is 15 minutes.
	Timeout time.Duration
}

// Specs are the services to manage, as one fetch of the source found them.
type Specs struct {
	// Services has each key once. One that has not changed should be the same pointer.
	Services []*spec.Service
	// Commit goes into logs and into the tags of the revisions that we register.
	Commit string
	// FetchedAt is when the fetch began.
	FetchedAt time.Time
}

// ApplyOptions adjust [Reconciler.Apply].
type ApplyOptions struct {
	// Retry gives each failed or contested service one more try, with a new revision.
	Retry bool
	// NoWait returns once every update is sent, without following the last ones.
	NoWait bool
}

// A Reconciler manages a set of services. Plan, Apply and Run may follow each
// other but not overlap. The other methods may be called at any time.
type Reconciler struct{}

// New returns a Reconciler that manages nothing yet.
func New(opts Options) *Reconciler { return &Reconciler{} }

// SetSpecs replaces the services to manage. Call it after every successful
// fetch, changed or not. New and changed services are checked ahead of the rest.
func (r *Reconciler) SetSpecs(specs Specs) {}

// Plan checks each service once, and writes nothing. It fails only if ctx ends.
func (r *Reconciler) Plan(ctx context.Context) ([]Status, error) { return nil, nil }

// Apply makes passes until nothing can advance. If ctx ends first it returns
// the statuses so far, with the context's error.
func (r *Reconciler) Apply(ctx context.Context, opts ApplyOptions) ([]Status, error) { return nil, nil }

// Run makes passes until ctx ends, and returns when the last has finished.
func (r *Reconciler) Run(ctx context.Context) {}

// Wake has Run check every service now.
func (r *Reconciler) Wake() {}

// Statuses returns the status of each service that has been checked, sorted by key.
func (r *Reconciler) Statuses() []Status { return nil }

// Stats returns the totals so far.
func (r *Reconciler) Stats() Stats { return Stats{} }
