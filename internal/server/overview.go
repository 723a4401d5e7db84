package server

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// These keep the page small however large the fleet, or however broken.
const (
	pageSize    = 100
	maxProblems = 5
	maxTerms    = 10
)

type overviewPage struct {
	frame
	Stats reconcile.Stats

	// Problems are the first of the specs'.
	Problems     []spec.Problem
	MoreProblems int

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

func (s *server) overview(w http.ResponseWriter, r *http.Request, f report.Fleet) {
	page := overviewPage{frame: s.frame(headline(f), r, f), Stats: f.Stats}
	problems := f.Problems()
	page.Problems = problems[:min(len(problems), maxProblems)]
	page.MoreProblems = len(problems) - len(page.Problems)

	page.Text, page.State = page.query.Get("q"), reconcile.State(page.query.Get("state"))
	f.Services = matching(f.Services, page.Text)
	page.Tallies, page.Matches = f.Tallies(), len(f.Services)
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

// matching returns the services that have each word of text in their name,
// their revision or a label, which reads as key=value.
func matching(services []reconcile.Status, text string) []reconcile.Status {
	terms := strings.Fields(strings.ToLower(text))
	if len(terms) == 0 {
		return services
	}
	terms = terms[:min(len(terms), maxTerms)]
	var found []reconcile.Status
	for _, s := range services {
		words := []string{s.Key.String(), s.Revision}
		for key, value := range s.Labels {
			words = append(words, key+"="+value)
		}
		all := strings.ToLower(strings.Join(words, " "))
		if !slices.ContainsFunc(terms, func(term string) bool { return !strings.Contains(all, term) }) {
			found = append(found, s)
		}
	}
	return found
}

// headline is the one thing to know. It says that all is well only once every
// spec has loaded and every service has been checked.
func headline(f report.Fleet) string {
	var trouble, inSync int
	for _, tally := range f.Tallies() {
		if report.SeverityOf(tally.State) == report.Trouble {
			trouble += tally.Count
		} else if tally.State == reconcile.InSync {
			inSync = tally.Count
		}
	}
	total := max(f.Stats.Services, len(f.Services))
	switch {
	case trouble == 1:
		return "1 service needs attention"
	case trouble > 1:
		return fmt.Sprintf("%d services need attention", trouble)
	case f.SpecErrors() > 0:
		return "The specs have errors"
	case len(f.Services) < total:
		return "Checking " + report.Count(total, "service")
	case total == 0 && f.Source.FetchedAt.IsZero():
		return "Waiting for the specs"
	case total == 0:
		return "No services to manage"
	case inSync == total:
		return "Every service is in sync"
	default:
		return fmt.Sprintf("%d of %s in sync", inSync, report.Count(total, "service"))
	}
}
