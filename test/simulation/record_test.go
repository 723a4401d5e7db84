package simulation

import (
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

// A deployment is one from the simulator's record, with what the checks ask of it.
type deployment struct {
	ecssim.Deployment
	service *service
	content content
	number  int
	index   int
	// earlier are those since the service was last created.
	earlier []*deployment
	// previous is the one that was PRIMARY just before, and next the one that was created next.
	previous, next *deployment

	// A deployment by the reconciler is a rollout, or a restore of what was there before.
	rollout, restore bool
	// For those: the call that started it, and the moment that the last look at the service had shown.
	call ecssim.Call
	asOf time.Time
	// raced says that the service had moved on since that moment.
	raced bool

	// carries is our rollout whose change someone else's deployment has, while that change has yet to succeed.
	carries *deployment
}

func (w *world) deployments(s *service, calls []ecssim.Call) []*deployment {
	var all, earlier []*deployment
	for i, record := range w.sim.Deployments(cluster, s.Name) {
		r, _ := w.sim.Revision(record.Revision)
		d := &deployment{Deployment: record, service: s, content: w.contentOf(r.ARN), number: r.Number, index: i}
		if j := slices.IndexFunc(all, func(p *deployment) bool { return p.ID == d.PreviousID }); j >= 0 {
			d.previous, d.earlier, all[i-1].next = all[j], earlier, d
		}
		if update := slices.IndexFunc(calls, func(c ecssim.Call) bool { return c.Deployment == d.ID }); isUs(d.Caller) && update >= 0 && d.previous != nil {
			d.restore = !isUs(r.Caller) || wasOverwritten(d.earlier, d.Revision)
			d.rollout = !d.restore
			d.call, d.asOf = calls[update], lastLook(calls[:update], d.Caller, s.Name)
			d.raced = d.last().CreatedAt.After(d.asOf.Add(-time.Millisecond))
		}
		if !d.rollout {
			d.carries = unprovenRollout(d.earlier, d.content.owned)
		}
		all, earlier = append(all, d), append(slices.Clip(d.earlier), d)
	}
	return all
}

// wasOverwritten reports whether someone else deployed a revision, and we have deployed another since.
func wasOverwritten(all []*deployment, revision string) bool {
	i := slices.IndexFunc(all, func(d *deployment) bool { return d.Revision == revision && !isUs(d.Caller) })
	return i >= 0 && slices.ContainsFunc(all[i:], func(d *deployment) bool { return isUs(d.Caller) && d.Revision != revision })
}

// unprovenRollout returns our last rollout of a spec since the last deployment that completed, unless that one had the spec too.
func unprovenRollout(all []*deployment, spec owned) *deployment {
	var found *deployment
	for _, d := range slices.Backward(all) {
		switch {
		case d.Outcome == ecssim.Completed && d.content.owned == spec:
			return nil
		case d.Outcome == ecssim.Completed:
			return found
		case found == nil && d.rollout && d.content.owned == spec:
			found = d
		}
	}
	return found
}

// last returns the deployment that was created just before d.
func (d *deployment) last() *deployment { return d.earlier[len(d.earlier)-1] }

// since returns the deployments after old and before d.
func (d *deployment) since(old *deployment) []*deployment { return d.earlier[len(old.earlier)+1:] }

// failedAt returns when d failed or stalled, or zero.
func (d *deployment) failedAt() time.Time {
	stalls := d.CreatedAt.Add(timeout)
	if d.FailedAt.IsZero() && !d.Healthy && d.service.canStall() && (d.EndedAt.IsZero() || !d.EndedAt.Before(stalls)) {
		return stalls
	}
	return d.FailedAt
}

func (d *deployment) failedBy(t time.Time) bool {
	at := d.failedAt()
	return !at.IsZero() && !at.After(t)
}

// mayHaveFailedBy allows for a copy's error about ECS's clock, by which it can call d stalled a moment early.
func (d *deployment) mayHaveFailedBy(t time.Time) bool {
	stalls := d.CreatedAt.Add(timeout - clockError)
	return d.failedBy(t.Add(clockError)) || !d.Healthy && d.service.canStall() && !t.Before(stalls) && d.EndedAt.After(stalls)
}

func (d *deployment) completedBy(t time.Time) bool {
	return d.Outcome == ecssim.Completed && !d.EndedAt.After(t)
}

// runningAt reports whether d was on its way up at t, and had not failed.
func (d *deployment) runningAt(t time.Time) bool {
	return !d.CreatedAt.After(t) && (d.EndedAt.IsZero() || d.EndedAt.After(t)) && !d.failedBy(t)
}

// takenBack reports whether d was undone for overwriting another.
func (d *deployment) takenBack() bool {
	return d.next != nil && (d.next.restore || d.raced && d.next.Revision == d.Previous)
}

// latestAt returns the last deployment that was created by t.
func (a *audit) latestAt(t time.Time) *deployment {
	i := slices.IndexFunc(a.all, func(d *deployment) bool { return d.CreatedAt.After(t) })
	if i < 0 {
		i = len(a.all)
	}
	return a.all[max(i-1, 0)]
}

// targetAt returns the deployment that was PRIMARY at t or, once the breaker has tripped, was about to be.
func (a *audit) targetAt(t time.Time) *deployment {
	d := a.latestAt(t)
	if d.RolledBackTo == "" || !d.failedBy(t) {
		return d
	}
	for _, old := range slices.Backward(d.earlier) {
		if old.Revision == d.RolledBackTo && old.Outcome == ecssim.Completed {
			return old
		}
	}
	return d
}

func (a *audit) firstOf(arn string) *deployment {
	if i := slices.IndexFunc(a.all, func(d *deployment) bool { return d.Revision == arn }); i >= 0 {
		return a.all[i]
	}
	return nil
}

func (a *audit) sameSource(d, other *deployment) bool {
	return a.copy(d.Caller).otherSource == a.copy(other.Caller).otherSource
}
