package oneshot

import (
	"context"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/internal/catalog"
	"github.com/ecsreconciler/ecsreconciler/internal/console"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// PlanOptions adjust [Job.Plan].
type PlanOptions struct {
	Format     string
	ShowValues bool
	// Base, if set, is a git ref or a folder. Only the services whose specs differ from those there are checked.
	Base string
}

// Plan shows each service's state and drift, and writes nothing to AWS. Having
// shown them it returns [console.ErrFailed], [ErrChanges] or nil.
func (j Job) Plan(ctx context.Context, opts PlanOptions) error {
	found, err := j.readMatching(ctx)
	if err != nil {
		return err
	}
	var base *report.Base
	if opts.Base != "" {
		if found, base, err = j.changedFrom(ctx, opts.Base, found); err != nil {
			return err
		}
	}
	r, err := j.reconciler(ctx, found, nil)
	if err != nil {
		return err
	}
	fleet, err := j.plan(ctx, r, found)
	if err != nil {
		return err
	}
	fleet.Base, fleet.OnlyNamed = base, len(j.Names) > 0
	write := report.Text
	switch opts.Format {
	case JSON:
		write = report.JSON
	case Markdown:
		write = report.Markdown
	}
	if opts.Format == JSON && fleet.OnlyNamed {
		j.Err.Linef("%s", report.OnlyNamedNote)
	}
	if opts.Format != Text {
		j.explainErrors(fleet)
	}
	if err := write(j.Out, fleet, report.Options{Color: j.Out.Color, ShowValues: opts.ShowValues}); err != nil {
		return err
	}
	return planResult(fleet)
}

// changedFrom narrows found to the services whose specs differ from a base's.
func (j Job) changedFrom(ctx context.Context, name string, found catalog.Catalog) (catalog.Catalog, *report.Base, error) {
	old, err := catalog.ReadBase(ctx, j.Config, name)
	if err != nil {
		return found, nil, err
	}
	changed, added, removed := found.ChangedFrom(old)
	if len(j.Names) > 0 { // the others are not gone, but were not asked for
		removed = nil
	}
	return changed, &report.Base{Added: added, Removed: removed, Unchanged: len(found.Services) - len(changed.Services)}, nil
}

// explainErrors prints errors to Err too, so that a CI log has them when the
// result goes to a file.
func (j Job) explainErrors(fleet report.Fleet) {
	j.Err.Problems(fleet.Problems())
	said := map[string]bool{}
	for _, s := range fleet.Services {
		if (s.State == reconcile.Error || s.State == reconcile.Missing) && !fleet.AwaitsCreation(&s) && !said[s.Reason] {
			said[s.Reason] = true
			j.Err.Linef("error: %s: %s", report.Name(s.Key), s.Reason)
		}
	}
}

func planResult(fleet report.Fleet) error {
	broken := func(s reconcile.Status) bool {
		return s.State == reconcile.Invalid || s.State == reconcile.Error || s.State == reconcile.Missing && !fleet.AwaitsCreation(&s)
	}
	differs := func(s reconcile.Status) bool {
		return len(s.Changes) > 0 || s.State == reconcile.Failed || fleet.AwaitsCreation(&s)
	}
	switch {
	case fleet.SpecErrors() > 0 || slices.ContainsFunc(fleet.Services, broken):
		return console.ErrFailed
	case slices.ContainsFunc(fleet.Services, differs), fleet.Base != nil && len(fleet.Base.Removed) > 0:
		return ErrChanges
	default:
		return nil
	}
}
