package simulation

import (
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// S6: no litter, and nothing is cleared away that is someone else's or in use.

// ourRevisions returns those that we registered for the service.
func (a *audit) ourRevisions() []ecssim.Revision {
	return slices.DeleteFunc(a.sim.Revisions(a.family), func(r ecssim.Revision) bool {
		return !isUs(r.Caller) || r.Tags[reconcile.TagPrefix+"service"] != cluster+"/"+a.Name
	})
}

func (a *audit) deregistersOnlyWhatIsOursAndUnused() {
	for _, c := range a.calls {
		if c.Operation != "DeregisterTaskDefinition" || c.Code != "" {
			continue
		}
		r, _ := a.sim.Revision(c.Resource)
		shown := lastLook(slices.DeleteFunc(slices.Clone(a.calls), func(o ecssim.Call) bool { return o.Time.After(c.Time) }), c.Caller, a.Name)
		switch d := a.targetAt(c.Time); {
		case !isUs(r.Caller):
			a.fail("%s deregisters %s at %s, which is not ours", c.Caller, short(r.ARN), a.clock(c.Time))
		case d.Revision != r.ARN || a.deletedBetween(d.CreatedAt, c.Time):
		case d.CreatedAt.Before(shown):
			a.fail("%s deregisters %s at %s, which the service runs", c.Caller, short(r.ARN), a.clock(c.Time))
		default:
			a.excuse(deployedAfterLook, c.Time)
		}
	}
}

// registrationsAreBounded: a revision that is never deployed has a cause outside us.
func (a *audit) registrationsAreBounded() {
	causes := len(a.copies) // each can meet an unknown default, or crash
	for i := 1; i < len(a.commits); i++ {
		if a.commits[i].files[a.Name] != a.commits[i-1].files[a.Name] || a.commits[i].shared != a.commits[i-1].shared {
			causes++
		}
	}
	for _, c := range a.calls {
		if c.IsWrite() && c.Code == "" && !answered(c) {
			causes++
		}
	}
	for _, d := range a.all[1:] {
		if !isUs(d.Caller) {
			causes++
		}
	}
	spare := slices.DeleteFunc(a.ourRevisions(), func(r ecssim.Revision) bool { return a.firstOf(r.ARN) != nil })
	if len(spare) > causes {
		a.fail("%d revisions of ours were never deployed, after only %d events", len(spare), causes)
	}
}

// leavesNoLitter: no revision of ours that never ran stays ACTIVE, and what CI would clone next did not fail.
func (a *audit) leavesNoLitter() {
	latest, _ := a.sim.Revision(a.family)
	for _, r := range a.ourRevisions() {
		switch d := a.firstOf(r.ARN); {
		case r.Status != "ACTIVE" || slices.ContainsFunc(a.others, func(o *audit) bool { return o.firstOf(r.ARN) != nil }):
		case d == nil:
			a.hasReasonToBeSpare(r)
		case r.ARN == latest.ARN && d.rollout && d.failedBy(time.Now()):
			a.hasReasonToRemain(d)
		}
	}
}

func (a *audit) hasReasonToBeSpare(r ecssim.Revision) {
	now, registrar := time.Now(), a.copy(r.Caller)
	// A revision is due while it is the spec on top of what was live when it was made.
	due := func(c commit, t time.Time) bool {
		return a.contentOf(r.ARN).owned == c.wants(a.Name) && a.targetAt(t).content.owned != c.wants(a.Name) && a.targetAt(t).content.image == a.contentOf(r.ARN).image
	}
	couldClear := a.looked(registrar, now, func(l look) bool {
		return l.shows.After(r.RegisteredAt) && !due(l.by.fetched(l.at).commit, l.shows) && a.couldWrite(l)
	})
	lostReply := a.registeredUnanswered(r)
	// Memory goes with the process, and with the service.
	orphaned := !couldClear && registrar.ended() || a.deletedBetween(r.RegisteredAt, now) || lostReply && a.isBeyondSearch(r)
	switch {
	case due(a.head(), now) && !orphaned: // it is deployed when the wait is over
	case lostReply && a.followsLostSpare(r):
		a.fail("%s is one of a pile that lost replies left", short(r.ARN))
	case a.leftAlone() && !couldClear:
		a.excuse(litterLeftAlone, r.RegisteredAt)
	case orphaned && a.isUnrecognizable(r):
		a.excuse(spareNotRecognized, r.RegisteredAt)
	case orphaned && a.isHidden(r):
		a.excuse(spareNotFound, r.RegisteredAt)
	default:
		a.fail("%s never ran, and is still ACTIVE", short(r.ARN))
	}
}

// registeredUnanswered reports whether the copy that registered r got an error instead of the reply.
func (a *audit) registeredUnanswered(r ecssim.Revision) bool {
	return slices.ContainsFunc(a.calls, func(c ecssim.Call) bool {
		return c.Operation == "RegisterTaskDefinition" && c.Resource == r.ARN && !answered(c)
	})
}

// isBeyondSearch reports whether even the copy that asked for r could not find it by its tags: too many
// were registered after it, or it has an unknown default and might be a clone of one whose tags are hidden.
func (a *audit) isBeyondSearch(r ecssim.Revision) bool {
	all := a.sim.Revisions(a.family)
	for _, earlier := range slices.Backward(all[:r.Number-1]) {
		if hasUnknownDefault(r) && a.tagsHidden(earlier.ARN, r.RegisteredAt.Add(faultTime)) {
			return true
		}
		if r.RegisteredAt.Sub(earlier.RegisteredAt) > slowRegistration+registrationWindow+clockError {
			break
		}
	}
	return len(all)-r.Number >= searched
}

// followsLostSpare reports whether the two revisions before r are spares of the same request by the same copy.
func (a *audit) followsLostSpare(r ecssim.Revision) bool {
	before := a.sim.Revisions(a.family)[max(r.Number-3, 0) : r.Number-1]
	return !slices.ContainsFunc(before, func(o ecssim.Revision) bool {
		return o.Caller != r.Caller || o.Status != "ACTIVE" || a.contentOf(o.ARN) != a.contentOf(r.ARN) || !a.registeredUnanswered(o)
	})
}

// isUnrecognizable reports whether r's tags do not tell it from a deployer's clone:
// ECS stored other content than they name, or was slow and the copy that asked is gone.
func (a *audit) isUnrecognizable(r ecssim.Revision) bool {
	retagged := slices.ContainsFunc(a.calls, func(c ecssim.Call) bool {
		return c.Operation == "TagResource" && c.Resource == r.ARN && c.Code == ""
	})
	slow := slices.ContainsFunc(a.calls, func(c ecssim.Call) bool { return c.Resource == r.ARN && c.Fault == ecssim.LateServerError })
	return hasUnknownDefault(r) && !retagged || slow && a.copy(r.Caller).ended()
}

// isHidden reports whether a copy that had not heard of r had no cause to find it. It
// reads only the family's latest revision, and only before it registers one for the service.
func (a *audit) isHidden(r ecssim.Revision) bool {
	later := a.sim.Revisions(a.family)[r.Number:]
	if len(later) == 0 {
		return true
	}
	next := later[0]
	if !slices.ContainsFunc(a.ourRevisions(), func(o ecssim.Revision) bool { return o.ARN == next.ARN }) {
		return true
	}
	// Two copies can register at the same moment, and one that finds a revision leaves it to the other for a while.
	finder := a.copy(next.Caller)
	return next.Caller != r.Caller && a.copy(r.Caller).life.overlaps(finder.life.from, next.RegisteredAt) ||
		finder.ended() && !a.looked(finder, time.Now(), func(l look) bool { return l.at.After(next.RegisteredAt) && a.couldWrite(l) })
}

func (a *audit) hasReasonToRemain(d *deployment) {
	live, _ := a.sim.Service(cluster, a.Name)
	// A new process that finds the service in sync has no cause to read history, unless a service tag gives it one.
	known := func(l look) bool { return a.knewOfFailure(d, l) && !a.showsInSync(l) }
	couldClear := func(c *replica) bool {
		return a.looked(c, time.Now(), func(l look) bool {
			return a.isUnlistedAt(d, l.shows) && a.couldWrite(l) &&
				(a.looked(c, l.at, known) || a.inHistory(d, c, l.at) && !a.hidesFailure(d) && a.failureStoodInTag(d, known, c.life.from))
		})
	}
	switch {
	case slices.ContainsFunc(live.Listed, func(l ecssim.ListedDeployment) bool { return l.Revision == d.Revision }):
	case slices.ContainsFunc(a.all[d.index+1:], func(o *deployment) bool { return o.Revision == d.Revision }): // someone chose it
	case slices.ContainsFunc(a.copies, couldClear) && !a.deletedBetween(d.CreatedAt, time.Now()):
		a.fail("%s is the family's latest revision, but failed", short(d.Revision))
	case a.leftAlone():
		a.excuse(litterLeftAlone, d.CreatedAt)
	default:
		a.excuse(failedRevisionUnseen, d.CreatedAt)
	}
}

// failureStoodInTag reports whether a service tag could have d's failure at t, with no cause to say that it is over.
func (a *audit) failureStoodInTag(d *deployment, known func(look) bool, t time.Time) bool {
	return a.couldTagService(t, known) && !a.looked(nil, t, func(l look) bool { return l.at.After(d.CreatedAt) && a.showsInSync(l) })
}

// isUnlistedAt reports whether, by t, the service had got rid of d.
func (a *audit) isUnlistedAt(d *deployment, t time.Time) bool {
	return d.Outcome == ecssim.RolledBack && d.EndedAt.Before(t) || slices.ContainsFunc(a.all[d.index+1:], func(later *deployment) bool {
		return !later.EndedAt.IsZero() && later.EndedAt.Before(t) && later.Outcome != ecssim.Superseded
	})
}
