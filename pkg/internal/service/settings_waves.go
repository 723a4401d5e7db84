package service

import (
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
)

// unfinishedSettings returns the paths that the service has yet to run (S14).
func (f facts) unfinishedSettings() []string {
	set := f.settingsToSend()
	if r := f.settings.last; (r.state == writeDeploying || r.state == writeFailed) && f.stillWrites(r) {
		// The others stay on the service, so a revert of the revision that they went with brings no new record.
		if set |= r.restartingPaths(); f.hasDefinitionOf(r) {
			set |= f.declaredAmong(r.paths)
		}
	}
	if h := f.knownHistory; h.LastSucceeded() >= 0 {
		set |= f.settingsAdded(h[h.LastSucceeded()], h.Last())
	}
	return set.paths()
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
