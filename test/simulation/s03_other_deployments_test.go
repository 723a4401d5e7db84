package simulation

import (
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

// S3: nobody's rollout is interrupted, however slow.

func (a *audit) interruptsNobody(d *deployment) {
	last := d.last()
	cutShort := last.EndedAt.After(d.CreatedAt.Add(-5*time.Millisecond)) && last.Outcome != ecssim.Completed && last.Outcome != ecssim.RolledBack
	rollingBack := a.Rollback && !last.FailedAt.IsZero() && last.EndedAt.After(last.FailedAt)
	ours := isUs(last.Caller) && a.sameSource(d, last) || last.carries != nil && a.sameSource(d, last.carries)
	stalled := !last.Healthy && a.canStall() && d.CreatedAt.Sub(last.CreatedAt) >= timeout-clockError
	switch {
	case !cutShort || stalled || a.carriesOverwrittenImage(d):
	case !rollingBack && (ours || !last.FailedAt.IsZero()):
	case d.raced || rollingBack && !last.failedBy(d.asOf):
		a.excuse(interruptedAfterLook, d.CreatedAt)
	case rollingBack:
		a.fail("%s interrupts the rollback of %s", a.at(d), a.at(last))
	case last.rollout && a.specChangedSince(a.copy(d.Caller), last, d.CreatedAt):
		a.excuse(newerSpecReplaces, d.CreatedAt)
	case a.seemedStalled(last, a.copy(d.Caller), d.CreatedAt):
		a.excuse(slowAtFirstLook, d.CreatedAt)
	default:
		a.fail("%s interrupts %s", a.at(d), a.at(last))
	}
}

// specChangedSince reports whether the spec that a copy had at t reached it after d's revision was registered.
func (a *audit) specChangedSince(c *replica, d *deployment, t time.Time) bool {
	r, _ := a.sim.Revision(d.Revision)
	before, now := c.fetched(r.RegisteredAt.Add(-clockError)), c.fetched(t)
	return !before.valid(a.Name) || slices.ContainsFunc(c.fetches, func(f fetch) bool {
		return !f.at.Before(before.at) && !f.at.After(t) && (!f.valid(a.Name) || f.wants(a.Name) != now.wants(a.Name))
	})
}

// seemedStalled reports whether, by t, all that a copy had been shown of d was what it is shown of one that stalls.
func (a *audit) seemedStalled(d *deployment, c *replica, t time.Time) bool {
	return a.canStall() && (a.seenShortOfTasks(d, c, t) || a.replacedLateUnseen(d, c, t) || a.shownByStaleRead(d, c, t))
}

// seenShortOfTasks reports whether, by t, a copy had seen d short of tasks after the
// timeout without having seen it gain one.
func (a *audit) seenShortOfTasks(d *deployment, c *replica, t time.Time) bool {
	if a.timeToFullCount() < timeout {
		return false
	}
	var first time.Time
	return a.looked(c, t, func(l look) bool {
		age := l.shows.Sub(d.CreatedAt)
		if first.IsZero() && age >= 0 {
			first = l.shows
		}
		return age >= 0 && age < a.timeToFullCount() && t.Sub(d.CreatedAt) >= timeout-clockError && l.shows.Sub(first) < a.timePerTask() && first.Sub(d.CreatedAt) > timeout-interval-maxStale
	})
}

// replacedLateUnseen reports whether history, which has no task counts, says that d was stopped after
// the timeout, and the copy had seen it neither gain a task nor have them all.
func (a *audit) replacedLateUnseen(d *deployment, c *replica, t time.Time) bool {
	if d.Outcome != ecssim.Superseded || d.EndedAt.After(t) || d.EndedAt.Add(a.timeToStop()).Sub(d.CreatedAt) < timeout-clockError || !a.hasHistory() {
		return false
	}
	var first time.Time
	return !d.Healthy || a.latestAt(t).index-d.index >= remembered || !a.looked(c, t, func(l look) bool {
		if a.latestAt(l.shows) != d {
			return false
		}
		if first.IsZero() {
			first = l.shows
		}
		return l.shows.Sub(d.CreatedAt) > a.timeToFullCount() || l.shows.Sub(first) > 2*a.timePerTask() && d.EndedAt.Add(a.timeToStop()).Sub(l.shows) < timeout-a.timePerTask()
	})
}

// shownByStaleRead reports whether d, which had no task up, was replaced just before the timeout and still shown after it.
func (a *audit) shownByStaleRead(d *deployment, c *replica, t time.Time) bool {
	return !d.Healthy && d.Outcome == ecssim.Superseded && a.looked(c, t, func(l look) bool {
		return a.latestAt(l.shows) == d && l.at.After(d.EndedAt) && l.at.Sub(d.CreatedAt) >= timeout-clockError
	})
}

// seemedStalledToAny is for what tags pass on from one copy to the next.
func (a *audit) seemedStalledToAny(d *deployment, t time.Time) bool {
	return slices.ContainsFunc(a.copies, func(c *replica) bool {
		return a.seemedStalled(d, c, t) && a.looked(c, t, func(l look) bool { return l.at.After(d.CreatedAt) })
	})
}
