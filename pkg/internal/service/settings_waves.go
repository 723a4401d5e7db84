package service

import (
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
)

// unfinishedSettings returns the paths that the service has yet to run (S14).
func (f facts) unfinishedSettings() ([]string, *need) {
	set := f.settingsToSend()
	if r := f.settings.last; (r.state == writeDeploying || r.state == writeFailed) && f.stillWrites(r) {
		// The others stay on the service, so a revert of the revision that they went with brings no new record.
		if set |= r.restartingPaths(); f.hasDefinitionOf(r) {
			set |= f.declaredAmong(r.paths)
		}
	}
	h := f.knownHistory
	good := h.LastSucceeded()
	if good < 0 || good == len(h)-1 {
		return set.paths(), nil
	}
	// A deployment from before the last write may be an earlier write's. After a restart, only ECS's history says what it added.
	// Asking again once it has been read keeps it cached.
	goesByRecords := h[good].Settings.IsZero() || !h.MayHaveGapBefore(good+1)
	if goesByRecords && f.settings.writable && !h[good+1].CreatedAt.After(f.settings.last.after) {
		if _, need := f.fullHistory(); need != nil {
			return nil, need
		}
	}
	return (set | f.settingsAdded(h[good], h.Last())).paths(), nil
}

// settingsAdded returns the spec's settings that a deployment has and an earlier one lacked. The
// record may not name them, since it is of the last write, which can have replaced their deployment.
func (f facts) settingsAdded(earlier, d history.Deployment) settingSet {
	if !f.settings.writable || d.Settings.IsZero() {
		return 0
	}
	return f.missingFrom(earlier) &^ f.missingFrom(d)
}

// addSoakingSettings adds the paths of the writes that took effect less than the soak ago.
func (f facts) addSoakingSettings(soaking map[string]time.Time) {
	add := func(set settingSet, finishedAt time.Time) {
		if end := finishedAt.Add(f.Soak); f.Soak > 0 && end.After(f.now) {
			for _, path := range set.paths() {
				soaking[path] = later(soaking[path], end.Add(-f.clockOffset))
			}
		}
	}
	r := f.settings.last
	add(r.earlierPaths, r.earlierAt)
	add(r.inEffect())
}
