package oneshot

import (
	"context"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/internal/catalog"
	"github.com/ecsreconciler/ecsreconciler/internal/console"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// Plan shows each service's state and drift, and writes nothing to AWS. Having
// shown them it returns [console.ErrFailed], [ErrChanges] or nil.
func (j Job) Plan(ctx context.Context, format string, showValues bool) error {
	found, err := j.read(ctx, catalog.Catalog.Matching)
	if err != nil {
		return err
	}
	r, err := j.reconciler(ctx, found, nil)
	if err != nil {
		return err
	}
	fleet, err := j.plan(ctx, r, found)
	if err != nil {
		return err
	}
	write := report.Text
	switch format {
	case JSON:
		write = report.JSON
	case Markdown:
		write = report.Markdown
	}
	if format != Text {
		j.explainErrors(fleet)
	}
	if err := write(j.Out, fleet, report.Options{Color: j.Out.Color, ShowValues: showValues}); err != nil {
		return err
	}
	return planResult(fleet)
}

// explainErrors prints errors to Err too, so that a CI log has them when the
// result goes to a file.
func (j Job) explainErrors(fleet report.Fleet) {
	j.Err.Problems(fleet.Problems())
	said := map[string]bool{}
	for _, s := range fleet.Services {
		if (s.State == reconcile.Error || s.State == reconcile.Missing) && !said[s.Reason] {
			said[s.Reason] = true
			j.Err.Linef("error: %s: %s", report.Name(s.Key), s.Reason)
		}
	}
}

func planResult(fleet report.Fleet) error {
	broken := func(s reconcile.Status) bool {
		return s.State == reconcile.Invalid || s.State == reconcile.Error || s.State == reconcile.Missing
	}
	differs := func(s reconcile.Status) bool { return len(s.Changes) > 0 || s.State == reconcile.Failed }
	switch {
	case fleet.SpecErrors() > 0 || slices.ContainsFunc(fleet.Services, broken):
		return console.ErrFailed
	case slices.ContainsFunc(fleet.Services, differs):
		return ErrChanges
	default:
		return nil
	}
}
