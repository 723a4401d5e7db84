package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// endsInATrueState: once the others stop, the service is in sync, or in a state whose reason is true.
func (a *audit) endsInATrueState(statuses []reconcile.Status) {
	i := slices.IndexFunc(statuses, func(s reconcile.Status) bool { return s.Key.Name == a.Name })
	if !a.head().valid(a.Name) {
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
	a.seen.add("an end in " + string(status.State))

	drift := len(status.Changes) > 0
	held := []reconcile.State{reconcile.Paused, reconcile.Contested, reconcile.Waiting, reconcile.Drifted}
	if drift && have == want && hasUnknownDefault(live.Primary) && slices.Contains(held, status.State) {
		a.excuse(defaultShowsAsDrift, now)
		have.hand = "what ECS filled in"
	}
	if !a.isTrue(status, have, want) || status.State != reconcile.Paused && a.pausedOver(now, now) {
		fail := a.fail
		if status.State == reconcile.Waiting {
			fail = a.failFleet
		}
		fail("it ends %s %s (%s), with %v live and %v wanted", status.State, status.Code, status.Reason, have, want)
	}
	if drift != (have != want) {
		a.fail("it ends with drift %t, with %v live and %v wanted", drift, have, want)
	}
}

func (a *audit) isTrue(status reconcile.Status, have, want content) bool {
	now := time.Now()
	primary := a.targetAt(now)
	switch status.State {
	case reconcile.Paused:
		return a.pausedOver(now, now)
	case reconcile.InSync:
		return have == want && a.hasNotFailed(primary)
	case reconcile.RollingOut:
		return have == want && primary.runningAt(now) && (primary.rollout || primary.carries != nil || a.carriesUntriedChange(primary))
	case reconcile.Failed:
		return a.hasFailed(want)
	case reconcile.Contested:
		return have != want && a.isContested(status.Code, want.owned)
	case reconcile.Waiting:
		return have != want && (status.Code == reconcile.CodeHeldByHalt && a.mayBeHalted() ||
			status.Code == reconcile.CodeHeldByWave && a.isHeldByEarlierWave() ||
			status.Code == reconcile.CodeWaitingForDeployment && primary.runningAt(now))
	case reconcile.Drifted:
		return have != want && a.observed
	}
	return false
}

func (a *audit) hasNotFailed(d *deployment) bool {
	failed := d.rollout && d.failedBy(time.Now())
	if failed && a.tagsHidden(d.Revision, time.Now()) {
		a.excuse(revisionForgotten, d.CreatedAt)
		return true
	}
	return !failed
}

// hasFailed reports whether the content failed on this service.
func (a *audit) hasFailed(want content) bool {
	was := func(so func(*deployment) bool) bool {
		return slices.ContainsFunc(a.all, func(d *deployment) bool { return d.content == want && so(d) })
	}
	switch {
	case was(func(d *deployment) bool { return d.mayHaveFailedBy(time.Now()) }):
	case was(func(d *deployment) bool { return a.seemedStalledToAny(d, time.Now()) }):
		a.excuse(slowAtFirstLook, time.Now())
	case was(a.vanished):
		a.excuse(supersededLooksFailed, time.Now())
	default:
		return false
	}
	return true
}

func (a *audit) mayBeHalted() bool {
	now := time.Now()
	failed := slices.DeleteFunc(slices.Clone(a.others), func(o *audit) bool {
		return o.pausedOver(now, now) || !o.mayCountAsFailed(now) || a.haltScope == reconcile.HaltChange && !o.standsInTheWayOf(a)
	})
	return len(failed) >= a.limits.HaltAfterFailures
}

func hasUnknownDefault(r ecssim.Revision) bool {
	return strings.Contains(string(r.JSON), "stopTimeout") || strings.Contains(string(r.JSON), "versionConsistency")
}

func (a *audit) isContested(code reconcile.Code, want owned) bool {
	last := a.all[len(a.all)-1]
	all := append(slices.Clip(last.earlier), last)
	if code == reconcile.CodeRepairLimitReached {
		return len(slices.DeleteFunc(all, func(d *deployment) bool { return !d.rollout || d.content.owned != want })) >= 3
	}
	// Someone went to a revision older than one with a change of ours, and the spec still has what that undid.
	return slices.ContainsFunc(all, func(to *deployment) bool {
		return !to.rollout && slices.ContainsFunc(to.earlier, func(from *deployment) bool {
			if !from.rollout && !a.carriesUntriedChange(from) || from.number <= to.number || from.content.owned == to.content.owned {
				return false
			}
			// An earlier rollback may have left only a part of our change for this one to undo.
			left, target := to.previous.content.owned, to.content.owned
			undidPart := left != target && left.agreesAt(from.content.owned, left, target)
			return a.isUndecided(rollback{from, to}, want) || undidPart && a.isUndecided(rollback{to.previous, to}, want)
		})
	})
}
