package report

import (
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// few is how many services a report names where it could count them.
const few = 5

// A digest is a fleet without repetition: a denied role or a breaker that is
// off may be true of a thousand services, and is said once.
type digest struct {
	// quiet are the services that are in sync with nothing of their own to say.
	quiet []*reconcile.Status
	// notable are those that need lines of their own, trouble first.
	notable []*reconcile.Status
	// common are the changes that several services have. Those in notable have only their own.
	common []commonChanges
	// changeCounts has the number of each service's changes, the common ones included.
	changeCounts map[*reconcile.Status]int
	// errors and warnings are those that services share.
	errors, warnings []sharedMessage
	// holds are why several services are waiting.
	holds []sharedMessage
}

// A sharedMessage is one thing that is true of several services.
type sharedMessage struct {
	text     string
	services []string
}

// about returns "12 services: a, b, c and 9 more".
func (m sharedMessage) about() string {
	limit := few
	if len(m.services) > few {
		limit = 3
	}
	return CountNames(m.services) + ": " + List(m.services, limit)
}

func newDigest(f Fleet) digest {
	services := f.TroubleFirst()
	for i, s := range services {
		own := *s
		own.Reason = withoutProblems(s)
		if f.AwaitsCreation(s) {
			own.Reason = "its spec is new, and is applied once the service has been created"
		}
		services[i] = &own
	}
	d := digest{changeCounts: map[*reconcile.Status]int{}}
	for _, s := range services {
		d.changeCounts[s] = len(s.Changes)
	}
	d.common = takeCommonChanges(services)
	var sharedError, sharedWarning, sharedHold map[string]bool
	d.errors, sharedError = shared(services, 2, func(s *reconcile.Status) []string {
		if !isErrorOrInvalid(s) {
			return nil
		}
		return []string{s.Reason}
	})
	d.holds, sharedHold = shared(services, 2, func(s *reconcile.Status) []string {
		if s.State != reconcile.Waiting {
			return nil
		}
		return []string{s.Reason}
	})
	d.warnings, sharedWarning = shared(services, few+1, func(s *reconcile.Status) []string { return s.Warnings })

	for _, s := range services {
		s.Warnings = slices.DeleteFunc(slices.Clone(s.Warnings), func(w string) bool { return sharedWarning[w] })
		said := isErrorOrInvalid(s) && sharedError[s.Reason] || s.State == reconcile.Waiting && sharedHold[s.Reason]
		if said {
			s.Reason = ""
		}
		switch {
		case len(s.Changes) > 0 || len(s.Warnings) > 0 || slices.ContainsFunc(s.Images, reconcile.Image.Kept):
			d.notable = append(d.notable, s)
		case s.State == reconcile.InSync:
			d.quiet = append(d.quiet, s)
		case d.changeCounts[s] > 0 && (s.Code == reconcile.CodeChangePending || s.Code == reconcile.CodeObserveMode): // common says it all
		case !said:
			d.notable = append(d.notable, s)
		}
	}
	return d
}

func isErrorOrInvalid(s *reconcile.Status) bool {
	return s.State == reconcile.Error || s.State == reconcile.Invalid
}

// withoutProblems returns a reason with only the place of any problem that it
// quotes, since a report lists the problems too.
func withoutProblems(s *reconcile.Status) string {
	for _, p := range s.Problems {
		if before, quoted := strings.CutSuffix(s.Reason, p.String()); quoted && p.Position.File != "" {
			return before + p.Position.String()
		}
	}
	return s.Reason
}

// shared returns the texts that atLeast services have, as a list and as a set.
func shared(services []*reconcile.Status, atLeast int, texts func(*reconcile.Status) []string) ([]sharedMessage, map[string]bool) {
	var order []string
	names := map[string][]string{}
	for _, s := range services {
		for _, text := range texts(s) {
			if names[text] == nil {
				order = append(order, text)
			}
			names[text] = append(names[text], Name(s.Key))
		}
	}
	var messages []sharedMessage
	set := map[string]bool{}
	for _, text := range order {
		if len(names[text]) >= atLeast {
			messages, set[text] = append(messages, sharedMessage{text, names[text]}), true
		}
	}
	return messages, set
}
