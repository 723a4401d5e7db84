package compat

// The API of pkg/reconcile as it was released. api_test.go says how to read it.

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

var (
	_ *error                                        = &reconcile.ErrDenied
	_ *error                                        = &reconcile.ErrNoHistory
	_ *error                                        = &reconcile.ErrNotFound
	_ *error                                        = &reconcile.ErrRefused
	_ func(reconcile.Options) *reconcile.Reconciler = reconcile.New
	_ func() []reconcile.State                      = reconcile.States
)

func _(v reconcile.ApplyOptions) {
	isComparable(v)
	is[*bool](&v.Retry)
	is[*bool](&v.NoWait)
}

func _(v reconcile.Deployment) {
	isComparable(v)
	is[*string](&v.ID)
	is[*string](&v.Revision)
	is[*string](&v.State)
	is[*string](&v.Reason)
	is[*int](&v.Running)
	is[*time.Time](&v.CreatedAt)
	is[*time.Time](&v.UpdatedAt)
}

func _(v reconcile.ECS) {
	// Programs implement it, so it may gain no method.
	type released interface {
		Deregister(context.Context, string) error
		History(context.Context, *reconcile.Service) ([]reconcile.Record, error)
		Register(context.Context, taskdef.Definition, func() map[string]string) (*reconcile.Revision, error)
		ReserveUpdate(context.Context) error
		Revision(context.Context, string) (*reconcile.Revision, error)
		Services(context.Context, string, []string) (map[string]*reconcile.Service, error)
		Tag(context.Context, string, map[string]string) error
		Update(context.Context, *reconcile.Service, string) (*reconcile.Service, error)
	}
	is[released](v)
	is[reconcile.ECS](released(nil))
}

func _(v reconcile.Event) {
	isComparable(v)
	is[*time.Time](&v.Time)
	is[*spec.Key](&v.Key)
	is[*reconcile.State](&v.State)
	is[*string](&v.Text)
}

func _(v reconcile.Image) {
	isComparable(v)
	is[*string](&v.Container)
	is[*string](&v.Live)
	is[*string](&v.Declared)
	is[*bool](&v.CIOwned)
	is[func(reconcile.Image) bool](reconcile.Image.Kept)
}

func _(v reconcile.Options) {
	is[*map[string]reconcile.ECS](&v.Targets)
	is[*spec.Mode](&v.Mode)
	is[*time.Duration](&v.Interval)
	is[*reconcile.Rollouts](&v.Rollouts)
	is[*func(*reconcile.Service) bool](&v.IsSelf)
	is[**zap.Logger](&v.Logger)
	is[*func(reconcile.Event)](&v.OnEvent)
	is[*func(target string, took time.Duration)](&v.OnSweep)
}

func _() {
	_ = reconcile.Reconciler{}
	is[func(*reconcile.Reconciler)]((*reconcile.Reconciler).Wake)
	is[func(*reconcile.Reconciler) []reconcile.Status]((*reconcile.Reconciler).Statuses)
	is[func(*reconcile.Reconciler) reconcile.Stats]((*reconcile.Reconciler).Stats)
	is[func(*reconcile.Reconciler, context.Context)]((*reconcile.Reconciler).Run)
	is[func(*reconcile.Reconciler, context.Context) ([]reconcile.Status, error)]((*reconcile.Reconciler).Plan)
	is[func(*reconcile.Reconciler, context.Context, reconcile.ApplyOptions) ([]reconcile.Status, error)]((*reconcile.Reconciler).Apply)
	is[func(*reconcile.Reconciler, reconcile.Specs)]((*reconcile.Reconciler).SetSpecs)
}

func _(v reconcile.Record) {
	isComparable(v)
	is[*string](&v.Revision)
	is[*string](&v.Status)
	is[*string](&v.Reason)
	is[*time.Time](&v.CreatedAt)
	is[*time.Time](&v.FinishedAt)
}

func _(v reconcile.Reference) {
	isComparable(v)
	is[*string](&v.By)
	is[*string](&v.Container)
	is[*int](&v.Port)
	is[*string](&v.PortName)
	is[*string](&v.Volume)
}

func _(v reconcile.Revision) {
	is[*string](&v.ARN)
	is[*bool](&v.Active)
	is[*taskdef.Definition](&v.Definition)
	is[*map[string]string](&v.Tags)
	is[*time.Time](&v.RegisteredAt)
	is[*string](&v.RegisteredBy)
	is[*[]string](&v.Attributes)
}

func _(v reconcile.Rollouts) {
	isComparable(v)
	is[*int](&v.MaxConcurrent)
	is[*int](&v.HaltAfterFailures)
	is[*time.Duration](&v.Timeout)
	// Programs convert it, so it may gain no field.
	_ = struct {
		MaxConcurrent     int
		HaltAfterFailures int
		Timeout           time.Duration
	}(v)
}

func _(v reconcile.Service) {
	is[*string](&v.ARN)
	is[*string](&v.Cluster)
	is[*string](&v.Name)
	is[*string](&v.Status)
	is[*string](&v.Controller)
	is[*string](&v.Strategy)
	is[*int](&v.DesiredCount)
	is[*bool](&v.Breaker)
	is[*bool](&v.Alarms)
	is[*bool](&v.Rollback)
	is[*[]reconcile.Deployment](&v.Deployments)
	is[*[]reconcile.Reference](&v.References)
	is[*map[string]string](&v.Tags)
}

func _(v reconcile.Specs) {
	is[*[]*spec.Service](&v.Services)
	is[*string](&v.Commit)
	is[*time.Time](&v.FetchedAt)
}

func _(v reconcile.State) {
	isComparable(v)
	isString(v)
}

func _(v reconcile.Stats) {
	isComparable(v)
	is[*int](&v.Services)
	is[*int](&v.Checked)
	is[*int](&v.Registered)
	is[*int](&v.Gaps)
	is[*int](&v.Succeeded)
	is[*int](&v.Failed)
	is[*int](&v.Superseded)
	is[*bool](&v.ReadECS)
	is[*time.Time](&v.Heartbeat)
}

func _(v reconcile.Status) {
	is[*spec.Key](&v.Key)
	is[*map[string]string](&v.Labels)
	is[*spec.Mode](&v.Mode)
	is[*spec.Position](&v.Position)
	is[*reconcile.State](&v.State)
	is[*string](&v.Reason)
	is[*[]spec.Problem](&v.Problems)
	is[*[]string](&v.Warnings)
	is[*string](&v.Revision)
	is[*[]reconcile.Image](&v.Images)
	is[*[]string](&v.Attributes)
	is[*bool](&v.Compared)
	is[*[]taskdef.Change](&v.Changes)
	is[*time.Time](&v.DriftSince)
	is[*time.Time](&v.CheckedAt)
	is[*int](&v.ImageDeploys)
	is[*[]reconcile.Event](&v.Actions)
}
