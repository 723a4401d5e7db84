package simulation

import (
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// S14: a change reaches a wave only after it has soaked in the earlier ones.

const (
	sawSoaked    = "a rollout of a change that had soaked in an earlier wave"
	sawUnrelated = "a rollout past an earlier wave's unrelated change"
	sawScoped    = "a rollout past a halt of other changes"
)

// wantedWithWaves is what the seeds that have waves must show between them.
var wantedWithWaves = []string{sawSoaked, sawUnrelated, sawScoped, sawCode(reconcile.CodeHeldByWave), sawCode(reconcile.CodeHeldByWindow)}

// paths has a bit for each field of [owned].
type paths uint8

func (o owned) differsFrom(other owned) (p paths) {
	for i, differs := range []bool{o.setting != other.setting, o.shared != other.shared, o.hand != other.hand} {
		if differs {
			p |= 1 << i
		}
	}
	return p
}

// changedBy returns the paths in which a rollout differs from what it was built on.
func (a *audit) changedBy(d *deployment) paths {
	return d.content.differsFrom(a.targetAt(d.asOf).content.owned) & d.content.differsFrom(a.latestAt(d.asOf).content.owned)
}

func (a *audit) inEarlierWaves() []*audit {
	return slices.DeleteFunc(slices.Clone(a.others), func(o *audit) bool { return a.waveOf[o.Name] >= a.waveOf[a.Name] })
}

// unproven returns the paths at which, as the service was at shown, it had not been running
// what is wanted for so long by t. A service that never ran anything else has nothing to soak.
func (a *audit) unproven(want owned, shown, t time.Time, soak time.Duration) paths {
	if a.observed || a.deletedBetween(shown, shown.Add(time.Nanosecond)) {
		return 0
	}
	last := a.latestAt(shown)
	p := want.differsFrom(a.targetAt(shown).content.owned)
	for _, d := range slices.Backward(append(slices.Clip(last.earlier), last)) {
		if !d.completedBy(shown) {
			continue
		}
		if p |= want.differsFrom(d.content.owned); !d.EndedAt.Add(soak).After(t) {
			break
		}
	}
	return p
}

// followsEarlierWaves checks a rollout against each service of an earlier wave.
func (a *audit) followsEarlierWaves(d *deployment) {
	sender, t, changed := a.copy(d.Caller), d.CreatedAt, a.changedBy(d)
	for _, o := range a.inEarlierWaves() {
		soak := a.waves[a.waveOf[o.Name]].Soak
		// A fetch can come between the budget's answer and the update.
		allows := func(shown time.Time) bool {
			return slices.ContainsFunc([]fetch{sender.fetched(t), sender.fetched(t.Add(-passTime))}, func(f fetch) bool {
				_, managed := f.files[o.Name]
				return f.files != nil && !managed || f.valid(o.Name) && o.unproven(f.wants(o.Name), shown, t.Add(clockError), soak)&changed == 0
			})
		}
		want := sender.fetched(t).wants(o.Name)
		switch {
		case allows(t):
			if o.unproven(want, t, t, time.Hour)&changed != 0 {
				a.seen.add(sawSoaked)
			}
			if o.unproven(want, t, t, soak) != 0 {
				a.seen.add(sawUnrelated)
			}
		case slices.ContainsFunc(o.lastLooks(sender, t), func(l look) bool { return allows(l.shows) }):
			a.excuse(earlierWaveChangedAfterLook, t)
		default:
			a.failFleet("%s starts before its change has soaked on %s, which is in an earlier wave", a.at(d), o.Name)
		}
	}
}

// lastLooks returns those on which a copy's last finished pass may have gone.
func (a *audit) lastLooks(c *replica, t time.Time) (looks []look) {
	for _, l := range slices.Backward(a.looks) {
		if l.by != c || l.at.After(t) {
			continue
		}
		if looks = append(looks, l); l.at.Add(passTime).Before(t) && a.undisturbed(l) || t.Sub(l.at) > interval+2*faultTime {
			break
		}
	}
	return looks
}

func (a *audit) keepsToItsWave(d *deployment) {
	if a.waves == nil {
		return
	}
	a.followsEarlierWaves(d)
	wave, t := a.waves[a.waveOf[a.Name]], d.CreatedAt
	if asked := t.Add(-passTime); wave.NextWindow != nil && wave.NextWindow(asked).After(t) {
		a.failFleet("%s starts outside its windows", a.at(d))
	}
	for _, other := range a.others {
		o := other.latestAt(t)
		ownAndYoung := o.rollout && o.Caller == d.Caller && answered(o.call) && t.Sub(o.CreatedAt) < timeout-clockError
		if wave.MaxConcurrent == 1 && a.waveOf[other.Name] == a.waveOf[a.Name] && ownAndYoung && o.runningAt(t.Add(clockError)) {
			a.failFleet("%s is a second rollout in a wave that allows one", a.at(d))
		}
	}
}

// isOutsideHalt reports whether a halt's scope leaves d free of another service's failure.
func (a *audit) isOutsideHalt(d *deployment, failed *audit) bool {
	if a.haltScope != reconcile.HaltChange {
		return false
	}
	sender, t := a.copy(d.Caller), d.CreatedAt
	outside := slices.ContainsFunc(failed.lastLooks(sender, t), func(l look) bool {
		f := sender.fetched(l.at)
		return f.valid(failed.Name) && failed.unproven(f.wants(failed.Name), l.shows, t, 0)&a.changedBy(d) == 0
	})
	if outside {
		a.seen.add(sawScoped)
	}
	return outside
}

// standsInTheWayOf reports whether, at the end, the service has no valid spec, or a change like another's that has not run.
func (a *audit) standsInTheWayOf(held *audit) bool {
	now := time.Now()
	live, _ := a.sim.Service(cluster, a.Name)
	heldLive, _ := a.sim.Service(cluster, held.Name)
	drift := a.head().wants(held.Name).differsFrom(a.contentOf(heldLive.Primary.ARN).owned)
	if !a.head().valid(a.Name) || a.unproven(a.head().wants(a.Name), now, now, 0)&drift != 0 {
		return true
	}
	if !a.observed && hasUnknownDefault(live.Primary) && hasUnknownDefault(heldLive.Primary) && a.endsWithDrift {
		a.excuse(defaultMakesAlike, now)
		return true
	}
	return false
}

// isHeldByEarlierWave is for the end, when every soak is over and every window open. So
// nothing waits once its cause is gone.
func (a *audit) isHeldByEarlierWave() bool {
	return slices.ContainsFunc(a.inEarlierWaves(), func(o *audit) bool { return o.standsInTheWayOf(a) })
}
