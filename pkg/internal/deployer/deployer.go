// Package deployer does what CI and on-call ask of one service: history, deploy, wait
// and rollback. It needs no spec, and reads ECS as the daemon does, through packages
// history and revision.
package deployer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/verify"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

var errNoService = errors.New("ECS has no service")

// ECS is the calls that a Deployer makes. Package reconcile documents them.
type ECS interface {
	revision.ECS
	Services(ctx context.Context, cluster string, names []string) (map[string]*ecsapi.Service, error)
	History(ctx context.Context, service *ecsapi.Service) ([]ecsapi.Record, error)
	ReserveUpdate(ctx context.Context) error
	Update(ctx context.Context, service *ecsapi.Service, revision string) (*ecsapi.Service, error)
}

// Options say which service a Deployer is for, and how to reach it.
type Options struct {
	Key spec.Key
	// Spec is nil if the service has none. It only says what a deploy must leave to git.
	Spec *spec.Service
	ECS  ECS
	// TagService is nil if the client cannot tag services.
	TagService func(ctx context.Context, service *ecsapi.Service, tags map[string]string) error
	// Checker is nil if references are not to be checked.
	Checker *verify.Checker
	// ClockOffset returns how far ECS's clock is ahead of ours.
	ClockOffset func() time.Duration
	// RolloutTimeout is when a rolling deployment that is short of tasks has stalled.
	RolloutTimeout time.Duration
	// OnProgress is told what happens, and OnWarning what the user should look into.
	OnProgress, OnWarning func(text string)
}

// A Deployer runs one command. It is not safe for concurrent use.
type Deployer struct {
	Options
	revisions *revision.Store
	tracker   history.Tracker

	// service and deployments are as of the last read.
	service     history.LiveService
	deployments history.History
	// records are ECS's history, and noHistory says why there are none.
	records   []ecsapi.Record
	noHistory error

	// first is the deployment that was PRIMARY when the command began, and newestAtStart
	// the newest. They differ after a rollback by ECS.
	first, newestAtStart history.Deployment
	// sent says that an update of ours has taken effect, or may have, and that we have not taken it back.
	// following says that the command is only waiting for a result.
	sent, following bool
	// unconfirmed is the revision of an update whose result is not known.
	unconfirmed string
	knownCause  knownCause
	// progress is the last that was reported, at progressAt.
	progress   string
	progressAt time.Time
}

// New returns a Deployer that has read nothing yet.
func New(opts Options) *Deployer {
	d := &Deployer{Options: opts, tracker: history.Tracker{Timeout: opts.RolloutTimeout}}
	d.revisions = revision.NewStore(revision.NewClient(opts.ECS, d.now), opts.Key)
	return d
}

// now returns the time by ECS's clock (S11).
func (d *Deployer) now() time.Time { return time.Now().Add(d.ClockOffset()).Round(0) }

// read describes the service, and reads its history unless that can have nothing new.
func (d *Deployer) read(ctx context.Context) error {
	if err := d.describe(ctx); err != nil {
		return err
	}
	d.tracker.ExpireRecords(time.Now())
	if d.tracker.HasCurrentRecords(d.service, time.Time{}) && !d.isStale() {
		return nil
	}
	records, err := d.ECS.History(ctx, d.service.Service)
	if err != nil && !errors.Is(err, ecsapi.ErrNoHistory) {
		return err
	}
	d.records, d.noHistory = records, err
	d.tracker.SetRecords(records, err, d.service, time.Now())
	d.deployments = d.tracker.History(d.service, time.Time{})
	return nil
}

func (d *Deployer) describe(ctx context.Context) error {
	services, err := d.ECS.Services(ctx, d.Key.Cluster, []string{d.Key.Name})
	if err != nil {
		return err
	}
	service, ok := history.AsLive(services[d.Key.Name])
	if !ok {
		return fmt.Errorf("%w %s/%s with a deployment; check the name, the region and the account", errNoService, d.Key.Cluster, d.Key.Name)
	}
	d.observe(service)
	return nil
}

func (d *Deployer) observe(service history.LiveService) {
	d.tracker.Observe(service, d.now())
	d.service, d.deployments = d.tracker.WithProgress(service), d.tracker.History(service, time.Time{})
}

// isStale reports whether the description or ECS's history is known to be out of date (S4).
func (d *Deployer) isStale() bool {
	now := d.now()
	return d.deployments.Contradicts(d.service, now, d.RolloutTimeout) || d.deployments.Lags(now, d.RolloutTimeout)
}

// revision reads a revision once. It returns nil if ECS no longer has it.
func (d *Deployer) revision(ctx context.Context, arn string) (*revision.Revision, error) {
	if _, cached := d.revisions.Cached(arn); !cached {
		if err := d.revisions.Read(ctx, arn, true); err != nil {
			return nil, err
		}
	}
	return d.revisions.Get(arn), nil
}

// liveRevision returns that of the PRIMARY deployment, and never nil without an error.
func (d *Deployer) liveRevision(ctx context.Context) (*revision.Revision, error) {
	arn := d.service.Primary().Revision
	live, err := d.revision(ctx, arn)
	if live == nil && err == nil {
		err = fmt.Errorf("ECS cannot describe the live revision %s; point the service at one that exists", ecsapi.RevisionName(arn))
	}
	return live, err
}

// requireECSController refuses a service whose deployments are not ECS's own.
func (d *Deployer) requireECSController() error {
	if d.service.Controller != "ECS" {
		return fmt.Errorf("the %s controller deploys %s; deploy, follow and roll it back through that", d.service.Controller, d.name())
	}
	return nil
}

// name returns the service's name as the command line takes it.
func (d *Deployer) name() string { return status.ServiceName(d.Key) }
