// Package daemon wires a source, a reconciler, the metrics and the HTTP server
// into one long-running process.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/metrics"
	"github.com/ecsreconciler/ecsreconciler/internal/notify"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/internal/server"
	"github.com/ecsreconciler/ecsreconciler/internal/source"
	"github.com/ecsreconciler/ecsreconciler/internal/targets"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// shutdownGrace is how long requests in flight may take once the daemon stops.
const shutdownGrace = 2 * time.Second

// Options are the parts of a daemon. Those from Logger on may be left out.
type Options struct {
	// Config supplies the interval, mode, selector, rollout limits and notifications.
	Config config.Config
	Source source.Source
	// Connect returns a client for each target. The clients should tell
	// onRequest of each call, which counts it in the metrics.
	Connect func(onRequest func(operation, code string)) (map[string]reconcile.ECS, error)
	// Listener is closed by the time Run returns.
	Listener net.Listener

	Logger *zap.Logger
	// Wake has the daemon read the source now, and then check every service.
	Wake <-chan struct{}
	// OnEvent is [reconcile.Options.OnEvent].
	OnEvent func(reconcile.Event)
	// Getenv gives the variables that the notifications name. Only they need it.
	Getenv func(string) string
	// MetadataURI is ECS's task metadata endpoint, if the process runs on ECS.
	MetadataURI string
	Version     string
}

// Run runs the daemon until ctx ends, and then returns nil once all that it
// started has stopped. It outlasts an outage of git or AWS, even at the start,
// and fails at once on options that cannot work.
func Run(ctx context.Context, opts Options) error {
	defer opts.Listener.Close()
	if opts.Logger == nil {
		opts.Logger = zap.NewNop()
	}
	// A folder that is not there is a mistake, where a repository may come back.
	if folder, ok := opts.Source.(*source.Folder); ok {
		if _, err := folder.Fetch(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	d := &daemon{Options: opts}
	d.metrics = metrics.New(d.Version, d.fleet)
	var err error
	d.notifier, err = notify.New(notify.Options{
		Config: d.Config, Getenv: d.Getenv, Logger: d.Logger, Fleet: d.fleet, Commit: func() string { return d.watcher.state.Load().Revision },
	})
	if err != nil {
		return err
	}
	clients, err := d.Connect(d.metrics.ObserveRequest)
	if err != nil {
		return err
	}
	d.Logger.Info("listening", zap.Stringer("address", d.Listener.Addr()), zap.String("version", d.Version),
		zap.Stringer("source", d.Source), zap.String("mode", string(d.Config.Mode)), zap.Duration("interval", d.Config.Interval))

	engine := targets.ReconcilerOptions(d.Config, clients)
	engine.Logger, engine.OnEvent, engine.OnSweep = d.Logger, d.onEvent, d.metrics.ObserveSweep
	engine.IsSelf = findSelf(ctx, d.MetadataURI, d.Logger)
	d.reconciler = reconcile.New(engine)
	d.watcher = newWatcher(opts, d.reconciler)
	d.watcher.onSpecs = d.notifier.SetSpecs
	return d.run(ctx)
}

type daemon struct {
	Options
	metrics    *metrics.Metrics
	reconciler *reconcile.Reconciler
	watcher    *watcher
	notifier   *notify.Notifier
}

func (d *daemon) run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { d.reconciler.Run(ctx); return nil })
	group.Go(func() error {
		d.watcher.run(ctx, cmp.Or(d.Config.SourceInterval, d.Config.Interval), d.Wake)
		return nil
	})
	group.Go(func() error { d.notifier.Run(ctx); return nil })
	group.Go(func() error { return d.serve(ctx) })
	if err := group.Wait(); err != nil {
		return err
	}
	d.Logger.Info("stopped")
	return nil
}

func (d *daemon) onEvent(e reconcile.Event) {
	d.notifier.OnEvent(e)
	if d.OnEvent != nil {
		d.OnEvent(e)
	}
}

func (d *daemon) fleet() report.Fleet {
	return report.FleetOf(d.reconciler, *d.watcher.state.Load())
}

// serve answers HTTP requests until ctx ends.
func (d *daemon) serve(ctx context.Context) error {
	srv := &http.Server{
		Handler:           server.Handler(d.fleet, d.reconciler.History, d.metrics.Handler(), d.Version),
		ErrorLog:          zap.NewStdLog(d.Logger),
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       10 * time.Second,
		WriteTimeout:      time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
	}
	served := make(chan error, 1)
	go func() { served <- srv.Serve(d.Listener) }()
	select {
	case err := <-served:
		return fmt.Errorf("serving HTTP: %w", errors.Join(err, srv.Close()))
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if srv.Shutdown(grace) != nil {
		_ = srv.Close() // every request is a read, so cutting one short loses nothing
	}
	<-served
	return nil
}
