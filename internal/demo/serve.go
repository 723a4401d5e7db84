package demo

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ecsreconciler/ecsreconciler/examples"
	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/daemon"
	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/internal/logging"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/internal/source"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

const (
	serveInterval = 2 * time.Second
	// serveRollout is slow enough to watch on the status page.
	serveRollout = 8 * time.Second
)

// Serve runs the daemon on a temporary copy of the example specs until ctx
// ends, and tells the user how to join in.
func Serve(ctx context.Context, opts Options) error {
	dir, err := os.MkdirTemp("", "ecsreconciler-demo-")
	if err == nil {
		defer os.RemoveAll(dir)
		err = os.CopyFS(dir, examples.FS)
	}
	if err != nil {
		return fmt.Errorf("copying the specs: %w; set TMPDIR to a folder that can be written", err)
	}
	s, err := newStage(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	if err := s.serve(opts, filepath.Join(dir, "specs")); ctx.Err() == nil {
		return err
	}
	return nil
}

func (s *stage) serve(opts Options, specs string) error {
	cfg := config.Default()
	cfg.Interval = serveInterval
	log := &gate{out: opts.Out}
	if err := s.startDaemon(opts, daemon.Options{Config: cfg, Source: source.NewFolder(specs), Logger: logging.Console(log, cfg.LogLevel)}); err != nil {
		return err
	}
	// The user starts with a fleet that is in order.
	if err := s.await("the services to be in sync", func(metrics scrape) bool { return hasState(metrics, prodAtlantis, reconcile.InSync) }); err != nil {
		return err
	}
	s.sim.SetTiming(ecssim.Timing{Rollout: serveRollout})
	s.welcome(screen{opts.Out, opts.Color}, specs)
	log.open.Store(true)
	<-s.ctx.Done()
	return context.Cause(s.ctx)
}

// A gate drops what is written until it is opened.
type gate struct {
	out  io.Writer
	open atomic.Bool
}

func (g *gate) Write(p []byte) (int, error) {
	if !g.open.Load() {
		return len(p), nil
	}
	return g.out.Write(p)
}

func (s *stage) welcome(out screen, specs string) {
	heading := func(text string) string { return out.paint(bold, text) }
	note := func(text string) string { return out.paint(faint, "# "+text) }
	specs = report.Clean(specs)

	out.printf("%s\n", heading("The real daemon is running against a simulated ECS. Nothing reaches AWS."))
	out.printf("  Status page  %s/", s.daemonURL)
	out.printf("  Metrics      %s/metrics", s.daemonURL)
	out.printf("  Specs        %s\n", specs)
	out.printf("Edit a spec and it rolls out. A variable whose value has the word \"broken\" makes the tasks crash.\n")
	out.printf("%s\n", heading("To join in from another terminal:"))
	out.printf("  unset AWS_PROFILE ECSRECONCILER_CONFIG ECSRECONCILER_GIT_URL")
	out.printf("  unset AWS_ENDPOINT_URL_{ECS,SSM,ECR,SECRETS_MANAGER,IAM,STS,CLOUDWATCH_LOGS,EVENTBRIDGE,SCHEDULER}")
	out.printf("  export AWS_ENDPOINT_URL=%s AWS_REGION=%s AWS_DEFAULT_REGION=%[2]s", s.ecsURL, region)
	out.printf("  export AWS_ACCESS_KEY_ID=you AWS_SECRET_ACCESS_KEY=demo AWS_EC2_METADATA_DISABLED=true")
	out.printf("  export ECSRECONCILER_SPECS='%s'\n", strings.ReplaceAll(specs, "'", `'\''`))
	out.printf("  ecsreconciler plan")
	out.printf("  ecsreconciler pause prod/api --for 10m                 %s", note("then edit prod/api.yaml"))
	out.printf("  ecsreconciler import --cluster %s --out imported   %s", unmanagedCluster, note("a cluster that has no specs yet"))
	out.printf("  aws ecs describe-services --cluster prod --services api\n")
	out.printf("Ctrl-C stops the demo and deletes this copy of the specs. The daemon's log follows.\n")
}
