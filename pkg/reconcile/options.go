package reconcile

import (
	"cmp"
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
	// Waves are in order. The services that none includes are in a last one.
	Waves []Wave
	// HaltScope is [HaltAll] by default.
	HaltScope HaltScope
	// Named says that a person has named the services. They then roll out outside their
	// windows, in manual mode, and whatever [Specs.SourceError] says, and are created even if they have existed.
	Named bool
	// IsSelf recognizes the service that runs this process, which is updated last.
	// It is called for one service at a time.
	IsSelf func(*Service) bool
	// Verification matters only to a target that is a [ResourceChecker].
	Verification Verification

	Logger *zap.Logger
	// OnEvent and OnSweep are called one at a time and in order, from a goroutine of
	// their own, so a slow one delays no pass. Plan, Apply and Run return only after
	// the last call has.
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
	// Tasks is the same for specs of kind Task.
	Tasks []*spec.Service
	// EarlierWaves are services and Tasks that another process manages, and that may hold some of these.
	// They are only read, have no status, and never count towards a halt.
	EarlierWaves []*spec.Service
	// SourceError describes an error that belongs to no service, if there is one. It may
	// hide a service of the first wave, so it holds all the others.
	SourceError string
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

func (o Options) withDefaults() Options {
	o.Interval = cmp.Or(o.Interval, 30*time.Second)
	o.Rollouts.MaxConcurrent = cmp.Or(o.Rollouts.MaxConcurrent, 3)
	o.Rollouts.HaltAfterFailures = cmp.Or(o.Rollouts.HaltAfterFailures, 3)
	o.Rollouts.Timeout = cmp.Or(o.Rollouts.Timeout, 15*time.Minute)
	o.Logger = cmp.Or(o.Logger, zap.NewNop())
	if o.IsSelf == nil {
		o.IsSelf = func(*Service) bool { return false }
	}
	if o.OnEvent == nil {
		o.OnEvent = func(Event) {}
	}
	if o.OnSweep == nil {
		o.OnSweep = func(string, time.Duration) {}
	}
	return o
}
