package simulation

import (
	"slices"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// S4: no success or failure is claimed that did not happen.

func (a *audit) reportsTrueResults() {
	for _, c := range a.copies {
		for _, e := range c.events {
			if e.Key.Name != a.Name {
				continue
			}
			if slices.Contains(rareCodes, e.Code) || slices.Contains(wantedWithWaves, sawCode(e.Code)) {
				a.seen.add(sawCode(e.Code))
			}
			switch {
			case e.Kind == reconcile.EventRolloutSucceeded:
				a.succeeded(c, e)
			case e.Kind == reconcile.EventRolloutFailed:
				a.failed(c, e)
			case e.Kind == reconcile.EventRevisionRewritten:
				a.seen.add(sawGap)
			case e.State == reconcile.InSync:
				a.changeHasRun(c, e)
			case e.Code == reconcile.CodeOutdatedSpecs:
				a.anotherCopyWasLater(c, e)
			}
		}
	}
}

// deployed reports whether so is true of a deployment of the revision that an event names.
func (a *audit) deployed(e reconcile.Event, so func(*deployment) bool) bool {
	return slices.ContainsFunc(a.all, func(d *deployment) bool { return short(d.Revision) == e.Details.Revision && so(d) })
}

func (a *audit) succeeded(c *replica, e reconcile.Event) {
	a.seen.add(sawSuccess)
	if !a.deployed(e, func(d *deployment) bool { return d.completedBy(e.Time) }) {
		a.fail("%s claims that %s rolled out", c.name, e.Details.Revision)
	}
}

func (a *audit) failed(c *replica, e reconcile.Event) {
	a.seen.add(sawFailure)
	switch {
	case a.deployed(e, func(d *deployment) bool { return d.mayHaveFailedBy(e.Time) }):
	case a.deployed(e, func(d *deployment) bool { return a.seemedStalled(d, c, e.Time) }):
		a.excuse(slowAtFirstLook, e.Time)
	case a.deployed(e, a.vanished):
		a.excuse(supersededLooksFailed, e.Time)
	default:
		a.fail("%s claims at %s that %s failed", c.name, a.clock(e.Time), e.Details.Revision)
	}
}

// vanished reports whether d was replaced in a way that, without history, looks like a rollback.
func (a *audit) vanished(d *deployment) bool {
	if a.hasHistory() {
		return false
	}
	for d.Outcome == ecssim.Superseded && d.next != nil {
		if d = d.next; d.RolledBackTo != "" {
			return true
		}
	}
	return false
}

// changeHasRun: a service is not in sync while the only deployment to carry our change is unfinished.
func (a *audit) changeHasRun(c *replica, e reconcile.Event) {
	shown := lastLook(slices.DeleteFunc(slices.Clone(a.calls), func(call ecssim.Call) bool { return call.Time.After(e.Time) }), c.name, a.Name)
	d := a.targetAt(shown)
	if d.carries == nil || short(d.Revision) != e.Details.Revision || d.completedBy(e.Time) {
		return
	}
	// To a copy that did not see the edit, the clone of another copy's repair is an image deploy, of a spec that has run.
	if d.carries.Caller != c.name && slices.ContainsFunc(d.earlier, func(o *deployment) bool { return o.Outcome == ecssim.Completed && o.content.owned == d.content.owned }) {
		return
	}
	if a.knewOf(d.carries, c, e.Time) {
		a.fail("%s says in_sync at %s, though %s, which carries the change of %s, has not completed", c.name, a.clock(e.Time), a.at(d), a.at(d.carries))
	} else {
		a.excuse(carriedChangeUnknown, e.Time)
	}
}
