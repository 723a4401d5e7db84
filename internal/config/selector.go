package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A Selector chooses specs by their labels, as a Kubernetes label selector
// does. The zero value matches all.
type Selector struct{ terms []term }

// A term asks that a label exists and, if there are values, has one of them.
// Its negation therefore matches a spec that lacks the label.
type term struct {
	label   string
	values  []string
	negated bool
}

const word = `[^\s\pC,()=!<>&|;'"*~]+`

var (
	existsTerm = regexp.MustCompile(`^(!?)\s*(` + word + `)$`)
	equalsTerm = regexp.MustCompile(`^(` + word + `)\s*(==?|!=)\s*(` + word + `)?$`)
	setTerm    = regexp.MustCompile(`^(` + word + `)\s+(in|notin)\s*\(\s*(` + word + `(?:\s*,\s*` + word + `)*)\s*\)$`)
)

// ParseSelector reads terms that are joined by commas and must all hold: a=b,
// a==b, a!=b, a, !a, a in (x,y) and a notin (x,y).
func ParseSelector(text string) (Selector, error) {
	var s Selector
	if strings.TrimSpace(text) == "" {
		return s, nil
	}
	for i, part := range splitTerms(text) {
		t, ok := parseTerm(strings.TrimSpace(part))
		if !ok {
			return Selector{}, fmt.Errorf("term %d is not a label test; write a=b, a!=b, a, !a, a in (x,y) or a notin (x,y), with commas between", i+1)
		}
		s.terms = append(s.terms, t)
	}
	return s, nil
}

// splitTerms splits at the commas outside parentheses.
func splitTerms(text string) []string {
	var terms []string
	start, inSet := 0, false
	for i, r := range text {
		switch {
		case r == '(' || r == ')':
			inSet = r == '('
		case r == ',' && !inSet:
			terms, start = append(terms, text[start:i]), i+1
		}
	}
	return append(terms, text[start:])
}

func parseTerm(text string) (term, bool) {
	// "team:platform" would otherwise ask for a label of that name, and match nothing.
	if m := existsTerm.FindStringSubmatch(text); m != nil && !strings.Contains(text, ":") {
		return term{label: m[2], negated: m[1] == "!"}, true
	}
	if m := equalsTerm.FindStringSubmatch(text); m != nil {
		return term{label: m[1], values: []string{m[3]}, negated: m[2] == "!="}, true
	}
	if m := setTerm.FindStringSubmatch(text); m != nil {
		return term{label: m[1], values: strings.Fields(strings.ReplaceAll(m[3], ",", " ")), negated: m[2] == "notin"}, true
	}
	return term{}, false
}

// Matches reports whether labels satisfy every term.
func (s Selector) Matches(labels map[string]string) bool {
	for _, t := range s.terms {
		value, exists := labels[t.label]
		if holds := exists && (t.values == nil || slices.Contains(t.values, value)); holds == t.negated {
			return false
		}
	}
	return true
}

// MayInclude reports whether a service matches, or an error may have hidden the labels that would.
func (s Selector) MayInclude(service *spec.Service) bool {
	return s.Matches(service.Labels) || labelsUnknown(service) || mayLackTemplateLabels(service) && s.MayMatch(service.Labels)
}

// mayLackTemplateLabels reports whether an error may have cost a service a template, or a part of one.
func mayLackTemplateLabels(s *spec.Service) bool {
	return slices.ContainsFunc(s.Problems, func(p spec.Problem) bool {
		return p.IsError() && !strings.HasPrefix(p.Path, "task") && !strings.HasPrefix(p.Path, "containers")
	})
}

// labelsUnknown reports whether an error may have hidden some of a service's
// labels. Every selector keeps such a service, so that someone reports it.
func labelsUnknown(s *spec.Service) bool {
	return slices.ContainsFunc(s.Problems, func(p spec.Problem) bool {
		return p.IsError() && (len(s.Labels) == 0 || strings.HasPrefix(p.Path, "metadata") || strings.HasPrefix(p.Path, "spec.labels"))
	})
}

// MayMatch is Matches for labels that may be incomplete: a term about an absent one is taken to hold.
func (s Selector) MayMatch(labels map[string]string) bool {
	known := slices.DeleteFunc(slices.Clone(s.terms), func(t term) bool { _, exists := labels[t.label]; return !exists })
	return Selector{known}.Matches(labels)
}

// String returns text that [ParseSelector] reads back, and "" for the zero value.
func (s Selector) String() string {
	parts := make([]string, len(s.terms))
	for i, t := range s.terms {
		parts[i] = t.String()
	}
	return strings.Join(parts, ",")
}

func (t term) String() string {
	not, in := "", " in ("
	if t.negated {
		not, in = "!", " notin ("
	}
	switch len(t.values) {
	case 0:
		return not + t.label
	case 1:
		return t.label + not + "=" + t.values[0]
	default:
		return t.label + in + strings.Join(t.values, ",") + ")"
	}
}
