package reconcile

import (
	"slices"
	"time"
)

// displacementWindow is how long after our deployment we look for one that it displaced.
const displacementWindow = time.Hour

// restoreDisplaced is S2: CI's deploy is not lost.
//
// UpdateService has no compare-and-swap, so a deploy that lands between our last
// read and our write is overwritten. We point the service back at it, and make
// our change on top of it once it has rolled out.
func restoreDisplaced(f *facts) decision {
	if !f.writable() || f.rollbackUnderWay() {
		return decision{}
	}
	t := f.head()
	if t == nil || f.now.Sub(t.last().at) >= displacementWindow || t.contradicts(f.service, f.now, f.timeout) {
		return decision{}
	}
	lost, ok := f.displacedBy(t, len(t)-1)
	// History that lags may not yet say that ECS had rolled it back.
	if !ok || f.historyLags(t) && !f.service.lists(lost.revision) {
		return decision{}
	}
	live, theirs := f.live(), f.revision(lost.revision)
	if live == nil || f.nothingLost(t, theirs, live) {
		return decision{}
	}

	d := because(Drifted, "our update overwrote a deploy of %s, which is being put back", short(lost.revision))
	if theirs != nil && !theirs.Active && !f.spec.Invalid() {
		// ECS will not deploy it again, but its images can go into a revision of ours.
		d = f.deploy(d, theirs)
		d.action.urgent = true
		return d
	}
	back := action{verb: restore, revision: lost.revision, base: base{short(lost.revision), lost.at}, urgent: true, key: "restore " + lost.revision}
	if reason, refused := f.refused(back.key); refused {
		return because(Failed, "our update overwrote a deploy of %s, and %s; run that deploy again", short(lost.revision), reason)
	}
	return d.doing(back)
}

// displacedBy returns the deploy that t[i] overwrote, if we sent t[i] and there is one.
// With P the deployment that we built on and R ours:
//
//	P R                   nothing
//	P Q R                 Q
//	P Q1 Q2 R             Q2, the last
//	P Q(failed) R         nothing: a rollback is no displacement
//	P Q1 Q2(failed) R     Q1 if it had succeeded, since ECS went back to it
//	P Q P R               nothing: someone rolled Q back by hand
//	P Q R0(ours) R        Q: the other copy of us carried it, and we did not
func (f *facts) displacedBy(t timeline, i int) (attempt, bool) {
	on, ok := f.builtOn(t, i)
	undone := false
	for j := i - 1; ok && j >= 0; j-- {
		a := t[j]
		switch {
		case undone && a.outcome != succeeded:
		case short(a.revision) == on.revision, precedes(t[:j+1], on):
			return attempt{}, false
		case a.outcome == failed:
			undone = true
		case a.sent != nil || t[:j].justRestored(a) || f.isOtherCopys(t, j, on):
			undone = false
		default:
			return a, true
		}
	}
	return attempt{}, false
}

// isOtherCopys reports whether t[j], which this process did not send, is a rollout
// by another copy of us. Without history, a rollback to an old revision of ours is
// told from one by its age.
func (f *facts) isOtherCopys(t timeline, j int, on base) bool {
	a := t[j]
	if !f.isOurs(t, j) {
		return false
	}
	requested := f.revision(a.revision).requestedAt
	return a.recorded || requested.After(on.at) || a.at.Sub(requested) < time.Minute
}

// precedes reports whether the last attempt of t came before the base. The two
// APIs' times differ a little, so where they are close, order decides.
func precedes(t timeline, on base) bool {
	isBase := func(a attempt) bool { return short(a.revision) == on.revision && a.at.Sub(on.at).Abs() <= 2*matchBlur }
	return t.last().at.Before(on.at.Add(2*matchBlur)) && !slices.ContainsFunc(t, isBase)
}

// builtOn returns the base of t[i], if we sent it. Tags count only together with
// history: without that, someone's rollback to a revision of ours would look like
// its first deployment, and we would bring back what they rolled back.
func (f *facts) builtOn(t timeline, i int) (base, bool) {
	switch a := t[i]; {
	case a.sent != nil:
		return a.sent.base, true
	case a.recorded && f.isOurs(t, i):
		return f.revision(a.revision).base, true
	default:
		return base{}, false
	}
}

// nothingLost reports whether going back would restart the service only to end
// up where it is: theirs is what runs now, or a new revision that changed nothing
// they own. A rollback by hand is always given back.
func (f *facts) nothingLost(t timeline, theirs, live *revision) bool {
	if theirs == nil {
		return false
	}
	if theirs.canonical() == live.canonical() {
		return true
	}
	on, _ := f.builtOn(t, len(t)-1)
	return !f.spec.Invalid() && newer(theirs.ARN, on.revision) && f.compared(live).requestHash == f.compared(theirs).requestHash
}

// wasTakenBack reports whether t[i] is a rollout of ours that the next attempt
// undid by restoring what it had displaced.
func (f *facts) wasTakenBack(t timeline, i int) bool {
	if !t.goesBackAfter(i) {
		return false
	}
	lost, ok := f.displacedBy(t, i)
	return ok && lost.revision == t[i+1].revision
}

// newer reports whether a is a later revision than b, or one of another family.
func newer(a, b string) bool {
	familyA, numberA := splitRevision(a)
	familyB, numberB := splitRevision(b)
	return familyA != familyB || numberA > numberB
}
