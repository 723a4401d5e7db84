// Package demo runs the real daemon, through the real SDK, against a simulated
// ECS on loopback. [Tour] tells what it does and checks each claim against the
// simulator's record; [Serve] hands it over to the user.
//
// Nothing here reads the environment or the AWS configuration, so no setting of
// the user's can point it at a real account.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsecs"
	"github.com/ecsreconciler/ecsreconciler/internal/catalog"
	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/daemon"
	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/internal/source"
	"github.com/ecsreconciler/ecsreconciler/internal/targets"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

const (
	anyLoopbackPort = "127.0.0.1:0"
	// daemonCaller is the daemon's access key id, and so its name in the simulator's record.
	daemonCaller = "ecsreconciler"

	pollInterval = 50 * time.Millisecond
	// patience is how long anything may take before it counts as not having happened.
	patience = time.Minute
)

// Options adjust a demo.
type Options struct {
	Out   io.Writer
	Color bool
	// Listen is the daemon's address. By default it is a free port on loopback.
	Listen  string
	Version string
}

// A stage is a simulated account and a daemon that manages it.
type stage struct {
	sim *ecssim.Sim
	// ecsURL is the simulator's address, and daemonURL the daemon's.
	ecsURL, daemonURL string
	client            *http.Client
	wake              chan struct{}
	patience          time.Duration

	// ctx ends with the demo, or with the cause of a server's failure.
	ctx     context.Context
	cancel  context.CancelCauseFunc
	running sync.WaitGroup
}

// newStage starts the simulator. The caller must close the stage.
func newStage(ctx context.Context) (*stage, error) {
	sim, err := NewAccount()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		return nil, fmt.Errorf("starting the simulator: %w", err)
	}
	s := &stage{
		sim: sim, ecsURL: urlOf(listener), wake: make(chan struct{}, 1), patience: patience,
		client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}, // and no proxy
	}
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	server := &http.Server{Handler: sim, ReadHeaderTimeout: 10 * time.Second}
	s.running.Go(func() { s.cancel(server.Serve(listener)) })
	s.running.Go(func() { <-s.ctx.Done(); _ = server.Close() })
	return s, nil
}

// startDaemon completes opts and runs a daemon until the stage is closed.
func (s *stage) startDaemon(demo Options, opts daemon.Options) (err error) {
	if opts.Listener, err = net.Listen("tcp", cmp.Or(demo.Listen, anyLoopbackPort)); err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	s.daemonURL, opts.Wake, opts.Version = urlOf(opts.Listener), s.wake, demo.Version
	opts.Connect = func(onRequest func(operation, code string)) (map[string]reconcile.ECS, error) {
		return s.connect(daemonCaller, onRequest), nil
	}
	s.running.Go(func() { s.cancel(daemon.Run(s.ctx, opts)) })
	return nil
}

func (s *stage) close() {
	s.cancel(nil)
	s.running.Wait()
}

func urlOf(l net.Listener) string {
	address := *l.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String()
}

func (s *stage) connect(caller string, onRequest func(operation, code string)) map[string]reconcile.ECS {
	cfg := aws.Config{
		Region: region, BaseEndpoint: &s.ecsURL, HTTPClient: s.client,
		Credentials: credentials.NewStaticCredentialsProvider(caller, "demo", ""),
	}
	// The simulator has no quotas to share.
	const share = 100
	return map[string]reconcile.ECS{spec.DefaultTarget: targets.FullClient(awsecs.New(cfg, awsecs.Options{APIShare: share, OnRequest: onRequest}), share)}
}

// plan is `ecsreconciler plan`: it shares no memory with the daemon.
func (s *stage) plan(cfg config.Config, src source.Source, names ...string) (report.Fleet, error) {
	found, err := catalog.NewReader(src, cfg).Read(s.ctx)
	if err == nil {
		found, err = found.Exactly(names)
	}
	if err != nil {
		return report.Fleet{}, err
	}
	planner := reconcile.New(targets.ReconcilerOptions(cfg, s.connect("plan", nil)))
	planner.SetSpecs(found.Specs())
	statuses, err := planner.Plan(s.ctx)
	return report.Fleet{Source: found.Source, Services: statuses}, err
}

// await has the daemon check again and again, until its metrics satisfy done.
func (s *stage) await(what string, done func(scrape) bool) error {
	ctx, cancel := context.WithTimeoutCause(s.ctx, s.patience, errors.New("gave up waiting for "+what))
	defer cancel()
	for {
		metrics, err := s.scrape(ctx)
		if err == nil && done(metrics) {
			return nil
		}
		select {
		case s.wake <- struct{}{}:
		default:
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}
