package simulation

import (
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

// S8: a person's rollback stands, and repairs are limited.

// A rollback is on-call taking the service from the change of our rollout to a revision that lacks it.
type rollback struct{ from, to *deployment }

// rollbackBy returns the rollback that a deployment is, if it is one.
func rollbackBy(to *deployment) (rollback, bool) {
	if to.Caller != byOnCall || !to.last().FailedAt.IsZero() && to.service.Rollback {
		return rollback{}, false
	}
	for _, from := range slices.Backward(to.earlier) {
		if from.rollout && from.content.owned == to.previous.content.owned {
			undone := from.content.owned != to.content.owned && from.number > to.number
			return rollback{from, to}, undone && from.RolledBackTo == "" && !from.takenBack()
		}
	}
	return rollback{}, false
}

// inSpec reports whether a spec still has the whole change that was rolled back.
func (r rollback) inSpec(spec owned) bool {
	return spec.agreesAt(r.from.content.owned, r.from.content.owned, r.to.content.owned)
}

// isUndecided reports whether a spec still has the change that was rolled back, or has a part of
// it and differs in the rest only by a commit from before the rollback.
func (a *audit) isUndecided(r rollback, spec owned) bool {
	from, to := r.from.content.owned, r.to.content.owned
	keeps := func(ours, theirs, wanted string) bool { return ours != theirs && ours == wanted }
	hasPart := keeps(from.setting, to.setting, spec.setting) || keeps(from.shared, to.shared, spec.shared) || keeps(from.hand, to.hand, spec.hand)
	return r.inSpec(spec) || hasPart && slices.ContainsFunc(a.copies, func(c *replica) bool {
		return slices.ContainsFunc(c.fetches, func(f fetch) bool {
			inUse := !f.at.Before(c.fetched(r.to.CreatedAt.Add(-clockError)).at) && f.at.Before(r.to.CreatedAt.Add(clockError))
			return inUse && spec.agreesAt(f.wants(a.Name), from, to)
		})
	})
}

// specHeld reports whether every fetch, from our rollout until t, had the change.
func (a *audit) specHeld(r rollback, t time.Time) bool {
	return !slices.ContainsFunc(a.copies, func(c *replica) bool {
		return slices.ContainsFunc(c.fetches, func(f fetch) bool {
			inUse := c.life.overlaps(r.from.CreatedAt, t) && !f.at.After(t) && !f.at.Before(c.fetched(r.from.CreatedAt).at)
			return inUse && f.valid(a.Name) && !r.inSpec(f.wants(a.Name))
		})
	})
}

func (a *audit) undoesNoRollback(d *deployment) {
	for _, to := range slices.Backward(d.earlier) {
		r, ok := rollbackBy(to)
		switch {
		case to.rollout && !to.takenBack():
			return
		case !ok || !r.inSpec(d.content.owned) || r.inSpec(d.previous.content.owned) || !a.specHeld(r, d.CreatedAt) || a.carriesOverwrittenImage(d):
		case a.ranChangeAgain(r, d):
		case slices.ContainsFunc(d.since(to), func(further *deployment) bool { // it adds to the paths at which a commit ends the hold
			return further.Caller == byOnCall && !a.specHeld(rollback{r.from, further}, d.CreatedAt)
		}):
		case to.CreatedAt.After(d.asOf.Add(-time.Millisecond)): // S2 puts it back
		default:
			a.couldNotKnow(r, d)
			return
		}
	}
}

// ranChangeAgain reports whether, between a rollback and d, the service came to run the change after all:
// a deployment of it completed, or one failed and ECS went back to it.
func (a *audit) ranChangeAgain(r rollback, d *deployment) bool {
	return slices.ContainsFunc(append(slices.Clip(d.since(r.to)), r.to), func(o *deployment) bool {
		return o.Outcome == ecssim.Completed && r.inSpec(o.content.owned) || o.Outcome == ecssim.RolledBack && r.inSpec(a.contentOf(o.RolledBackTo).owned)
	})
}

func (a *audit) couldNotKnow(r rollback, d *deployment) {
	sender := a.copy(d.Caller)
	shown := func(l look) bool {
		return a.latestAt(l.shows) == r.to && a.knewOf(r.from, l.by, l.at) && l.by.fetched(l.at).valid(a.Name)
	}
	switch {
	case a.looked(sender, d.CreatedAt, func(l look) bool { return shown(l) && a.undisturbed(l) }),
		a.couldTagService(d.asOf, shown),
		a.inHistory(r.from, sender, d.CreatedAt) && !a.tagsHidden(r.from.Revision, d.CreatedAt):
		a.fail("%s undoes %s, a rollback of %s", a.at(d), a.at(r.to), a.at(r.from))
	case a.inHistory(r.from, sender, d.CreatedAt):
		a.excuse(revisionForgotten, d.CreatedAt)
	default:
		a.excuse(rollbackUnknownWithoutHistory, d.CreatedAt)
	}
}

// isNoEndlessRepair counts the rollouts of one spec. Those from another source are edits like any other.
func (a *audit) isNoEndlessRepair(d *deployment) {
	const allowed = 1 + 3 // the first, and three repairs
	all, known := 1, 1
	for _, old := range slices.Backward(d.earlier) {
		if !old.rollout || !a.sameSource(d, old) {
			continue
		}
		if old.content.owned != d.content.owned {
			break
		}
		if !old.failedBy(d.CreatedAt) && !old.takenBack() && !old.raced {
			all++
			if a.knewOf(old, a.copy(d.Caller), d.CreatedAt) && !a.passedForNewSpec(old) {
				known++
			}
		}
	}
	switch {
	case d.raced || all <= allowed:
	case known <= allowed:
		a.excuse(repairsUnknown, d.CreatedAt)
	default:
		a.fail("%s is rollout %d of one spec within an hour", a.at(d), known)
	}
}

// passedForNewSpec reports whether d undid another source's rollout from before its sender had
// its spec. To the sender, that looks like any commit that follows another.
func (a *audit) passedForNewSpec(d *deployment) bool {
	for _, other := range slices.Backward(d.earlier) {
		if other.rollout {
			return !a.sameSource(d, other) && a.specChangedSince(a.copy(d.Caller), other, d.CreatedAt)
		}
	}
	return false
}
