package simulation

import (
	"slices"
)

// S5: what failed is not sent again.

func (a *audit) didNotFailBefore(d *deployment) {
	sender := a.copy(d.Caller)
	for _, old := range d.earlier {
		if !old.rollout || old.content != d.content || !old.failedBy(d.asOf.Add(-clockError)) {
			continue
		}
		known := func(l look) bool { return a.knewOfFailure(old, l) }
		switch {
		case a.looked(sender, d.CreatedAt, func(l look) bool { return known(l) && a.undisturbed(l) }),
			a.couldTagService(d.asOf, known):
			a.fail("%s sends again what failed as %s", a.at(d), a.at(old))
		case !a.inHistory(old, sender, d.CreatedAt):
			a.excuse(failureUnknownWithoutHistory, d.CreatedAt)
		case a.hidesFailure(old):
			a.excuse(failureShownAsSuperseded, d.CreatedAt)
		case a.isForgotten(old, d):
			a.excuse(revisionForgotten, d.CreatedAt)
		default:
			a.fail("%s sends again what failed as %s", a.at(d), a.at(old))
		}
	}
}

// isForgotten reports whether, by the time of d, ECS would not describe old, and
// the live revision was one that had not been, or could not be, tagged with its failure.
func (a *audit) isForgotten(old, d *deployment) bool {
	live, _ := a.sim.Revision(d.Previous)
	return old.Caller != d.Caller && a.options.Quirks.ForgetUnusedInactive && a.tagsHidden(old.Revision, d.CreatedAt) &&
		(live.Status != "ACTIVE" || slices.ContainsFunc(d.since(old), func(o *deployment) bool { return !o.rollout }))
}
