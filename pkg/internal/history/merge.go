package history

import (
	"cmp"
	"slices"
	"time"
)

const (
	// matchWindow bounds how far apart the two APIs' times for one deployment are.
	matchWindow = 5 * time.Minute
	// timeTolerance is a difference too small to choose between two deployments by.
	timeTolerance = 500 * time.Millisecond
)

// merge makes one list of what we observed and what ECS recorded. ECS's list has no
// gaps, but can lag and does not reach back for ever. Ours can lack any deployment
// but the newest.
func merge(observed, recorded History) History {
	if len(recorded) == 0 && !slices.ContainsFunc(observed[:len(observed)-1], isInProgress) {
		return slices.Clip(observed) // as in every quiet sweep
	}
	h := slices.Clone(recorded)
	var older, newer History
	places := match(observed, recorded)
	for n, i := range places {
		switch d := observed[n]; {
		case i >= 0:
			h[i].addObservation(d)
		case len(h) > 0 && (d.CreatedAt.Before(h[0].CreatedAt) || mayBeCutOff(d, h) && countMatched(places[n:]) > 0) && !slices.ContainsFunc(h, wasObserved):
			older = append(older, d)
		case len(h) > 0 && d.CreatedAt.Before(h.Last().CreatedAt.Add(-matchWindow)):
			// ECS's list has gone past it without a trace, so it adds nothing.
		default:
			newer = append(newer, d)
		}
	}
	h = slices.Concat(older, h, newer)
	for i := range h[:len(h)-1] {
		if isInProgress(h[i]) {
			h[i].Outcome = Superseded
		}
	}
	return h
}

func isInProgress(d Deployment) bool { return d.Outcome == InProgress }

func wasObserved(d Deployment) bool { return d.ID != "" }

// mayBeCutOff reports whether d may be among the deployments that recorded lacks at its start.
func mayBeCutOff(d Deployment, recorded History) bool {
	return len(recorded) > 0 && recorded[0].afterCut && d.CreatedAt.Before(recorded[0].CreatedAt.Add(2*timeTolerance))
}

func countMatched(places []int) int {
	return len(slices.DeleteFunc(slices.Clone(places), func(i int) bool { return i < 0 }))
}

// match returns the index in recorded of each observed deployment, or -1. Where recorded
// is cut off, times are too rough to say at which of ours it begins, so the best fit does.
func match(observed, recorded History) []int {
	best := matchInOrder(observed, recorded)
	for n := 1; n < len(observed) && mayBeCutOff(observed[n-1], recorded); n++ {
		if places := matchInOrder(observed[n:], recorded); countMatched(places) > countMatched(best) {
			best = append(slices.Repeat([]int{-1}, n), places...)
		}
	}
	return best
}

// matchInOrder goes by order more than by time, since the two lists share no ids, and one
// revision can be deployed twice within a second.
func matchInOrder(observed, recorded History) []int {
	distance := func(d Deployment, i int) time.Duration { return recorded[i].CreatedAt.Sub(d.CreatedAt).Abs() }
	same := func(d Deployment, i int) bool {
		cutOff := recorded[0].afterCut && d.CreatedAt.Before(recorded[0].CreatedAt.Add(-2*timeTolerance))
		return recorded[i].Revision == d.Revision && distance(d, i) <= matchWindow && !cutOff
	}

	// First give each the earliest place that it can have.
	places, next := make([]int, len(observed)), 0
	for n, d := range observed {
		places[n] = -1
		for i := next; i < len(recorded) && places[n] < 0; i++ {
			if same(d, i) {
				places[n], next = i, i+1
			}
		}
		if places[n] < 0 && next > 0 && !d.CreatedAt.Before(recorded.Last().CreatedAt.Add(-matchWindow)) {
			next = len(recorded) // ECS's list ends before this one, and so before the rest
		}
	}
	// Then, newest first, move each as far on as there is room and its time allows.
	end := len(recorded)
	for n, d := range slices.Backward(observed) {
		if places[n] < 0 {
			continue
		}
		for i := places[n] + 1; i < end; i++ {
			if same(d, i) && distance(d, i) <= distance(d, places[n])+timeTolerance {
				places[n] = i
			}
		}
		end = places[n]
	}
	return places
}

// addObservation adds what we saw of a deployment to ECS's record of it.
func (d *Deployment) addObservation(observed Deployment) {
	if d.Stalled && !observed.Stalled && observed.progress.rulesOutStall(d.lastSeen) {
		d.setOutcome(Superseded, "")
	}
	d.ID, d.Key, d.Update, d.lastSeen = observed.ID, observed.Key, observed.Update, later(d.lastSeen, observed.lastSeen)
	if (d.Outcome == InProgress || d.Outcome == Superseded) && observed.Outcome != InProgress {
		d.Outcome, d.Reason, d.Stalled = observed.Outcome, observed.Reason, observed.Stalled
	}
	d.Reason, d.FinishedAt = cmp.Or(d.Reason, observed.Reason), cmp.Or(d.FinishedAt, observed.FinishedAt)
	d.Settings = cmp.Or(d.Settings, observed.Settings)
}
