package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// remembered is how many of a service's deployments a process keeps in memory.
const remembered = 12

type violation struct{ service, text string }

// focus returns the service whose timeline explains v, or "" for all.
func (v violation) focus() string {
	if strings.HasSuffix(v.text, "at once") {
		return ""
	}
	return v.service
}

// An audit is the checking of one service. Where ECS makes a guarantee impossible,
// the check calls limit, with the words that docs/safety.md has for it.
type audit struct {
	*world
	*service
	all        []*deployment
	seen       *coverage
	violations *[]violation
}

func (a *audit) fail(format string, args ...any) {
	*a.violations = append(*a.violations, violation{a.Name, fmt.Sprintf(format, args...)})
}

func (a *audit) at(d *deployment) string {
	return fmt.Sprintf("%s's %s at %.3fs", d.Caller, short(d.Revision), d.CreatedAt.Sub(a.began).Seconds())
}

func (w *world) check(statuses []reconcile.Status, seen *coverage) []violation {
	var violations []violation
	var audits []*audit
	for _, s := range w.services {
		audits = append(audits, &audit{w, s, w.deployments(s), seen, &violations})
	}
	for _, a := range audits {
		for _, d := range a.all {
			if d.rollout {
				seen.add(sawRollout)
				a.keepsImage(d)
				a.changesSomething(d)
				a.interruptsNobody(d)
				a.didNotFailBefore(d)
				a.undoesNoRollback(d)
				a.isNoEndlessRepair(d)
				a.isNotOutdated(d)
				a.isWithinLimit(d, audits)
			} else if d.restore {
				seen.add(sawRestore)
				a.restoresWhatWasOverwritten(d)
			}
		}
		a.writesOnlyWhenAllowed()
		a.registrationsAreBounded()
		a.leavesNoLitter(statuses)
		a.reportsTrueResults()
		a.endsInATrueState(statuses)
	}
	return violations
}

// keepsImage: no deploy by CI is lost.
func (a *audit) keepsImage(d *deployment) {
	lost := d.previous
	switch {
	case d.content.image == lost.content.image || a.carriesOverwrittenImage(d):
	case !d.raced && !lost.failedBy(d.CreatedAt) && !a.all[d.index-1].failedBy(d.CreatedAt):
		a.fail("%s changes the image from %s to %s", a.at(d), lost.content.image, d.content.image)
	case !lost.Healthy: // it would never have run
	default:
		a.seen.add(sawOverwrite)
		a.isGivenBack(d, lost)
	}
}

// carriesOverwrittenImage reports whether d restores a deploy whose revision can no longer be deployed.
func (a *audit) carriesOverwrittenImage(d *deployment) bool {
	theirs := a.lastByOthers(d)
	r, _ := a.sim.Revision(theirs.Revision)
	return theirs.content.image == d.content.image && r.Status != "ACTIVE" && isUs(a.all[d.index-1].Caller)
}

func (a *audit) isGivenBack(d, lost *deployment) {
	for _, next := range a.all[d.index+1:] {
		if next.content.image == lost.content.image || !isUs(next.Caller) {
			return // given back, or someone has deployed since, and theirs stands
		}
	}
	now := time.Now()
	switch call := a.callOf(d); {
	case a.pausedOver(now, now) || a.head().files[a.Name].unparsable:
		a.seen.limit("an overwritten deploy stays so while its service is paused or its spec unreadable")
	case d.restore && !a.copy(d.Caller).life.to.IsZero():
		a.seen.limit("a restore that overwrites another deploy looks like a rollback to the next process")
	case !a.hasHistory(a.service) && (call.Fault == ecssim.LostReply || !a.copy(d.Caller).life.to.IsZero() || a.options.Quirks.DropIdleDeployments):
		a.seen.limit("without history, only the reply shows an overwritten deploy")
	default:
		a.fail("%s overwrote %s, which was never given back", a.at(d), a.at(lost))
	}
}

