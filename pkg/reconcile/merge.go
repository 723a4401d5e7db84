package reconcile

import (
	"cmp"
	"slices"
	"time"
)

const (
	// matchWindow bounds how far apart the two APIs' times for one deployment are,
	// and matchBlur is a difference too small to choose between two by.
	matchWindow = 5 * time.Minute
	matchBlur   = 500 * time.Millisecond
)

// merge returns the timeline that history and what we have seen make together.
// History has no gaps, but can lag and does not reach back for ever. We may have
// missed any deployment but the newest.
func merge(seen, history timeline) timeline {
	t := slices.Clone(history)
	var older, newer timeline
	for n, i := range pair(seen, history) {
		switch a := seen[n]; {
		case i >= 0:
			t[i].absorb(a)
		case len(t) > 0 && a.at.Before(t[0].at) && !slices.ContainsFunc(t, func(h attempt) bool { return h.id != "" }):
			older = append(older, a)
		case len(t) > 0 && a.at.Before(t.last().at.Add(-matchWindow)):
			// History has gone past it without a trace, so it adds nothing.
		default:
			newer = append(newer, a)
		}
	}
	t = slices.Concat(older, t, newer)
	for i := range t[:len(t)-1] {
		if t[i].outcome == running {
			t[i].outcome = superseded
		}
	}
	return t
}

// pair returns the index in history of each attempt that was seen, or -1. The two
// share no ids, and one revision can be deployed twice within a second, so order
// counts for more than time.
func pair(seen, history timeline) []int {
	distance := func(a attempt, i int) time.Duration { return history[i].at.Sub(a.at).Abs() }
	same := func(a attempt, i int) bool { return history[i].revision == a.revision && distance(a, i) <= matchWindow }

	// First give each the earliest place that it can have.
	places, next := make([]int, len(seen)), 0
	for n, a := range seen {
		places[n] = -1
		for i := next; i < len(history) && places[n] < 0; i++ {
			if same(a, i) {
				places[n], next = i, i+1
			}
		}
		if places[n] < 0 && next > 0 && !a.at.Before(history.last().at.Add(-matchWindow)) {
			next = len(history) // history ends before this one, and so before the rest
		}
	}
	// Then, newest first, move each as far on as there is room and its time allows.
	end := len(history)
	for n, a := range slices.Backward(seen) {
		if places[n] < 0 {
			continue
		}
		for i := places[n] + 1; i < end; i++ {
			if same(a, i) && distance(a, i) <= distance(a, places[n])+matchBlur {
				places[n] = i
			}
		}
		end = places[n]
	}
	return places
}

// absorb adds what we saw of a deployment to history's account of it.
func (a *attempt) absorb(seen attempt) {
	a.id, a.sent, a.lastSign = seen.id, seen.sent, later(a.lastSign, seen.lastSign)
	if (a.outcome == running || a.outcome == superseded) && seen.outcome != running {
		a.outcome, a.reason = seen.outcome, seen.reason
	}
	a.reason = cmp.Or(a.reason, seen.reason)
}
