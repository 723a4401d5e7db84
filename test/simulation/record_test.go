package simulation

import (
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

// A deployment is one from the simulator's record, with what the checks ask of it.
type deployment struct {
	ecssim.Deployment
	content content
	number  int
	index   int
	// previous is the one that was PRIMARY just before.
	previous *deployment

	// A deployment by the reconciler is a rollout, or a restore of what was there before.
	rollout, restore bool
	// For those: the moment that its last look at the service showed.
	asOf time.Time
	// raced says that the service had moved on since that moment.
	raced bool
}

func (w *world) deployments(s *service) []*deployment {
	calls := w.sim.Calls()
	var all []*deployment
	for i, record := range w.sim.Deployments(cluster, s.Name) {
		r, _ := w.sim.Revision(record.Revision)
		d := &deployment{Deployment: record, content: w.contentOf(r.ARN), number: r.Number, index: i}
		if j := slices.IndexFunc(all, func(p *deployment) bool { return p.ID == d.PreviousID }); j >= 0 {
			d.previous = all[j]
		}
		if isUs(d.Caller) {
			d.restore = wasOverwritten(all, d.Revision)
			d.rollout = !d.restore
			update := slices.IndexFunc(calls, func(c ecssim.Call) bool { return c.Deployment == d.ID })
			d.asOf = lastLook(calls[:update], d.Caller, s.Name)
			d.raced = all[i-1].CreatedAt.After(d.asOf.Add(-time.Millisecond))
		}
		all = append(all, d)
	}
	return all
}

// wasOverwritten reports whether someone else deployed a revision, and we have deployed another since.
func wasOverwritten(all []*deployment, revision string) bool {
	i := slices.IndexFunc(all, func(d *deployment) bool { return d.Revision == revision && !isUs(d.Caller) })
	return i >= 0 && slices.ContainsFunc(all[i:], func(d *deployment) bool { return isUs(d.Caller) && d.Revision != revision })
}

// lastLook returns the moment shown by a caller's last description of a service.
func lastLook(calls []ecssim.Call, caller, service string) time.Time {
	for _, c := range slices.Backward(calls) {
		if c.Caller == caller && c.Code == "" && c.Fault != ecssim.LostReply && c.Operation == "DescribeServices" && slices.Contains(c.Services, service) {
			return c.Time.Add(-c.Stale)
		}
	}
	return time.Time{}
}

// failedBy reports whether d had failed or stalled by t.
func (d *deployment) failedBy(t time.Time) bool {
	if !d.FailedAt.IsZero() {
		return !d.FailedAt.After(t)
	}
	stalls := d.CreatedAt.Add(timeout)
	return !d.Healthy && !stalls.After(t) && (d.EndedAt.IsZero() || !d.EndedAt.Before(stalls))
}

// runningAt reports whether d was on its way up at t, and had not failed.
func (d *deployment) runningAt(t time.Time) bool {
	return !d.CreatedAt.After(t) && (d.EndedAt.IsZero() || d.EndedAt.After(t)) && !d.failedBy(t)
}

// hasHistory reports whether ECS would tell a newly started copy about the service's past.
func (w *world) hasHistory(s *service) bool {
	return w.options.History == ecssim.HistoryAvailable && (!s.NoRolloutState || !w.options.Quirks.NoHistoryWithoutRolloutState)
}

// tagsHidden reports whether, at t, ECS would no longer show that a revision is ours.
func (w *world) tagsHidden(arn string, t time.Time) bool {
	r, _ := w.sim.Revision(arn)
	q := w.options.Quirks
	return (q.HideInactiveTags || q.ForgetUnusedInactive) && !r.DeregisteredAt.IsZero() && r.DeregisteredAt.Before(t)
}

// callOf returns the UpdateService call that started d.
func (w *world) callOf(d *deployment) ecssim.Call {
	calls := w.sim.Calls()
	return calls[slices.IndexFunc(calls, func(c ecssim.Call) bool { return c.Deployment == d.ID })]
}

// fetched returns the commit that a copy had at t.
func (c *replica) fetched(t time.Time) fetch {
	var last fetch
	for _, f := range c.fetches {
		if !f.at.After(t) {
			last = f
		}
	}
	return last
}
