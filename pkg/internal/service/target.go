package service

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/lookup"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/verify"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// ECS is the calls that a pass makes. Package reconcile documents them.
type ECS interface {
	revision.ECS
	Services(ctx context.Context, cluster string, names []string) (map[string]*ecsapi.Service, error)
	History(ctx context.Context, service *ecsapi.Service) ([]ecsapi.Record, error)
	ReserveUpdate(ctx context.Context) error
	Update(ctx context.Context, service *ecsapi.Service, revision string) (*ecsapi.Service, error)
}

// A Writer makes the calls for settings and for creation. Package reconcile documents them.
type Writer interface {
	UpdateSettings(ctx context.Context, service *ecsapi.Service, revision string, settings taskdef.Settings, force bool) (*ecsapi.Service, error)
	Create(ctx context.Context, cluster, name, revision string, settings taskdef.Settings) (*ecsapi.Service, error)
}

// TargetOptions are what the passes of one account and region share.
type TargetOptions struct {
	// ECS is nil for a target that a spec names and the configuration does not.
	ECS ECS
	// TagService is nil if the client cannot tag services.
	TagService func(ctx context.Context, service *ecsapi.Service, tags map[string]string) error
	// Writer is nil if the client can neither change settings nor create a service.
	Writer Writer
	// ReadParameters is nil if the client cannot read SSM parameters.
	ReadParameters lookup.ReadFunc
	// Verification says which references to check, if ECS is also a [verify.Client].
	Verification verify.Extent
	// ClockOffset returns how far ECS's clock is ahead of ours.
	ClockOffset func() time.Duration
	// RolloutTimeout is when a rolling deployment that is short of tasks has stalled.
	RolloutTimeout time.Duration
	// IsSelf recognizes the service that runs this process.
	IsSelf func(*ecsapi.Service) bool
	Logger *zap.Logger
	// OnEvent is told of what a pass does, as it happens. It must not block.
	OnEvent func(status.Event)
}

// A Target is one account and region. It is safe for concurrent use.
type Target struct {
	TargetOptions
	revisions                                           *revision.Client
	parameters                                          *lookup.Cache
	warnNoHistory, warnNoServiceTags, warnNoSettingsTag sync.Once
	// checker is nil if the client cannot check references. warnedOfUnchecked has a key for each kind.
	checker            *verify.Checker
	warnedOfUnchecked  sync.Map
	warnNoStoppedTasks sync.Once
}

// NewTarget returns a Target.
func NewTarget(opts TargetOptions) *Target {
	t := &Target{TargetOptions: opts, parameters: lookup.NewCache(opts.ReadParameters)}
	t.revisions = revision.NewClient(opts.ECS, t.now)
	if client, ok := opts.ECS.(verify.Client); ok {
		t.checker = verify.NewChecker(client)
	}
	return t
}

// now returns the time by ECS's clock. It is the one to compare with any time that ECS gives (S11).
func (t *Target) now() time.Time { return t.byECSClock(time.Now()) }

func (t *Target) byECSClock(ours time.Time) time.Time { return ours.Add(t.ClockOffset()).Round(0) }

// ExpireTags has the tags of live revisions read again, where they matter.
func (t *Target) ExpireTags() { t.revisions.ExpireTags() }

// ExpireParameters has every lookup read again.
func (t *Target) ExpireParameters() { t.parameters.Expire() }

// StopManaging is for a service whose spec has been removed.
func (t *Target) StopManaging(key spec.Key) { t.revisions.Forget(key) }

// StartSweep forgets the reads that the passes of the last sweep shared.
func (t *Target) StartSweep() {
	t.revisions.ForgetReads()
	t.parameters.Prune()
	if t.checker != nil {
		t.checker.Prune()
	}
}

// A Batch is one DescribeServices call, with which several passes begin.
type Batch struct {
	startedAt time.Time
	names     []string
	services  map[string]*ecsapi.Service
	err       error
}

// Describe makes the first reads for the passes of services in one cluster.
func (t *Target) Describe(ctx context.Context, jobs []Job) *Batch {
	b := &Batch{startedAt: time.Now()}
	var specs []*spec.Service
	var lookupsSince time.Time
	for _, job := range jobs {
		if t.ECS != nil && (!job.Spec.Invalid() || job.readsInvalidSpec()) {
			b.names, specs = append(b.names, job.Spec.Key.Name), append(specs, job.Spec)
		}
		if job.LookupsSince.After(lookupsSince) {
			lookupsSince = job.LookupsSince
		}
	}
	if len(b.names) > 0 {
		b.err = status.RecoverPanic(t.Logger, func() (err error) {
			t.parameters.Refresh(ctx, specs, lookupsSince) // first, so that a slow SSM does not age the descriptions
			b.services, err = t.ECS.Services(ctx, jobs[0].Spec.Key.Cluster, b.names)
			return err
		})
	}
	return b
}

// Answered reports whether the call was made and succeeded.
func (b *Batch) Answered() bool { return len(b.names) > 0 && b.err == nil }
