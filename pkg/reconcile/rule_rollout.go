package reconcile

import (
	"slices"
	"time"
)

const (
	// refusalRetry is how long a write that ECS refused is not tried again.
	refusalRetry = time.Hour
	// historyLag is how long history is given to show a deployment of ours.
	historyLag = 5 * time.Minute

	retryAdvice = "change the spec, or run `ecsreconciler apply --retry %s`"
)

// followRollout is S4: the result is true. It goes by our own deployment, since
// a service looks just as stable after a rollback as after a success.
func followRollout(f *facts) decision {
	a, ours := f.ourAttempt()
	if !ours || !f.fits(f.revision(a.revision)) {
		return decision{}
	}
	p := f.service.primary()
	switch {
	case a.outcome == running && p.Revision != a.revision:
		return because(RollingOut, "ECS does not list our deployment of %s just now; nothing is written until it or its history does", short(a.revision))
	case a.outcome == running:
		return because(RollingOut, "%s is rolling out, with %d of %s running", short(a.revision), p.Running, count(f.service.DesiredCount, "task"))
	case a.outcome == failed && p.Revision == a.revision && !f.retry:
		return f.failure(a)
	}
	return decision{}
}

func (f *facts) failure(a attempt) decision {
	what := "failed"
	switch {
	case f.service.rollingBack():
		what = "is being rolled back"
	case f.service.primary().Revision != a.revision:
		what = "was rolled back"
	}
	d := because(Failed, "%s %s (%s); "+retryAdvice, short(a.revision), what, quote(a.reason), nameOf(f.spec.Key))
	d.rolloutFailed = true
	return d
}

// failedBefore is S5: what failed is not sent again. It goes by content, images
// included, so a changed spec or a new image from CI is another request.
func failedBefore(f *facts) decision {
	live := f.live()
	if f.retry || f.fits(live) {
		return decision{}
	}
	hash, t := f.compared(live).requestHash, f.timeline()
	same := func(o outcome) func(attempt) bool {
		return func(a attempt) bool { return a.outcome == o && f.requestOf(f.revision(a.revision)) == hash }
	}
	i := t.lastIndex(same(failed))
	noted := slices.Contains(live.failures(), hash) || slices.Contains(f.failures, hash)
	switch {
	case i < 0 && !noted, slices.ContainsFunc(t[i+1:], same(succeeded)):
		return f.refusedBefore(hash)
	case i >= 0:
		return f.failure(t[i])
	}
	// The note outlasts history, and a deregistered revision that ECS has forgotten.
	d := because(Failed, "this spec failed to roll out before, with these images; "+retryAdvice, nameOf(f.spec.Key))
	d.rolloutFailed = true
	return d
}

func (f *facts) refusedBefore(key string) decision {
	if reason, ok := f.refused(key); ok {
		return because(Failed, "%s; fix that, and it is tried again within an hour", reason)
	}
	return decision{}
}

func (f *facts) refused(key string) (reason string, ok bool) {
	r, ok := f.refusals[key]
	return r.reason, ok && f.now.Sub(r.at) < refusalRetry
}

// staleRead is S4: while ECS's answers disagree, nothing is written.
func staleRead(f *facts) decision {
	if f.timeline(); !f.unsure() {
		return decision{}
	}
	return because(Waiting, "ECS's description of the service and its deployment history disagree; this goes ahead when they have caught up")
}

// unsure reports whether the facts are known to be out of date. That includes
// history that lacks our last deployment, and so perhaps one that it displaced.
func (f *facts) unsure() bool {
	t := f.known()
	return t.contradicts(f.service, f.now, f.timeout) || f.historyLags(t) && (t.last().sent != nil || f.isOurs(t, len(t)-1))
}

// historyLags reports whether there is history, and it has yet to show the last attempt.
func (f *facts) historyLags(t timeline) bool {
	last := t.last()
	return f.historyIsCurrent() && len(f.history.attempts) > 0 && !last.recorded && f.now.Sub(last.at) < min(historyLag, f.timeout)
}

// othersRollout is S3: nobody's rollout is interrupted.
//
//	another's rollout     wait
//	any rollback          wait, ours included
//	our own rollout       go ahead: the spec it was for is gone
//	stalled               go ahead
func othersRollout(f *facts) decision {
	s := f.service
	a, ours := f.ourAttempt()
	// Without history, someone's rollback to a revision of ours looks like our rollout.
	ours = ours && (a.sent != nil || a.recorded)
	switch {
	case s.stalled(f.now, f.timeout):
		return decision{}
	case s.rollingBack():
		return because(Waiting, "ECS is rolling the service back; this goes ahead when that is over").watching()
	case s.rolling() && (!ours || a.outcome != running):
		return because(Waiting, "someone else's deployment of %s is rolling out; this goes ahead when that is over", short(s.primary().Revision)).watching()
	}
	return decision{}
}
