package simulation

import (
	"slices"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// S11: an old snapshot never replaces a revision that another copy made after its fetch, whatever ECS's clock says.

func (a *audit) isNotOutdated(d *deployment) {
	newer := d.previous
	r, _ := a.sim.Revision(newer.Revision)
	switch {
	case !newer.rollout || d.raced || newer.Caller == d.Caller || r.Caller == d.Caller || newer.content.owned == d.content.owned:
	case r.RegisteredAt.Sub(a.copy(d.Caller).fetched(d.CreatedAt).at) <= slowRegistration+clockError:
	case newer.failedBy(d.CreatedAt) || a.carriesOverwrittenImage(d):
	case a.tagsHidden(r.ARN, d.CreatedAt):
		a.excuse(revisionForgotten, d.CreatedAt)
	default:
		a.fail("%s, from an older snapshot, replaces %s", a.at(d), a.at(newer))
	}
}

// anotherCopyWasLater: no other copy is blamed for a revision from before the fetch.
func (a *audit) anotherCopyWasLater(c *replica, e reconcile.Event) {
	fetchedAt := c.fetched(e.Time.Add(-maxLookAge)).at // the pass may have begun before the last fetch
	if fetchedAt.IsZero() {
		fetchedAt = c.life.from
	}
	if !slices.ContainsFunc(a.sim.Revisions(a.family), func(r ecssim.Revision) bool {
		return isUs(r.Caller) && r.Caller != c.name && r.RegisteredAt.Before(e.Time) && r.RegisteredAt.After(fetchedAt.Add(-2*clockError))
	}) {
		a.fail("%s says at %s that its specs are outdated, but no other copy has registered since they were fetched", c.name, a.clock(e.Time))
	}
}
