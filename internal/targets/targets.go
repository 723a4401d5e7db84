// Package targets turns the configured targets into ECS clients.
package targets

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsecs"
	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/suggest"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// ReconcilerOptions returns the options that cfg decides.
func ReconcilerOptions(cfg config.Config, clients map[string]reconcile.ECS) reconcile.Options {
	opts := reconcile.Options{Targets: clients, Mode: cfg.Mode, Interval: cfg.Interval, Rollouts: reconcile.Rollouts(cfg.Rollouts), HaltScope: cfg.HaltScope}
	for _, w := range cfg.Waves {
		opts.Waves = append(opts.Waves, reconcile.Wave{Name: w.Name, Includes: w.Selector.MayInclude, Soak: w.Soak, MaxConcurrent: w.MaxConcurrent, NextWindow: w.NextWindow})
	}
	if !cfg.VerifyReferences {
		opts.Verification = reconcile.VerifyNothing
	}
	return opts
}

// Names returns the names of the configured targets, sorted.
func Names(cfg config.Config) []string { return slices.Sorted(maps.Keys(cfg.Targets)) }

// Known returns an error unless cfg has the target.
func Known(cfg config.Config, name string) error {
	switch _, ok := cfg.Targets[name]; {
	case ok:
		return nil
	case len(cfg.Targets) == 1:
		return fmt.Errorf("the configuration has no target %q; pass the file that defines it to --config", name)
	default:
		return fmt.Errorf("the configuration has no target %q; %s", name, suggest.For(name, Names(cfg)))
	}
}

// Connect returns a client for one target, and checks that it has credentials.
func Connect(ctx context.Context, cfg config.Config, name string) (*awsecs.Client, error) {
	if err := Known(cfg, name); err != nil {
		return nil, err
	}
	client, err := connect(ctx, cfg, name, nil)
	if err == nil {
		err = client.CheckCredentials(ctx)
	}
	if err != nil {
		return nil, WrapError(cfg, name, err)
	}
	return client, nil
}

// WrapError adds the target's name to an error, unless it is the only target.
func WrapError(cfg config.Config, name string, err error) error {
	if len(cfg.Targets) == 1 {
		return err
	}
	return fmt.Errorf("target %s: %w", name, err)
}

// ConnectUsed returns a client for each configured target, for a command that
// is about to check services. It connects only to the targets that a valid one
// of them names, and fails if none of those can be used. If only some cannot,
// their clients fail, so that the others can go on.
func ConnectUsed(ctx context.Context, cfg config.Config, services []*spec.Service) (map[string]reconcile.ECS, error) {
	used := map[string]bool{}
	for _, s := range services {
		used[s.Key.Target] = used[s.Key.Target] || !s.Invalid()
	}
	names := Names(cfg)
	connected, errs := make([]*awsecs.Client, len(names)), make([]error, len(names))
	var wg sync.WaitGroup
	for i, name := range names {
		if used[name] {
			wg.Go(func() { connected[i], errs[i] = Connect(ctx, cfg, name) })
		}
	}
	wg.Wait()

	clients := make(map[string]reconcile.ECS, len(names))
	for i, name := range names {
		switch {
		case !used[name]:
			clients[name] = failingClient{err: fmt.Errorf("target %s has no valid spec", name)}
		case errs[i] != nil:
			clients[name] = failingClient{err: errs[i]}
		default:
			clients[name] = FullClient(connected[i], cfg.APIShare)
		}
	}
	if slices.ContainsFunc(connected, func(c *awsecs.Client) bool { return c != nil }) {
		return clients, nil
	}
	return clients, errors.Join(errs...)
}

// ConnectAll returns a client for each configured target, for a daemon. It
// makes no call, so it fails only on errors in the configuration.
//
// Beside other targets, an empty default one may lack a region. Specs that use
// it are then in error, and do not keep the daemon from starting (S11).
func ConnectAll(ctx context.Context, cfg config.Config, onRequest func(operation, code string)) (map[string]reconcile.ECS, error) {
	clients := make(map[string]reconcile.ECS, len(cfg.Targets))
	for _, name := range Names(cfg) {
		client, err := connect(ctx, cfg, name, onRequest)
		switch {
		case err == nil:
			clients[name] = FullClient(client, cfg.APIShare)
		case IsImplicitDefault(cfg, name):
			clients[name] = failingClient{err: WrapError(cfg, name, err)}
		default:
			return nil, WrapError(cfg, name, err)
		}
	}
	return clients, nil
}

// IsImplicitDefault reports whether name is the default target, in a
// configuration that defines others and says nothing about that one.
func IsImplicitDefault(cfg config.Config, name string) bool {
	return name == spec.DefaultTarget && len(cfg.Targets) > 1 && cfg.Targets[name] == config.Target{}
}

func connect(ctx context.Context, cfg config.Config, name string, onRequest func(operation, code string)) (*awsecs.Client, error) {
	t := cfg.Targets[name]
	return awsecs.Connect(ctx, awsecs.Options{
		Region: t.Region, RoleARN: t.RoleARN, ExternalID: t.ExternalID, AccountID: t.AccountID,
		APIShare: cfg.APIShare, OnRequest: onRequest,
	})
}

// failingClient stands in for a client that could not be made. Every pass begins
// with Services or Revision, and ends there if that fails (S12).
type failingClient struct {
	reconcile.ECS
	err error
}

func (u failingClient) Services(context.Context, string, []string) (map[string]*reconcile.Service, error) {
	return nil, permanentError{u.err}
}

func (u failingClient) Revision(context.Context, string) (*reconcile.Revision, error) {
	return nil, permanentError{u.err}
}

// A permanentError tells apply that a retry would not help.
type permanentError struct{ error }

func (permanentError) Unwrap() error { return reconcile.ErrNotConnected }
