package history

import (
	"slices"
	"time"
)

// maxLag is how long ECS's history is given to show a deployment.
const maxLag = 5 * time.Minute

// Lags reports whether there is history from ECS, and it has yet to show the last deployment.
func (h History) Lags(now time.Time, timeout time.Duration) bool {
	last := h.Last()
	return !last.inECSHistory && now.Sub(last.CreatedAt) < min(maxLag, timeout) &&
		slices.ContainsFunc(h, func(d Deployment) bool { return d.inECSHistory })
}

// Contradicts reports whether the description s is older than what h knows, or
// shows a rollback that h does not yet. Either way, neither can be built on.
func (h History) Contradicts(s LiveService, now time.Time, timeout time.Duration) bool {
	last, live := h.Last(), s.Primary().Revision
	switch {
	case last.Outcome == InProgress:
		return live != last.Revision || !s.PrimaryInProgress()
	case now.Sub(last.lastSeen) >= timeout: // no read is as stale as that
		return false
	case last.Outcome == Failed && live == last.Revision && s.PrimaryInProgress() && !s.primaryIsRollbackTarget():
		return !s.Stalled(now, timeout)
	case last.Outcome == Failed:
		good := h.LastSucceeded()
		return last.rollingBack && !s.RollingBack() || live != last.Revision && good >= 0 && live != h[good].Revision
	default:
		return live != last.Revision
	}
}
