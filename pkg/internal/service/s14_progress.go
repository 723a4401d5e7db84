package service

import (
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/budget"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// S14: a change reaches a wave only after it has run in the earlier ones. This file says which
// changes a service has yet to run or to soak. It goes only by what ECS shows, so a restart
// loses nothing. With P a revision that lacks a change and R one that has it:
//
//	P                          unfinished: it is pending
//	P R(in progress)           unfinished
//	P R(failed)                unfinished, whether or not ECS went back to P
//	P R(succeeded)             soaking, from when R finished
//	P R(succeeded) S           the same, if S is CI's clone of R
//	P R(succeeded) P           unfinished: someone rolled it back

var unknownChange = []string{budget.AnyPath}

// progress is part of every decision that a wave or a halt will go by.
func (f facts) progress(d decision) (p budget.Progress, need *need) {
	switch {
	case !f.ReportsProgress, f.Spec.Invalid(), f.ObserveOnly, f.service.Controller != "ECS":
		return p, nil
	case d.stale, d.verdict.Code == status.RestoringDeploy:
		return budget.Progress{Unfinished: unknownChange}, nil
	}
	if p.Unfinished, need = f.unfinishedPaths(); need != nil {
		return p, need
	}
	settings, need := f.unfinishedSettings()
	if need != nil {
		return p, need
	}
	if p.Unfinished = slices.Concat(p.Unfinished, settings); len(p.Unfinished) > 0 {
		p.Stuck = f.whyStuck(d.verdict)
	}
	p.Soaking, need = f.soakingPaths()
	return p, need
}

// unfinishedPaths returns where the spec differs from what runs now, or from what last ran successfully.
func (f facts) unfinishedPaths() ([]string, *need) {
	paths, h := f.driftOf(f.live), f.knownHistory
	if h.Last().Outcome == history.Succeeded && h.Last().Revision == f.live.ARN {
		return paths, nil
	}
	if h.LastSucceeded() < 0 && f.live.IsFirst() {
		return append(paths, creationPaths...), nil
	}
	if h.LastSucceeded() < 0 {
		_, need := f.fullHistory()
		return unknownChange, need
	}
	ran, need := f.revision(h[h.LastSucceeded()].Revision)
	return append(paths, f.driftOf(ran)...), need
}

// whyStuck returns "" if what is unfinished will finish without a person.
func (f facts) whyStuck(v status.Verdict) string {
	switch state := v.State(); {
	case state == status.Failed, state == status.Contested, state == status.Paused:
		return string(state)
	case v.Code == status.ManualMode:
		return "manual"
	case state == status.InSync && f.knownHistory.Last().Outcome == history.Failed:
		return string(status.Failed)
	}
	return ""
}

// soakingPaths returns where the spec differs from a revision that was replaced less than the soak ago.
func (f facts) soakingPaths() (map[string]time.Time, *need) {
	soaking, h := map[string]time.Time{}, f.knownHistory
	for i := h.LastSucceeded(); i >= 0 && f.isSoaking(h[i]); i = h[:i].LastSucceeded() {
		// Our own reads may have missed a deployment.
		if _, need := f.fullHistory(); need != nil {
			return nil, need
		}
		if h[:i].LastSucceeded() < 0 && !h[i].CreatedAt.After(f.soaks.upTo) {
			f.soaks.addTo(soaking, f.localNow)
			break
		}
		paths, need := f.driftBefore(h, i)
		if need != nil {
			return nil, need
		}
		for _, path := range paths {
			if _, changedLater := soaking[path]; !changedLater {
				soaking[path] = h[i].FinishedAt.Add(f.Soak - f.clockOffset)
			}
		}
	}
	f.addSoakingSettings(soaking)
	return soaking, nil
}

// knownSoaks stand in for the deployments that have dropped off the history since an earlier
// pass. Without them, a service that CI deploys often enough would hold every change for ever.
type knownSoaks struct {
	ends map[string]time.Time
	// upTo is when the last deployment that they cover was created.
	upTo time.Time
}

// update takes in the result of [facts.soakingPaths], which is nil if the pass did not get that far.
func (k *knownSoaks) update(soaking map[string]time.Time, h history.History) {
	if i := h.LastSucceeded(); soaking != nil && i >= 0 {
		*k = knownSoaks{soaking, h[i].CreatedAt}
	}
}

func (k *knownSoaks) addTo(soaking map[string]time.Time, now time.Time) {
	for path, end := range k.ends {
		if end.After(now) && end.After(soaking[path]) {
			soaking[path] = end
		}
	}
}

func (f *serviceFacts) isSoaking(d history.Deployment) bool {
	return f.Soak > 0 && d.FinishedAt.Add(f.Soak).After(f.now)
}

// mayBeSoaking reports whether the next pass will need ECS's history again.
func (f *serviceFacts) mayBeSoaking() bool {
	i := f.knownHistory.LastSucceeded()
	return i >= 0 && f.isSoaking(f.knownHistory[i])
}

// driftBefore returns the drift of what ran until h[i] succeeded.
func (f facts) driftBefore(h history.History, i int) ([]string, *need) {
	if before := h[:i].LastSucceeded(); before >= 0 {
		r, need := f.revision(h[before].Revision)
		return slices.Concat(f.driftOf(r), f.settingsAdded(h[before], h[i]).paths()), need
	}
	r, need := f.revision(h[i].Revision)
	if r != nil && r.IsFirst() {
		return creationPaths, nil
	}
	if r != nil && !r.RegisteredByReconciler && h[0].CreatedAt.Sub(f.service.CreatedAt).Abs() <= time.Second && (i == 0 || !h.MayHaveGapBefore(i)) {
		return nil, nil // the service is new, and nothing ran before
	}
	return unknownChange, need
}

// driftOf returns the paths in which a revision differs from the spec. r is nil if ECS no longer has it.
func (f facts) driftOf(r *revision.Compared) []string {
	if r == nil {
		return unknownChange
	}
	return r.DriftPaths()
}

// rolloutPaths returns what a rollout would change. One that retries a failure may have no drift to go by.
func (f facts) rolloutPaths() []string {
	if paths := append(f.driftOf(f.live), f.settingsToSend().paths()...); len(paths) > 0 {
		return paths
	}
	return unknownChange
}

// progressAfter returns what a pass that ended in a verdict says to the budget. A service
// that cannot be read or compared can prove nothing.
func progressAfter(v status.Verdict, d decision) *budget.Progress {
	switch state := v.State(); {
	case v.IsZero():
		return nil
	case state == status.Error, state == status.Invalid:
		return &budget.Progress{Unfinished: unknownChange, Stuck: string(state)}
	default:
		return &d.progress
	}
}
