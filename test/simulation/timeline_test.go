package simulation

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

// timeline tells what happened to one service, or to all.
func (w *world) timeline(name string) string {
	notes := slices.Clone(w.notes)
	for _, c := range w.sim.Calls() {
		about := cmp.Or(c.Service, c.Family)
		if slices.Contains(w.subjects(c.Request), w.named(name)) {
			about = name
		}
		if c.IsWrite() || c.Fault != ecssim.NoFault {
			notes = append(notes, note{c.Time, about, fmt.Sprintf("%s: %s %s %s %s", c.Caller, c.Operation, short(c.Resource), c.Fault, describeCall(c))})
		}
	}
	for _, s := range w.services {
		for _, d := range w.deployments(s, nil) {
			notes = append(notes, note{d.CreatedAt, s.Name, fmt.Sprintf("== %s deploys %s %v", d.Caller, short(d.Revision), d.content) + " " + restartingIn(d.Settings)})
			if !d.FailedAt.IsZero() {
				notes = append(notes, note{d.FailedAt, s.Name, "== the breaker trips on " + short(d.Revision)})
			}
			if !d.EndedAt.IsZero() {
				notes = append(notes, note{d.EndedAt, s.Name, fmt.Sprintf("== %s: %s", short(d.Revision), d.Outcome)})
			}
		}
	}
	slices.SortStableFunc(notes, func(a, b note) int { return a.at.Compare(b.at) })

	var b strings.Builder
	fmt.Fprintf(&b, "limits %+v, history %t, unknown default %t\nquirks: %v\n", w.limits, w.options.History == ecssim.HistoryAvailable, w.options.UnknownDefault != 0, w.options.Quirks)
	fmt.Fprintf(&b, "service tags %t, ECS's clock ahead by %s\n", !w.options.DenyServiceTags, w.options.ClockOffset)
	for _, s := range w.services {
		fmt.Fprintf(&b, "%s: family %s, breaker %t, rollback %t, rolloutState %t, strategy %q, observed %t, timing %+v\n",
			s.Name, s.family, s.Breaker, s.Rollback, !s.NoRolloutState, s.Strategy, s.observed, s.Timing)
	}
	for _, n := range notes {
		if n.at.After(w.began) && (name == "" || n.service == name || n.service == "") {
			fmt.Fprintf(&b, "%9.3fs %-4s %s\n", n.at.Sub(w.began).Seconds(), n.service, strings.TrimSpace(n.text))
		}
	}
	return b.String()
}

var tagWords = regexp.MustCompile(`ecsreconciler:[\w-]+`)

func describeCall(c ecssim.Call) string {
	if c.Stale > 0 {
		return "by " + c.Stale.String()
	}
	if c.Service != "" && strings.HasSuffix(c.Operation, "agResource") {
		_, tags, _ := strings.Cut(string(c.Body), `"tag`)
		return c.Code + " " + strings.Join(tagWords.FindAllString(tags, -1), " ")
	}
	return c.Code
}
