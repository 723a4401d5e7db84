package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

// S9: a bad commit stays small.

// isWithinLimit counts the rollouts that the sender started, and those that it found running.
func (a *audit) isWithinLimit(d *deployment) {
	sender, t := a.copy(d.Caller), d.CreatedAt
	all, known := 1, 1
	for _, other := range a.others {
		o := other.latestAt(t)
		baked := o.Healthy && t.Sub(o.CreatedAt) >= other.timeToFullCount()+timeout-clockError
		if !o.rollout || !o.runningAt(t.Add(clockError)) || baked || !a.sameSource(d, o) {
			continue
		}
		all++
		found := other.knewOf(o, sender, t) && other.onlySaw(sender, t, o.CreatedAt) && sender.fetched(t).valid(other.Name) && !other.seemedStalled(o, sender, t)
		if (o.Caller == d.Caller || found) && !other.unreadable(sender, t) {
			known++
		}
	}
	switch {
	case known > a.limits.MaxConcurrent:
		a.failFleet("%s makes %d rollouts at once", a.at(d), known)
	case all > a.limits.MaxConcurrent:
		a.excuse(limitIsPerCopy, d.CreatedAt)
	}
}

// onlySaw reports whether a copy had looked at the service by t, and never as it was before since.
func (a *audit) onlySaw(c *replica, t, since time.Time) bool {
	return a.looked(c, t, func(look) bool { return true }) && !a.looked(c, t, func(l look) bool { return l.shows.Before(since) })
}

// unreadable reports whether, by t, a copy had not read any revision that the service has run.
func (a *audit) unreadable(c *replica, t time.Time) bool {
	return !slices.ContainsFunc(a.calls, func(call ecssim.Call) bool {
		return call.Caller == c.name && call.Time.Before(t) && call.Operation == "DescribeTaskDefinition" && answered(call) && a.firstOf(call.Resource) != nil
	})
}

// waitsUntilAllAreCompared: a service that has yet to be read may be one that failed.
func (a *audit) waitsUntilAllAreCompared(d *deployment) {
	sender, t := a.copy(d.Caller), d.CreatedAt
	for _, other := range a.others {
		i := slices.IndexFunc(sender.fetches, func(f fetch) bool { return f.valid(other.Name) })
		if i < 0 || other.observed || !other.unreadable(sender, t) || other.deletedBetween(sender.life.from, t) {
			continue
		}
		// A rollout that had its slot before the fetch goes ahead.
		if validFor := t.Sub(sender.fetches[i].at); validFor < timeout && (i == 0 || validFor > maxLookAge) && sender.fetched(t).valid(other.Name) {
			a.failFleet("%s starts before %s has been compared", a.at(d), other.Name)
		}
	}
}

func (a *audit) startsDuringNoHalt(d *deployment) {
	sender := a.copy(d.Caller)
	if sender.otherSource != nil || a.mayCountAsFailed(d.CreatedAt) {
		return
	}
	t := d.CreatedAt
	var all, known []string
	for _, other := range a.others {
		f := other.standingFailure(t)
		if f == nil || !other.looked(sender, t, func(l look) bool { return other.showsHalt(f, l, t) }) && other.looked(sender, t, func(look) bool { return true }) {
			continue
		}
		if a.isOutsideHalt(d, other) {
			continue
		}
		if all = append(all, other.Name); other.failureWasKnown(f, sender, t) {
			known = append(known, other.Name)
		}
	}
	switch {
	case len(known) >= a.limits.HaltAfterFailures:
		a.failFleet("%s starts during a halt: ours failed on %s", a.at(d), strings.Join(known, ", "))
	case len(all) >= a.limits.HaltAfterFailures:
		a.excuse(haltUnknown, d.CreatedAt)
	}
}

// showsHalt reports whether a look came after f was over, and in time to hold a rollout at t.
func (a *audit) showsHalt(f *deployment, l look, t time.Time) bool {
	over := f.failedAt().Add(clockError)
	if a.Rollback {
		over = f.EndedAt
	}
	return l.shows.After(over) && (a.onlySaw(l.by, t, over) || l.at.Add(faultTime).Before(t) && a.undisturbed(l))
}

func (a *audit) failureWasKnown(f *deployment, c *replica, t time.Time) bool {
	known := func(l look) bool { return a.knewOfFailure(f, l) }
	return !a.unreadable(c, t) && (a.looked(c, t, func(l look) bool { return known(l) && a.undisturbed(l) }) ||
		a.couldTagService(c.life.from, known) ||
		a.inHistory(f, c, t) && !a.hidesFailure(f) && !a.tagsHidden(f.Revision, t) && !a.looksReverted(f, c, t))
}

