package oneshot

import (
	"context"

	"github.com/ecsreconciler/ecsreconciler/internal/logging"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/internal/targets"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// History prints up to limit of the named service's latest deployments.
func (j Job) History(ctx context.Context, format string, limit int) error {
	s, err := j.newLocator(ctx).locate(ctx, j.Names[0])
	if err != nil {
		return err
	}
	h, err := j.reconcilerFor(s).History(ctx, s.key, limit)
	if err != nil {
		return err
	}
	if h.Warning != "" {
		j.Err.Linef("warning: %s", h.Warning)
	}
	if format == JSON {
		return report.HistoryJSON(j.Out, h)
	}
	return report.History(j.Out, h, report.Options{Color: j.Out.Color})
}

// reconcilerFor returns one that can reach a service, and has no specs.
func (j Job) reconcilerFor(s located) *reconcile.Reconciler {
	opts := targets.ReconcilerOptions(j.Config, map[string]reconcile.ECS{s.key.Target: targets.FullClient(s.client, j.Config.APIShare)})
	opts.Logger = logging.Plain(j.Err, j.logLevel())
	return reconcile.New(opts)
}
