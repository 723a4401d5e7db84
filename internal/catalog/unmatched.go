package catalog

import (
	"fmt"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// unmatchedSelectors warns of the waves and notifications that have none of all the source's
// services. With a typo in the first wave's selector, production would go first.
func unmatchedSelectors(all []*spec.Service, waves config.Waves, notifications []config.Notification) (warnings []spec.Problem) {
	if len(all) == 0 || slices.ContainsFunc(all, (*spec.Service).Invalid) { // an error may hide labels
		return nil
	}
	warn := func(path, format string, args ...any) {
		warnings = append(warnings, spec.Problem{Warning: true, Path: path, Message: fmt.Sprintf(format, args...)})
	}
	for i, w := range waves {
		if w.Selector.String() != "" && !slices.ContainsFunc(all, func(s *spec.Service) bool { return waves.IndexOf(s) == i }) {
			warn(fmt.Sprintf("rollouts.waves[%d]", i), "no service is in the wave %q, so it holds nothing; check its selector, %s, against the specs' labels", w.Name, w.Selector)
		}
	}
	for i, n := range notifications {
		if !slices.ContainsFunc(all, func(s *spec.Service) bool { return n.Selector.Matches(s.Labels) }) {
			warn(fmt.Sprintf("notifications[%d]", i), "no service has the labels %s, so this tells of none; check its selector", n.Selector)
		}
	}
	return warnings
}
