package reconcile

import (
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"
)

const (
	// A rollout is looked at each quickPoll at first, and then each slowPoll.
	quickPoll, quickFor = time.Second, 10 * time.Second
	slowPoll            = 5 * time.Second

	firstBackoff, maxBackoff = time.Second, 5 * time.Minute
	// applyAttempts is how many errors in a row Apply takes before it gives up on a service.
	applyAttempts = 5
)

// schedule is when a target's services are next all checked.
type schedule struct {
	swept     bool // in this session
	nextSweep time.Time
}

// A sweep is one check of all of a target's services.
type sweep struct {
	began time.Time
	left  int
}

// startSweep queues a target's services if it is time. A sweep waits for the last
// one's queue to empty, so they cannot pile up, but not for a call that hangs.
func (r *Reconciler) startSweep(t *target, now time.Time) bool {
	if t.swept && (!r.session.daemon || now.Before(t.nextSweep) || len(t.queues[routine]) > 0) {
		return false
	}
	t.swept, t.nextSweep = true, now.Add(r.opts.Interval)
	t.revisions.forget()
	s := &sweep{began: now}
	for _, e := range r.sorted {
		if e.target == t && !e.running && e.sweep == nil && (e.failures == 0 || e.due.IsZero()) {
			e.sweep = s
			s.left++
			t.push(e, routine)
		}
	}
	return true
}

func (r *Reconciler) leaveSweep(e *entry) {
	s := e.sweep
	if s == nil {
		return
	}
	e.sweep = nil
	if s.left--; s.left == 0 {
		r.findSharedFamilies(e.target)
		r.notify(func(o *Options) { o.OnSweep(e.target.name, time.Since(s.began)) })
	}
}

// lookAgain sets when e is next looked at, if that is ahead of the next sweep.
func (r *Reconciler) lookAgain(e *entry, watch bool, err error, now time.Time) {
	var wait time.Duration
	switch {
	case r.session.planning:
		return
	case err != nil && !r.session.daemon && (e.failures >= applyAttempts || errors.Is(err, ErrDenied)):
		e.setUnread(false) // Apply has given up on it, so the gate must too
		return
	case err != nil:
		wait = min(firstBackoff<<min(e.failures-1, 16), 4*r.opts.Interval, maxBackoff)
	case !watch:
		return
	case now.Sub(e.lastAction) < quickFor || now.Sub(r.session.began) < quickFor:
		wait = min(quickPoll, r.opts.Interval)
	default:
		wait = min(slowPoll, r.opts.Interval)
	}
	// Services that come due together share calls.
	e.due = now.Add(wait).Truncate(min(wait, slowPoll))
	if err != nil && e.due.Sub(now) < wait/2 {
		e.due = e.due.Add(min(wait, slowPoll))
	}
	r.nextDue = earlier(r.nextDue, e.due)
}

// queueDue queues the services that are due, and returns when the next one is.
func (r *Reconciler) queueDue(now time.Time) time.Time {
	if r.nextDue.IsZero() || now.Before(r.nextDue) {
		return r.nextDue
	}
	r.nextDue = time.Time{}
	for _, e := range r.sorted {
		switch {
		case e.due.IsZero():
		case e.due.After(now):
			r.nextDue = earlier(r.nextDue, e.due)
		case e.failures > 0 && !e.slot:
			e.target.push(e, routine)
		default:
			e.target.push(e, hot)
		}
	}
	return r.nextDue
}

// findSharedFamilies is S6's warning: a deployer that clones the family's latest
// revision would give one service the other's definition.
func (r *Reconciler) findSharedFamilies(t *target) {
	first, shared := map[string]*entry{}, map[*entry]*entry{}
	for _, e := range r.sorted {
		if other := first[e.family]; e.target == t && other != nil {
			shared[e], shared[other] = other, e
		} else if e.target == t && e.family != "" {
			first[e.family] = e
		}
	}
	for _, e := range r.sorted {
		if e.target != t {
			continue
		}
		before := e.sharedWith
		if e.sharedWith = ""; shared[e] != nil {
			e.sharedWith = nameOf(shared[e].spec.Key)
		}
		if before == "" && e.sharedWith != "" && r.session.daemon {
			r.opts.Logger.Warn(sharedFamilyWarning(e), zap.String("target", t.name), zap.String("cluster", e.spec.Key.Cluster), zap.String("service", e.spec.Key.Name))
		}
	}
}

func sharedFamilyWarning(e *entry) string {
	return fmt.Sprintf("family %q is also that of %s, so a deployer that clones its latest revision can mix them up; give each its own task.family", e.family, e.sharedWith)
}