// looksReverted reports whether, at t, both the service and a copy's spec were rid of all that f changed.
// History does not show whether the service was in sync in between.
func (a *audit) looksReverted(f *deployment, c *replica, t time.Time) bool {
	for _, good := range slices.Backward(a.all) {
		if good.completedBy(t) {
			before, failed := good.content.owned, f.content.owned
			return c.fetched(t).wants(a.Name).agreesAt(before, before, failed) && a.targetAt(t).content.agreesAt(before, before, failed)
		}
	}
	return false
}

// standingFailure returns our last rollout that failed by t, if nothing since could have made it stop counting.
func (a *audit) standingFailure(t time.Time) *deployment {
	for _, f := range slices.Backward(a.all) {
		if !f.rollout || !f.failedBy(t) || a.copy(f.Caller).otherSource != nil {
			continue
		}
		if a.pausedBetween(f.CreatedAt, t) || a.deletedBetween(f.CreatedAt, t) || a.looked(nil, t, func(l look) bool { return l.at.After(f.CreatedAt) && a.showsInSync(l) }) {
			return nil
		}
		return f
	}
	return nil
}

// showsInSync reports whether a look showed a spec that the copy had, or was about to
// have, and no unfinished deployment of our change.
func (a *audit) showsInSync(l look) bool {
	d := a.targetAt(l.shows)
	matches := func(t time.Time) bool { return d.content.owned == l.by.fetched(t).wants(a.Name) }
	followed := d.rollout || d.carries != nil && a.knewOf(d.carries, l.by, l.at)
	return (matches(l.at) || matches(l.at.Add(interval))) && (d.completedBy(l.at.Add(passTime)) || !followed || d.rollout && !a.knewOf(d, l.by, l.at))
}

// mayCountAsFailed reports whether our change failed on the service, and no copy that is
// running at t has been sure to see it in sync since.
func (a *audit) mayCountAsFailed(t time.Time) bool {
	for _, f := range slices.Backward(a.all) {
		seemedFailed := f.mayHaveFailedBy(t) || a.vanished(f) || a.seemedStalledToAny(f, t)
		if f.CreatedAt.Before(t) && seemedFailed && (f.rollout || f.carries != nil || a.carriesUntriedChange(f) || a.cameToBeDue(f, t)) {
			return slices.ContainsFunc(a.copies, func(c *replica) bool {
				return c.life.covers(t, t) && (!a.sawRecovery(c, f, t) || a.wantedAgain(c, f, t))
			})
		}
	}
	return false
}

// carriesUntriedChange reports whether d has a change that has yet to run, from a revision of
// ours that had never completed, as a deployer's clone of the family's latest is.
func (a *audit) carriesUntriedChange(d *deployment) bool {
	for _, good := range slices.Backward(d.earlier) {
		if good.Outcome == ecssim.Completed {
			return good.content.owned != d.content.owned && slices.ContainsFunc(a.ourRevisions(), func(r ecssim.Revision) bool {
				ran := slices.ContainsFunc(d.earlier, func(o *deployment) bool { return o.Revision == r.ARN && o.Outcome == ecssim.Completed })
				return r.Number < d.number && a.contentOf(r.ARN).owned == d.content.owned && !ran
			})
		}
	}
	return false
}

// cameToBeDue reports whether, by t, a look called for a rollout of just what someone else had deployed as d.
func (a *audit) cameToBeDue(d *deployment, t time.Time) bool {
	return a.looked(nil, t, func(l look) bool {
		live := a.targetAt(l.shows).content
		return l.shows.After(d.CreatedAt) && live != d.content && d.content == content{live.image, l.by.fetched(l.at).wants(a.Name)}
	})
}

// wantedAgain reports whether, between f and t, a copy's spec went back to one that had failed.
func (a *audit) wantedAgain(c *replica, f *deployment, t time.Time) bool {
	for i, fetched := range c.fetches {
		want := fetched.wants(a.Name)
		changed := i == 0 || want != c.fetches[i-1].wants(a.Name)
		if changed && fetched.at.After(f.CreatedAt) && !fetched.at.After(t) &&
			slices.ContainsFunc(a.all, func(d *deployment) bool { return d.content.owned == want && d.failedBy(fetched.at) }) {
			return true
		}
	}
	return false
}

func (a *audit) sawRecovery(c *replica, f *deployment, t time.Time) bool {
	return a.looked(c, t.Add(-faultTime), func(l look) bool {
		d := a.latestAt(l.shows)
		steady := d.index >= f.index && (d.completedBy(l.shows) || d.Outcome == ecssim.RolledBack && d.EndedAt.Before(l.shows))
		want := c.fetched(l.at).wants(a.Name)
		return steady && a.couldWrite(l) && a.targetAt(l.shows).content.owned == want && c.fetched(l.at.Add(passTime)).wants(a.Name) == want
	})
}
