package oneshot

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/console"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// countsAsSuccess reports whether a service's final state lets apply exit 0.
func countsAsSuccess(s reconcile.Status, noWait bool) bool {
	switch {
	case s.State == reconcile.Invalid:
		return false
	case s.State == reconcile.InSync, s.State == reconcile.Paused, s.Mode == spec.Observe, s.Code == reconcile.CodeManualMode, s.Code == reconcile.CodeSettingsObserved:
		return true
	case s.State == reconcile.Unsupported:
		return s.Compared && len(s.Changes) == 0
	default:
		return s.State == reconcile.RollingOut && noWait
	}
}

// succeeded reports whether an apply that ran to its end left fleet as it should.
func succeeded(fleet report.Fleet, noWait bool) bool {
	return fleet.SpecErrors() == 0 && !slices.ContainsFunc(fleet.Services, func(s reconcile.Status) bool { return !countsAsSuccess(s, noWait) })
}

// summarize closes an apply with what is left to do, and a line of totals.
func summarize(out console.Stream, fleet report.Fleet, complete bool) {
	out.Problems(fleet.Problems())
	var reasons, manual []string
	names, observed := map[string][]string{}, 0
	say := func(s *reconcile.Status, reason string) {
		if names[reason] == nil {
			reasons = append(reasons, reason)
		}
		names[reason] = append(names[reason], report.Name(s.Key))
	}
	for _, s := range fleet.TroubleFirst() {
		switch {
		case slices.ContainsFunc(s.Problems, spec.Problem.IsError): // said above
		case s.Mode == spec.Observe && len(s.Changes) > 0, s.Code == reconcile.CodeSettingsObserved:
			observed++
		case s.Code == reconcile.CodeManualMode:
			manual = append(manual, report.Name(s.Key))
		case !countsAsSuccess(*s, true) || report.SeverityOf(s.State) == report.Trouble:
			say(s, report.StateName(s.State)+": "+s.Reason)
		case s.State == reconcile.InSync:
			for _, warning := range s.Warnings { // such as that CI's deploy is failing
				say(s, "in sync, but "+warning)
			}
		}
	}
	for _, reason := range reasons {
		out.Linef("%s: %s", list(names[reason]), reason)
	}
	if observed > 0 {
		out.Linef("Observe mode left the changes to %s unapplied.", report.Count(observed, "service"))
	}
	if len(manual) > 0 {
		out.Linef("Manual mode left the changes to %s unapplied; name a service to roll it out.", list(manual))
	}
	if complete {
		out.Linef("Apply complete: %s.", totals(fleet))
	} else {
		out.Linef("Apply incomplete: %s.", totals(fleet))
	}
}

func totals(fleet report.Fleet) string {
	parts := []string{report.CountBoth(fleet.Stats.Services, fleet.Stats.Tasks)}
	for _, t := range fleet.Tallies() {
		parts = append(parts, fmt.Sprint(t.Count, " ", report.StateName(t.State)))
	}
	if n := fleet.SpecErrors(); n > 0 {
		parts = append(parts, report.Count(n, "spec error"))
	}
	return strings.Join(parts, ", ") + "; " + report.Count(fleet.Stats.Registered, "revision") + " registered"
}

// unfinished says what an apply has yet to do.
func unfinished(fleet report.Fleet) string {
	var rolling, pending, parts []string
	for _, s := range fleet.Services {
		switch {
		case s.State == reconcile.RollingOut:
			rolling = append(rolling, report.Name(s.Key))
		case s.Mode != spec.Observe && s.Code != reconcile.CodeManualMode && !report.OnlySettingsReported(s.Code) && (s.State == reconcile.Waiting || s.State == reconcile.Drifted):
			pending = append(pending, report.Name(s.Key))
		}
	}
	if len(rolling) > 0 {
		parts = append(parts, list(rolling)+" still rolling out")
	}
	if len(pending) > 0 {
		parts = append(parts, list(pending)+" not yet updated")
	}
	for _, w := range fleet.Waves() {
		if len(pending) > 0 && !w.SoakUntil.IsZero() {
			parts = append(parts, fmt.Sprintf("the wave %q is soaking until %s", w.Name, w.SoakUntil.Local().Format(time.TimeOnly)))
		}
	}
	if n := fleet.Unchecked(); n > 0 {
		parts = append(parts, report.Count(n, "service")+" not yet checked")
	}
	if len(parts) == 0 {
		return "no rollout is known to be under way"
	}
	return strings.Join(parts, "; ")
}

// list names a few, and counts the rest.
func list(names []string) string { return report.List(names, 5) }
