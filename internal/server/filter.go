package server

import (
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// maxTerms bounds the work that one request can ask for.
const maxTerms = 10

// matching returns the services that match each word of text, in any letter case.
//
//	team=data   has that label, and so not team=data-platform; wave=prod is in that wave
//	team=       has the label, with any value
//	failed      is in that state, which may be written "in sync" or "in_sync"
//	check       has that in its name, its revision or a label
func matching(services []reconcile.Status, text string) []reconcile.Status {
	text = strings.Join(strings.Fields(strings.ToLower(text)), " ") + " "
	for _, state := range reconcile.States() {
		text = strings.ReplaceAll(" "+text, " "+report.StateName(state)+" ", " "+string(state)+" ")
	}
	terms := strings.Fields(text)
	if len(terms) == 0 {
		return services
	}
	terms = terms[:min(len(terms), maxTerms)]
	var found []reconcile.Status
	for i := range services {
		if !slices.ContainsFunc(terms, func(term string) bool { return !matches(&services[i], term) }) {
			found = append(found, services[i])
		}
	}
	return found
}

func matches(s *reconcile.Status, term string) bool {
	if key, value, isLabel := strings.Cut(term, "="); isLabel {
		is := func(k, v string) bool {
			return strings.EqualFold(k, key) && (value == "" || strings.EqualFold(v, value))
		}
		for k, v := range s.Labels {
			if is(k, v) {
				return true
			}
		}
		return s.Wave != "" && is("wave", s.Wave)
	}
	words := []string{s.Key.String(), s.Revision}
	for key, value := range s.Labels {
		words = append(words, key, value)
	}
	return term == string(s.State) || strings.Contains(strings.ToLower(strings.Join(words, " ")), term)
}
