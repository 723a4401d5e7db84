package server

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// These keep the page small however large the fleet, or however broken.
const (
	pageSize    = 100
	maxProblems = 5
)

type overviewPage struct {
	frame
	// Managed counts services and Tasks, and Checked those of them that have a status.
	Managed, Checked int
	HasTasks         bool

	// Errors come before the services, and Warnings after them, so that a phone shows what matters first.
	Errors, Warnings problemList
	Waves            []report.Wave

	// Text and State are the filter.
	Text  string
	State reconcile.State
	// Tallies count the services that match Text, which are Matches in all.
	Tallies []report.Tally
	Matches int

	// Rows are numbers First to Last of the Total that pass the whole filter.
	Rows               []*reconcile.Status
	First, Last, Total int
	// Previous and Next are page numbers, or empty at either end.
	Previous, Next string
}

// A problemList has the first few of the specs' problems, and counts the rest.
type problemList struct {
	First []spec.Problem
	More  int
}

func (l *problemList) add(p spec.Problem) {
	if len(l.First) < maxProblems {
		l.First = append(l.First, p)
	} else {
		l.More++
	}
}

func (s *server) overview(w http.ResponseWriter, r *http.Request, f report.Fleet) {
	page := overviewPage{frame: s.frame(headline(f), r, f), Managed: f.Managed(), Checked: f.Checked(), HasTasks: f.Stats.Tasks > 0, Waves: f.Waves()}
	for _, p := range f.Problems() {
		if p.Warning {
			page.Warnings.add(p)
		} else {
			page.Errors.add(p)
		}
	}

	page.Text, page.State = page.query.Get("q"), reconcile.State(page.query.Get("state"))
	f.Services = matching(f.Services, page.Text)
	page.Tallies, page.Matches = f.Tallies(), len(f.Services)
	if page.State != "" && !slices.ContainsFunc(page.Tallies, func(t report.Tally) bool { return t.State == page.State }) {
		page.Tallies = append(page.Tallies, report.Tally{State: page.State}) // a filter that is on must show
	}
	// Within a state, those with a warning come first: CI's failing deploy may be one among thousands in sync.
	f.Services = slices.Clone(f.Services)
	slices.SortStableFunc(f.Services, func(a, b reconcile.Status) int { return min(len(b.Warnings), 1) - min(len(a.Warnings), 1) })
	rows := slices.DeleteFunc(f.TroubleFirst(), func(s *reconcile.Status) bool { return page.State != "" && s.State != page.State })
	number, _ := strconv.Atoi(page.query.Get("page"))
	page.turnTo(number, rows)
	s.render(w, http.StatusOK, "overview.html", page)
}

// turnTo takes one page of rows, or the nearest page that there is.
func (p *overviewPage) turnTo(number int, rows []*reconcile.Status) {
	pages := (len(rows) + pageSize - 1) / pageSize
	number = max(min(number, pages), 1)
	p.Total, p.First, p.Last = len(rows), (number-1)*pageSize+1, min(number*pageSize, len(rows))
	p.Rows = rows[p.First-1 : p.Last]
	if number > 1 {
		p.Previous = strconv.Itoa(number - 1)
	}
	if number < pages {
		p.Next = strconv.Itoa(number + 1)
	}
}

// headline is the one thing to know. It says that all is well only while the daemon
// runs, every spec is current and has loaded, and every service has been checked.
func headline(f report.Fleet) string {
	var trouble []string
	inSync := 0
	for i := range f.Services {
		if s := &f.Services[i]; report.SeverityOf(s.State) == report.Trouble {
			trouble = append(trouble, report.Name(s.Key))
		} else if s.State == reconcile.InSync {
			inSync++
		}
	}
	total := max(f.Managed(), len(f.Services))
	all := report.CountBoth(total-f.Stats.Tasks, f.Stats.Tasks)
	switch {
	case unhealthy(f) != "":
		return "The daemon is stuck"
	case len(trouble) == 1:
		return report.CountNames(trouble) + " needs attention"
	case len(trouble) > 1:
		return report.CountNames(trouble) + " need attention"
	case f.Source.Error != "" && !f.Source.FetchedAt.IsZero():
		return "The specs cannot be fetched"
	case f.SpecErrors() > 0:
		return "The specs have errors"
	case len(f.Services) < total:
		return "Checking " + all
	case total == 0 && f.Source.FetchedAt.IsZero():
		return "Waiting for the specs"
	case total == 0:
		return "No services to manage"
	case inSync == total && f.Stats.Tasks > 0:
		return "Every service and task is in sync"
	case inSync == total:
		return "Every service is in sync"
	default:
		return fmt.Sprintf("%d of %s in sync", inSync, all)
	}
}
