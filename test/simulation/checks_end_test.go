package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// maxLookAge is the longest that faults, retries and quotas can put between our
// last look at a service and a write to it.
const maxLookAge = maxStale + 20*time.Second

func (a *audit) writesOnlyWhenAllowed() {
	calls := a.sim.Calls()
	for i, c := range calls {
		if !c.IsWrite() || !isUs(c.Caller) || subject(c.Request) != a.Name {
			continue
		}
		look := lastLook(calls[:i], c.Caller, a.Name)
		switch at := c.Time.Sub(a.began).Seconds(); {
		case a.observed:
			a.fail("%s at %.3fs, though the service is only observed", c.Operation, at)
		case a.pausedOver(look, c.Time):
			a.fail("%s at %.3fs, though the service is paused", c.Operation, at)
		case c.Time.Sub(look) > maxLookAge:
			a.fail("%s at %.3fs, %s after the last look at the service", c.Operation, at, c.Time.Sub(look))
		case time.Since(c.Time) < silentFor:
			a.fail("%s at %.3fs, long after the others stopped", c.Operation, at)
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
	for _, c := range a.sim.Calls() {
		if subject(c.Request) == a.Name && c.IsWrite() && (c.Fault == ecssim.LostReply || !isUs(c.Caller) && c.Operation == "UpdateService") {
			causes++
		}
	}
	spare := slices.DeleteFunc(a.sim.Revisions(a.Name), func(r ecssim.Revision) bool { return !isUs(r.Caller) || a.firstOf(r.ARN) != nil })
	if len(spare) > causes {
		a.fail("%d revisions of ours were never deployed, after only %d events", len(spare), causes)
	}
}

func (a *audit) firstOf(arn string) *deployment {
	if i := slices.IndexFunc(a.all, func(d *deployment) bool { return d.Revision == arn }); i >= 0 {
		return a.all[i]
	}
	return nil
}

// leavesNoLitter: what CI would clone next is not a revision of ours that failed or never ran.
func (a *audit) leavesNoLitter(statuses []reconcile.Status) {
	latest, ok := a.sim.Revision(a.Name)
	if !ok || !isUs(latest.Caller) {
		return
	}
	live, _ := a.sim.Service(cluster, a.Name)
	d, now := a.firstOf(latest.ARN), time.Now()
	switch {
	case d != nil && (!d.failedBy(now) || slices.ContainsFunc(live.Listed, func(l ecssim.ListedDeployment) bool { return l.Revision == latest.ARN })):
	case a.pausedOver(now, now) || a.head().files[a.Name].unparsable:
	case d == nil && slices.ContainsFunc(statuses, func(s reconcile.Status) bool { return s.Key.Name == a.Name && s.State == reconcile.Waiting }):
		// It is to be deployed when the halt is over.
	case !a.copy(latest.Caller).life.to.IsZero() || a.lostReply(latest):
		a.seen.limit("a crash or a lost reply can leave a spare revision")
	case d != nil && a.endedUnseen(d):
		a.seen.limit("a failure that another deploy overtook between two looks is not cleared away")
	default:
		a.fail("%s is the family's latest revision, but failed or never ran", short(latest.ARN))
	}
}

func (a *audit) lostReply(r ecssim.Revision) bool {
	return slices.ContainsFunc(a.sim.Calls(), func(c ecssim.Call) bool {
		return c.Operation == "RegisterTaskDefinition" && c.Resource == r.ARN && c.Fault == ecssim.LostReply
	})
}

// reportsTrueResults: no success or failure is claimed that did not happen.
func (a *audit) reportsTrueResults() {
	for _, c := range a.copies {
		for _, e := range c.actions {
			name := e.Details.Revision
			happened := func(so func(*deployment) bool) bool {
				return slices.ContainsFunc(a.all, func(d *deployment) bool { return short(d.Revision) == name && so(d) })
			}
			if e.Key.Name != a.Name {
				continue
			}
			switch e.Kind {
			case reconcile.EventRolloutSucceeded:
				a.seen.add(sawSuccess)
				if !happened(func(d *deployment) bool { return d.Outcome == ecssim.Completed && !d.EndedAt.After(e.Time) }) {
					a.fail("%s claims that %s rolled out", c.name, name)
				}
			case reconcile.EventRolloutFailed:
				a.seen.add(sawFailure)
				if !happened(func(d *deployment) bool { return !d.Healthy }) && a.hasHistory(a.service) {
					a.fail("%s claims that %s failed", c.name, name)
				}
			case reconcile.EventRevisionRewritten:
				a.seen.add(sawGap)
			}
		}
	}
}

// endsInATrueState: once the others stop, the service is in sync, or in a state whose reason is true.
func (a *audit) endsInATrueState(statuses []reconcile.Status) {
	i := slices.IndexFunc(statuses, func(s reconcile.Status) bool { return s.Key.Name == a.Name })
	if a.head().files[a.Name].unparsable {
		// A process that never saw the file whole cannot know whose it is.
		if i >= 0 && statuses[i].State != reconcile.Invalid {
			a.fail("its file is unparsable, but it ends %s", statuses[i].State)
		}
		return
	}
	if i < 0 {
		a.fail("it has no status")
		return
	}
	status, now := statuses[i], time.Now()
	live, _ := a.sim.Service(cluster, a.Name)
	have := a.contentOf(live.Primary.ARN)
	want := content{have.image, a.head().wants(a.Name)}
	primary := a.all[slices.IndexFunc(a.all, func(d *deployment) bool { return d.ID == live.Listed[0].ID })]
	a.seen.add("an end in " + string(status.State))

	drift := len(status.Changes) > 0
	held := []reconcile.State{reconcile.Paused, reconcile.Contested, reconcile.Waiting, reconcile.Drifted}
	if drift && have == want && a.hasUnknownDefault(live.Primary) && slices.Contains(held, status.State) {
		a.seen.limit("an unknown default shows as drift until a write is allowed")
		have.hand = "what ECS filled in"
	}

	var holds bool
	switch status.State {
	case reconcile.Paused:
		holds = a.pausedOver(now, now)
	case reconcile.InSync:
		holds = have == want && (!primary.rollout || !primary.failedBy(now) || a.tagsHidden(primary.Revision, now))
	case reconcile.Failed:
		holds = slices.ContainsFunc(a.all, func(d *deployment) bool { return d.content == want && (!d.Healthy || a.vanished(d)) })
	case reconcile.Contested:
		holds = have != want && a.isContested(primary, want)
	case reconcile.Waiting:
		failed := slices.DeleteFunc(slices.Clone(statuses), func(s reconcile.Status) bool { return s.State != reconcile.Failed && s.State != reconcile.Invalid })
		holds = have != want && len(failed) >= a.limits.HaltAfterFailures && status.Code == reconcile.CodeHeldByHalt
	case reconcile.Drifted:
		holds = have != want && a.observed
	}
	if !holds || status.State != reconcile.Paused && a.pausedOver(now, now) {
		a.fail("it ends %s (%s), with %v live and %v wanted", status.State, status.Reason, have, want)
	}
	if drift != (have != want) {
		a.fail("it ends with drift %t, with %v live and %v wanted", drift, have, want)
	}
}

// vanished reports whether d was replaced in a way that, without history, looks like a rollback.
func (a *audit) vanished(d *deployment) bool {
	return !a.hasHistory(a.service) && d.Outcome == ecssim.Superseded && a.all[d.index+1].Outcome == ecssim.RolledBack
}

func (a *audit) hasUnknownDefault(r ecssim.Revision) bool {
	return strings.Contains(string(r.JSON), "stopTimeout") || strings.Contains(string(r.JSON), "versionConsistency")
}

func (a *audit) isContested(primary *deployment, want content) bool {
	repairs := 0
	for _, d := range a.all {
		if !d.rollout || d.content.owned != want.owned {
			continue
		}
		repairs++
		wentBack := slices.ContainsFunc(a.all[d.index:], func(o *deployment) bool { return o.Revision == primary.Revision })
		if wentBack && d.number > primary.number {
			return true
		}
	}
	return repairs >= 3
}
