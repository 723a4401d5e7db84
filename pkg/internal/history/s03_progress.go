package history

import "time"

// S3: slow is not stalled. A deployment's time runs from its creation, and starts
// again whenever this process sees it get further.

// firstLookWait is how long a deployment that has some of its tasks is given to gain one more,
// from when ECS last updated it. A new process has not seen how it got there.
const firstLookWait = 5 * time.Minute

// progress is what this process has seen of a deployment's task counts. It is never modified.
type progress struct {
	highest, desired int
	// stallsAt is zero until it is seen with a task.
	stallsAt time.Time
	// fullSince is zero while it is short of tasks.
	fullSince time.Time
	// baking says that it has had its full count for the whole timeout.
	baking bool
}

// after returns p, which is nil before the first look, with one more look at the primary of s.
func (p *progress) after(s LiveService, now time.Time, timeout time.Duration) *progress {
	primary := s.Primary()
	full := primary.Running >= s.DesiredCount
	next := progress{highest: primary.Running, desired: s.DesiredCount}
	switch {
	case full && p == nil: // ECS updates a deployment when its counts change
		next.fullSince = later(primary.CreatedAt, primary.UpdatedAt)
	case full && p.fullSince.IsZero():
		next.fullSince = now
	case full:
		next.fullSince = p.fullSince
	}
	if p == nil && primary.Running > 0 {
		next.stallsAt = primary.UpdatedAt.Add(min(timeout, firstLookWait))
	}
	if p != nil {
		next.highest, next.stallsAt, next.baking = max(p.highest, primary.Running), p.stallsAt, p.baking
		// Nor has a deployment stalled that was at its full count until the service was
		// scaled out, or that loses a task in the middle of a bake.
		if wasFull := !p.fullSince.IsZero(); primary.Running > p.highest || wasFull && (p.baking || s.DesiredCount > p.desired) {
			next.stallsAt = now.Add(timeout)
		}
	}
	next.baking = next.baking || full && now.Sub(next.fullSince) >= timeout
	return &next
}

// rulesOutStall reports whether the deployment is known not to have stalled by t.
func (p *progress) rulesOutStall(t time.Time) bool {
	return p != nil && (t.Before(p.stallsAt) || !p.fullSince.IsZero())
}

// Stalled reports whether waiting for the primary is of no use. Lifecycle hooks and the
// strategies other than ROLLING pause for hours by design, so only a failure ends their wait.
func (s LiveService) Stalled(now time.Time, timeout time.Duration) bool {
	p, newest := s.Primary(), s.Newest()
	began := newest.CreatedAt
	if s.primaryIsRollbackTarget() && newest.ID == p.ID {
		began = p.UpdatedAt
	}
	switch {
	case now.Sub(began) < timeout:
		return false
	case s.PrimaryFailed(): // there is nothing to roll back to
		return now.Sub(p.UpdatedAt) >= rollbackLag
	default:
		return s.canStall() && s.PrimaryInProgress() && p.Running < s.DesiredCount && !s.progress.rulesOutStall(now)
	}
}

func (s LiveService) canStall() bool { return s.Strategy == "ROLLING" && !s.Hooks }

// Baking reports whether the primary is still in progress, but has had its full count of
// tasks for the whole timeout.
func (s LiveService) Baking() bool {
	return s.PrimaryInProgress() && s.progress != nil && s.progress.baking
}
