package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A Tally is how many services are in one state.
type Tally struct {
	State reconcile.State
	Count int
}

// Tallies counts the services in each state that has any, trouble first.
func (f Fleet) Tallies() []Tally {
	counts := map[reconcile.State]int{}
	for i := range f.Services {
		counts[f.Services[i].State]++
	}
	return tallies(counts)
}

func tallies(counts map[reconcile.State]int) []Tally {
	var tallies []Tally
	for _, state := range reconcile.States() {
		if counts[state] > 0 {
			tallies = append(tallies, Tally{state, counts[state]})
		}
	}
	slices.SortStableFunc(tallies, func(a, b Tally) int { return cmp.Compare(SeverityOf(a.State), SeverityOf(b.State)) })
	return tallies
}

// describeTallies returns "1 failed, 3 in sync".
func describeTallies(tallies []Tally) string {
	var states []string
	for _, tally := range tallies {
		states = append(states, fmt.Sprint(tally.Count, " ", StateName(tally.State)))
	}
	return strings.Join(states, ", ")
}

// TroubleFirst returns the services in the order of [Fleet.Tallies], and
// within a state in their own.
func (f Fleet) TroubleFirst() []*reconcile.Status {
	services := make([]*reconcile.Status, 0, len(f.Services))
	for _, tally := range f.Tallies() {
		for i := range f.Services {
			if f.Services[i].State == tally.State {
				services = append(services, &f.Services[i])
			}
		}
	}
	return services
}

// Problems returns the source's problems and the services', errors first and
// then by place. Each comes once, though a template's is in every user of it.
func (f Fleet) Problems() []spec.Problem {
	var problems []spec.Problem
	seen := map[spec.Problem]bool{}
	add := func(list []spec.Problem) {
		for _, p := range list {
			if !seen[p] {
				seen[p] = true
				problems = append(problems, p)
			}
		}
	}
	add(f.Source.Problems)
	for i := range f.Services {
		add(f.Services[i].Problems)
	}
	slices.SortStableFunc(problems, func(a, b spec.Problem) int {
		return cmp.Or(
			strings.Compare(level(a), level(b)),
			strings.Compare(a.Position.File, b.Position.File),
			cmp.Compare(a.Position.Line, b.Position.Line),
			cmp.Compare(a.Position.Column, b.Position.Column),
		)
	})
	return problems
}

// SpecErrors counts the errors among [Fleet.Problems].
func (f Fleet) SpecErrors() int {
	return len(slices.DeleteFunc(f.Problems(), func(p spec.Problem) bool { return p.Warning }))
}

// summary sums up a fleet on one line. It says "No changes" only when every
// spec loaded and every service was compared.
func (f Fleet) summary() string {
	var line string
	if services, tasks := f.Split(); len(f.Services) > 0 {
		line = CountBoth(len(services), len(tasks)) + ": " + describeTallies(f.Tallies()) + "."
	} else if f.Base == nil {
		line = "No services."
	}

	changes, known := 0, len(f.Services) > 0 && (f.Base == nil || len(f.Base.Removed) == 0)
	for i := range f.Services {
		s := &f.Services[i]
		changes += len(s.Changes)
		known = known && s.Compared && SeverityOf(s.State) != Trouble
	}
	errors := f.SpecErrors()
	switch {
	case changes > 0:
		line += " " + Count(changes, "change") + "."
	case known && errors == 0:
		line += " No changes."
	}
	if errors > 0 {
		line += " " + Count(errors, "spec error") + "."
	}
	if f.Base != nil {
		line += f.Base.summary(len(f.Services) + errors)
	}
	return strings.TrimSpace(line)
}
