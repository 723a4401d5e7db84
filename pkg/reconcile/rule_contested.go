package reconcile

import (
	"cmp"
	"slices"
	"time"
)

// maxRepairs is how many times within repairWindow one spec is put back.
const (
	maxRepairs   = 3
	repairWindow = time.Hour
)

// tugOfWar is S8. A rollback is a person's decision, and is left alone. Other
// edits are repaired, but not for ever: each repair restarts the service.
func tugOfWar(f *facts) decision {
	if f.retry {
		return decision{}
	}
	t, live := f.timeline(), f.live()
	if from, ok := f.rolledBackFrom(t, live); ok {
		return because(Contested, "someone rolled the service back from our %s to %s, so it is left there; "+retryAdvice, short(from), short(live.ARN), nameOf(f.spec.Key))
	}
	if f.repairs(t) >= maxRepairs {
		return because(Contested, "%s changed the service again after %d repairs within an hour; stop that writer, or list what it owns in externalFields",
			cmp.Or(live.RegisteredBy, "another writer"), maxRepairs)
	}
	return decision{}
}

// rolledBackFrom returns the revision that we deployed for this spec, if someone
// has since gone back to an older one. With R ours, and numbers in order of letters:
//
//	P R P       a rollback
//	P R S P     a rollback, past CI's later deploy
//	P R S       an edit
//	P R Q       an edit: a slow pipeline registered Q first, but it never ran before
//	P R Q S Q   a rollback, since by then it had
//	P Q R Q     neither, if R displaced Q and we put it back
func (f *facts) rolledBackFrom(t timeline, live *revision) (string, bool) {
	before := t[:t.lastIndex(of(live.ARN))+1]
	before = before[:before.lastIndex(func(a attempt) bool { return a.revision != live.ARN })+1]
	for i, a := range slices.Backward(before) {
		if !newer(a.revision, live.ARN) || !f.deployedThisSpec(t, i) {
			continue
		}
		// Without history we cannot tell whether it ran before, and take it that it did.
		if ours := f.revision(a.revision); before.has(live.ARN) || !a.recorded || !newer(live.ARN, ours.base.revision) {
			return a.revision, true
		}
	}
	return "", false
}

func (f *facts) deployedThisSpec(t timeline, i int) bool {
	return t[i].outcome != failed && f.isOurs(t, i) && f.fits(f.revision(t[i].revision)) && !f.wasTakenBack(t, i)
}

// repairs counts our recent rollouts of this spec to a service that already had it once.
func (f *facts) repairs(t timeline) int {
	first := slices.IndexFunc(t, func(a attempt) bool { return f.now.Sub(a.at) < repairWindow })
	if first < 0 || len(t)-first < 2*maxRepairs {
		return 0 // each was followed by an edit, so too few to be worth the calls
	}
	n := 0
	for i := first; i < len(t); i++ {
		if f.deployedThisSpec(t, i) && f.hadThisSpec(t[:i]) {
			n++
		}
	}
	return n
}

// hadThisSpec reports whether the service ran this spec, and no other of ours since.
func (f *facts) hadThisSpec(t timeline) bool {
	for i, a := range slices.Backward(t) {
		r := f.revision(a.revision)
		switch {
		case a.outcome == failed || r == nil || f.wasTakenBack(t, i):
		case f.fits(r):
			return true
		case f.isOurs(t, i):
			return false
		}
	}
	return false
}
