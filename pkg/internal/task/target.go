package task

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/lookup"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/verify"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// servicesPerCall is how many services ECS describes at once.
const servicesPerCall = 10

// ECS is the calls that a pass makes. Package reconcile documents them.
type ECS interface {
	revision.ECS
	Services(ctx context.Context, cluster string, names []string) (map[string]*ecsapi.Service, error)
}

// TargetOptions are what the passes of one account and region share.
type TargetOptions struct {
	// ECS is nil for a target that a spec names and the configuration does not.
	// It reads and updates schedules if it is also a [ScheduleClient].
	ECS        ECS
	Parameters *lookup.Cache
	// Checker is nil if the client cannot check references.
	Checker      *verify.Checker
	Verification verify.Extent
	// ClockOffset returns how far ECS's clock is ahead of ours.
	ClockOffset func() time.Duration
	Logger      *zap.Logger
	// OnEvent is told of what a pass does, as it happens. It must not block.
	OnEvent func(status.Event)
}

// A Target is one account and region. It is safe for concurrent use.
type Target struct {
	TargetOptions
	revisions *revision.Client
}

// NewTarget returns a Target.
func NewTarget(opts TargetOptions) *Target {
	t := &Target{TargetOptions: opts}
	t.revisions = revision.NewClient(opts.ECS, t.now)
	return t
}

// now returns the time by ECS's clock (S11).
func (t *Target) now() time.Time { return time.Now().Add(t.ClockOffset()).Round(0) }

// StartSweep forgets the reads that the passes of the last sweep shared.
func (t *Target) StartSweep() { t.revisions.ForgetReads() }

// A Batch is the reads with which the passes of Tasks in one cluster begin.
type Batch struct {
	startedAt time.Time
	// services has nil for one that does not exist.
	services map[string]*ecsapi.Service
	err      error
}

// Describe reads the lookups of some jobs, and the services that they follow and have no description of.
func (t *Target) Describe(ctx context.Context, jobs []Job) *Batch {
	b := &Batch{startedAt: time.Now()}
	if t.ECS == nil || len(jobs) == 0 {
		return b
	}
	var specs []*spec.Service
	var names []string
	var lookupsSince time.Time
	for _, job := range jobs {
		specs = append(specs, job.Spec)
		for _, name := range followedServices(job.Spec) {
			if job.Described[name] == nil || job.Memory.sawStaleRead {
				names = append(names, name)
			}
		}
		if job.LookupsSince.After(lookupsSince) {
			lookupsSince = job.LookupsSince
		}
	}
	b.err = status.RecoverPanic(t.Logger, func() (err error) {
		t.Parameters.Refresh(ctx, specs, lookupsSince)
		b.services, err = t.describeServices(ctx, jobs[0].Spec.Key.Cluster, names)
		return err
	})
	return b
}

// describeServices returns an entry for each name, even if it fails.
func (t *Target) describeServices(ctx context.Context, cluster string, names []string) (all map[string]*ecsapi.Service, err error) {
	all = map[string]*ecsapi.Service{}
	slices.Sort(names)
	for batch := range slices.Chunk(slices.Compact(names), servicesPerCall) {
		var found map[string]*ecsapi.Service
		if err == nil {
			found, err = t.ECS.Services(ctx, cluster, batch)
		}
		for _, name := range batch {
			all[name] = found[name]
		}
	}
	return all, err
}

// followedServices returns the names of the services that a Task takes images from.
func followedServices(s *spec.Service) []string {
	if s.Task == nil {
		return nil
	}
	var names []string
	for _, from := range s.Task.ImagesFrom {
		if !slices.Contains(names, from.Service.Name) {
			names = append(names, from.Service.Name)
		}
	}
	return names
}