// lastByOthers returns the last deployment before d that is someone else's and
// that ECS had not undone.
func (a *audit) lastByOthers(d *deployment) *deployment {
	p := a.all[d.index-1]
	for p.previous != nil && (isUs(p.Caller) || p.failedBy(d.asOf)) {
		p = p.previous
	}
	return p
}

// restoresWhatWasOverwritten: no rolled-back image comes back.
func (a *audit) restoresWhatWasOverwritten(d *deployment) {
	if d.raced {
		a.keepsImage(d) // it has overwritten another in turn
		return
	}
	switch ours, theirs := a.all[d.index-1], a.lastByOthers(d); {
	case isUs(ours.Caller) && theirs.Revision == d.Revision:
	case ours.raced && !a.hasHistory(a.service) && a.options.Quirks.DropIdleDeployments && theirs.CreatedAt.After(ours.asOf):
		a.seen.limit("without history, only the reply shows an overwritten deploy")
	default:
		a.fail("%s brings back a revision that we had not overwritten; the last by others is %s", a.at(d), a.at(theirs))
	}
}

// changesSomething: no deployment changes nothing.
func (a *audit) changesSomething(d *deployment) {
	switch {
	case d.content != d.previous.content:
	case d.raced:
		a.seen.limit("two writers can send the same change at the same moment")
	default:
		a.fail("%s changes nothing", a.at(d))
	}
}

func (a *audit) interruptsNobody(d *deployment) {
	last := a.all[d.index-1]
	cutShort := last.EndedAt.After(d.CreatedAt.Add(-5*time.Millisecond)) && last.Outcome != ecssim.Completed && last.Outcome != ecssim.RolledBack
	switch {
	case d.raced || !cutShort || d.CreatedAt.Sub(last.CreatedAt) >= timeout || a.carriesOverwrittenImage(d):
	case last.failedBy(d.asOf) && a.Rollback:
		a.fail("%s interrupts the rollback of %s", a.at(d), a.at(last))
	case !isUs(last.Caller) && last.FailedAt.IsZero():
		a.fail("%s interrupts %s", a.at(d), a.at(last))
	}
}

func (a *audit) didNotFailBefore(d *deployment) {
	for _, old := range a.all[:d.index] {
		switch {
		case !old.rollout || old.content != d.content || !old.failedBy(d.asOf):
		case !a.hasHistory(a.service) && (old.Caller != d.Caller || a.endedUnseen(old)):
			a.seen.limit("without history, a failure is known only to a process that saw it")
		case a.hasHistory(a.service) && old.Outcome == ecssim.Failed && a.Rollback && !a.options.Quirks.InterruptedRollbackFails && a.endedUnseenBy(old, d.Caller):
			a.seen.limit("history may show an interrupted rollback as superseded")
		case old.Caller != d.Caller && a.isForgotten(old, d):
			a.seen.limit("if ECS forgets a deregistered revision, a new process knows its failure only from a tag that others can drop")
		default:
			a.fail("%s sends again what failed as %s", a.at(d), a.at(old))
		}
	}
}

// isForgotten reports whether, by the time of d, ECS would not describe old, and
// the live revision was one that had not been, or could not be, tagged with its failure.
func (a *audit) isForgotten(old, d *deployment) bool {
	live, _ := a.sim.Revision(d.Previous)
	return a.options.Quirks.ForgetUnusedInactive && a.tagsHidden(old.Revision, d.CreatedAt) &&
		(live.Status != "ACTIVE" || slices.ContainsFunc(a.all[old.index:d.index], func(o *deployment) bool { return !o.rollout }))
}

func (a *audit) endedUnseen(d *deployment) bool { return a.endedUnseenBy(d, d.Caller) }

