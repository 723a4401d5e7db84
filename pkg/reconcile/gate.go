package reconcile

import (
	"slices"
	"time"
)

// silenceGrace is how long a target that does not answer at the start holds up the others.
const silenceGrace = 3 * time.Second

// A gate is S9's "read every service before writing to any": until then, we do not
// know how many rollouts are running or have failed. Each target has one, since a
// target that cannot be reached must not keep the others shut.
type gate struct {
	open      bool
	firstCall time.Time
	answered  bool // ECS has, in this session
	unread    int  // entries whose spec has had no pass
}

func (e *entry) setUnread(unread bool) {
	e.unread, e.target.unread = unread, e.target.unread+delta(e.unread, unread)
}

// openGates opens those that can be, and returns when to try again if only
// a silent target is in the way.
func (r *Reconciler) openGates(now time.Time) (again time.Time) {
	for _, t := range r.targets {
		switch giveUp := t.firstCall.Add(silenceGrace); {
		case t.open || t.unread == 0:
		case t.answered || t.firstCall.IsZero():
			return time.Time{}
		case now.Before(giveUp):
			again = earlier(again, giveUp)
		}
	}
	for _, t := range r.targets {
		if again.IsZero() && !t.open && t.unread == 0 && !t.firstCall.IsZero() && !r.session.planning {
			t.open = true
			r.resumeDeferred(t)
		}
	}
	return again
}

func (r *Reconciler) resumeDeferred(t *target) {
	for _, e := range slices.Backward(r.sorted) {
		if e.target == t && e.deferred {
			e.setUnread(true)
			t.pushChanged(e)
		}
	}
}

// unreadBeside counts the services other than e that have yet to have their
// pass, in the targets that answer.
func (r *Reconciler) unreadBeside(e *entry) int {
	n := delta(e.unread, false)
	for _, t := range r.targets {
		if t.answered {
			n += t.unread
		}
	}
	return n
}
