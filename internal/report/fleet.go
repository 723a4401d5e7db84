// Package report presents statuses as text, JSON and Markdown.
package report

import (
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/internal/sourcestatus"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A Fleet is everything there is to say about the managed services at one moment.
type Fleet struct {
	Source sourcestatus.Status
	// Services also has the Tasks, whose keys say so. They come last.
	Services []reconcile.Status
	Stats    reconcile.Stats
	// Base is nil unless Services are only those whose specs differ from another version's.
	Base *Base
	// OnlyNamed says that Services are only those that a person named.
	OnlyNamed bool
}

// FleetOf returns what a reconciler has found so far.
func FleetOf(r *reconcile.Reconciler, source sourcestatus.Status) Fleet {
	return Fleet{Source: source, Services: append(r.Statuses(), r.TaskStatuses()...), Stats: r.Stats()}
}

// Split returns the statuses of services and of Tasks apart. Neither may be modified.
func (f Fleet) Split() (services, tasks []reconcile.Status) {
	first := slices.IndexFunc(f.Services, func(s reconcile.Status) bool { return s.Key.IsTask() })
	if first < 0 {
		return f.Services, nil
	}
	return f.Services[:first], f.Services[first:]
}

// Managed counts the services and Tasks.
func (f Fleet) Managed() int { return f.Stats.Services + f.Stats.Tasks }

// Checked counts those that have a status.
func (f Fleet) Checked() int { return f.Stats.Checked + f.Stats.CheckedTasks }

// Unchecked counts the rest.
func (f Fleet) Unchecked() int { return f.Managed() - f.Checked() }

// CountBoth returns "2 services", "1 task" or "2 services and 1 task".
func CountBoth(services, tasks int) string {
	switch {
	case tasks == 0:
		return Count(services, "service")
	case services == 0:
		return Count(tasks, "task")
	default:
		return Count(services, "service") + " and " + Count(tasks, "task")
	}
}

// CountNames is [CountBoth] for the results of [Name].
func CountNames(names []string) string {
	tasks := 0
	for _, name := range names {
		if strings.Contains(name, "/"+spec.TaskPrefix) {
			tasks++
		}
	}
	return CountBoth(len(names)-tasks, tasks)
}

// OnlyNamedNote is what a plan of named services says about the others.
const OnlyNamedNote = "This plan did not look at the other services, so it cannot show a halt or an earlier wave that they cause. Run `ecsreconciler plan` without names for that."
