package reconcile

import (
	"context"
	"slices"
	"sync"
	"time"
)

// heartbeat is the longest that the loop sleeps.
const heartbeat = time.Minute

// loop starts passes as they come due, until ctx ends or the session is done.
// It never waits for one, so nothing that AWS does can stop it turning.
func (r *Reconciler) loop(ctx context.Context, s session) error {
	ctx, cancel := context.WithCancel(ctx)
	var passes sync.WaitGroup
	defer passes.Wait()
	defer cancel()

	r.begin(s)
	timer := time.NewTimer(heartbeat)
	defer timer.Stop()
	for ctx.Err() == nil {
		next, done := r.step(ctx, &passes)
		if done {
			return nil
		}
		timer.Reset(time.Until(next))
		select {
		case <-ctx.Done():
		case <-r.kick:
		case <-timer.C:
		}
	}
	return ctx.Err()
}

// begin queues every service for its first pass of a session.
func (r *Reconciler) begin(s session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.began = time.Now()
	r.session, r.nextDue, r.admission = s, time.Time{}, newAdmission()
	for _, t := range r.targets {
		t.queues, t.schedule, t.gate = [lanes][]*entry{}, schedule{}, gate{}
	}
	for _, e := range r.sorted {
		e.lane, e.sweep, e.due, e.failures, e.standing, e.retry = unqueued, nil, time.Time{}, 0, standing{}, s.Retry
		e.setUnread(true)
	}
}

// step starts what is due, and returns when to step again.
func (r *Reconciler) step(ctx context.Context, passes *sync.WaitGroup) (next time.Time, done bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	r.stats.Heartbeat = now

	opens := r.openGates(now)
	next = earlier(earlier(now.Add(heartbeat), opens), r.queueDue(now))
	idle := opens.IsZero() || r.session.planning
	for _, t := range r.targets {
		r.dispatch(ctx, t, passes)
		if r.startSweep(t, now) {
			r.dispatch(ctx, t, passes)
		}
		if r.session.daemon && t.nextSweep.After(now) {
			next = earlier(next, t.nextSweep)
		}
		idle = idle && t.idle()
	}
	if done = idle && !r.session.daemon && !r.canAdvance(); done && r.session.planning {
		r.showHalt()
	}
	return next, done
}

func (r *Reconciler) dispatch(ctx context.Context, t *target, passes *sync.WaitGroup) {
	for l := hot; l > unqueued; l-- {
		for entries := t.take(l); len(entries) > 0; entries = t.take(l) {
			batch := make([]*pass, len(entries))
			for i, e := range entries {
				batch[i] = r.newPass(e, l)
			}
			passes.Go(func() { r.runBatch(ctx, t, batch, passes) })
		}
	}
}

// canAdvance reports whether Apply has anything left to wait for.
func (r *Reconciler) canAdvance() bool {
	noWait := r.session.NoWait && r.admission.waiting == 0
	return slices.ContainsFunc(r.sorted, func(e *entry) bool { return !e.due.IsZero() && (!noWait || !e.following) })
}

// earlier returns the earlier of two times, where zero means never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