// endedUnseenBy reports whether a caller was given no description that showed d's failure.
func (a *audit) endedUnseenBy(d *deployment, caller string) bool {
	return !slices.ContainsFunc(a.sim.Calls(), func(c ecssim.Call) bool {
		shown := c.Time.Add(-c.Stale)
		return c.Caller == caller && c.Operation == "DescribeServices" && c.Code == "" && c.Fault != ecssim.LostReply && slices.Contains(c.Services, a.Name) &&
			d.failedBy(shown) && (d.EndedAt.IsZero() || shown.Before(d.EndedAt) || d.Outcome == ecssim.Failed && !a.Rollback && a.primaryAt(shown) == d)
	})
}

func (a *audit) primaryAt(t time.Time) *deployment {
	i := slices.IndexFunc(a.all, func(d *deployment) bool { return d.CreatedAt.After(t) })
	if i < 0 {
		i = len(a.all)
	}
	return a.all[i-1]
}

// stood reports whether d is a rollout that neither failed nor was undone for overwriting another.
func (a *audit) stood(d *deployment, t time.Time) bool {
	takenBack := d.index+1 < len(a.all) && (a.all[d.index+1].restore || d.raced && a.all[d.index+1].Revision == d.Previous)
	return d.rollout && !d.failedBy(t) && !takenBack
}

func (a *audit) undoesNoRollback(d *deployment) {
	back := d.previous
	if back.Caller != byOnCall || d.raced {
		return
	}
	for _, old := range a.all[:back.index] {
		switch {
		case !a.stood(old, d.CreatedAt) || old.content.owned != d.content.owned || old.number <= back.number:
		case !a.hasHistory(a.service) && d.index-old.index > remembered:
			a.seen.limit("without history, only the last deployments are remembered")
		case old.Caller != d.Caller && !a.hasHistory(a.service), a.tagsHidden(old.Revision, d.CreatedAt) && (old.Caller != d.Caller || a.otherSpecBetween(old, d)):
			a.seen.limit("our past deployments are known only from history and tags, after a restart or another spec")
		default:
			a.fail("%s undoes %s, a rollback of %s", a.at(d), a.at(back), a.at(old))
		}
	}
}

func (a *audit) otherSpecBetween(old, d *deployment) bool {
	return slices.ContainsFunc(a.all[old.index:d.index], func(o *deployment) bool { return o.rollout && o.content.owned != d.content.owned })
}

func (a *audit) isNoEndlessRepair(d *deployment) {
	n := 0
	for _, old := range slices.Backward(a.all[:d.index+1]) {
		forgotten := !a.hasHistory(a.service) && d.index-old.index > remembered
		if forgotten || old.rollout && old.content.owned != d.content.owned {
			break
		}
		if a.stood(old, d.CreatedAt) && !old.raced && (old.Caller == d.Caller || a.hasHistory(a.service) && !a.tagsHidden(old.Revision, d.CreatedAt)) {
			n++
		}
	}
	if n > 1+3 { // the first, and three repairs
		a.fail("%s is rollout %d of one spec within an hour", a.at(d), n)
	}
}

// isNotOutdated: an old snapshot never replaces a revision of ours made after its fetch.
func (a *audit) isNotOutdated(d *deployment) {
	newer := d.previous
	r, _ := a.sim.Revision(newer.Revision)
	if newer.rollout && !d.raced && newer.Caller != d.Caller && r.Caller != d.Caller && newer.content.owned != d.content.owned &&
		r.RegisteredAt.Sub(a.copy(d.Caller).fetched(d.CreatedAt).at) > 2*maxDelay && !a.tagsHidden(r.ARN, d.CreatedAt) && !newer.failedBy(d.CreatedAt) {
		a.fail("%s, from an older snapshot, replaces %s", a.at(d), a.at(newer))
	}
}

func (a *audit) isWithinLimit(d *deployment, audits []*audit) {
	n := 0
	for _, other := range audits {
		if slices.ContainsFunc(other.all, func(o *deployment) bool { return o.rollout && o.Caller == d.Caller && o.runningAt(d.CreatedAt) }) {
			n++
		}
	}
	if n > a.limits.MaxConcurrent {
		a.fail("%s makes %d rollouts at once", a.at(d), n)
	}
}
