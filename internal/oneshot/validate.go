package oneshot

import (
	"context"
	"maps"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/internal/catalog"
	"github.com/ecsreconciler/ecsreconciler/internal/console"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/internal/sourcestatus"
	"github.com/ecsreconciler/ecsreconciler/internal/targets"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// Validate reports every problem that can be found without AWS, and returns
// [console.ErrFailed] if any is an error or, if strict, a warning.
func (j Job) Validate(ctx context.Context, format string, strict bool) error {
	found, err := j.readMatching(ctx)
	if err != nil {
		return err
	}
	unknown, unchecked := j.checkTargets(found.Services)
	problems := offlineProblems(found, unknown)
	if format == GitHub {
		report.GitHub(j.Out, problems)
	} else {
		j.Out.Problems(problems)
	}
	if len(unchecked) > 0 {
		j.Err.Linef("note: the names of targets (%s) were not checked; pass the file that defines them to --config", list(unchecked))
	}
	errs := len(errorsOf(problems))
	services, tasks := found.Split()
	j.Out.Linef("Checked %s: %s, %s.", report.CountBoth(len(services), len(tasks)), report.Count(errs, "error"), report.Count(len(problems)-errs, "warning"))
	if errs > 0 || strict && len(problems) > 0 {
		return console.ErrFailed
	}
	return nil
}

// checkTargets finds the specs whose target is not configured. If none is, the
// configuration is elsewhere, as in a pull request's checks, and it can only
// say which names it had to take on trust.
func (j Job) checkTargets(services []*spec.Service) (problems []spec.Problem, unchecked []string) {
	trusted := map[string]bool{}
	for _, s := range services {
		switch err := targets.Known(j.Config, s.Key.Target); {
		case err == nil:
		case len(j.Config.Targets) == 1:
			trusted[s.Key.Target] = true
		default:
			problems = append(problems, spec.Problem{Position: s.Position, Path: "spec.target", Message: err.Error()})
		}
	}
	return problems, slices.Sorted(maps.Keys(trusted))
}

// offlineProblems returns the loader's problems, what ECS would object to and
// more, each once and in a report's order.
func offlineProblems(found catalog.Catalog, more []spec.Problem) []spec.Problem {
	all := slices.Concat(found.Source.Problems, more)
	for _, s := range found.Services {
		all = append(all, s.CheckOffline()...)
	}
	return report.Fleet{Source: sourcestatus.Status{Problems: all}}.Problems()
}
