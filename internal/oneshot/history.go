package oneshot

import (
	"context"

	"github.com/ecsreconciler/ecsreconciler/internal/report"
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
