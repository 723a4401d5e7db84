package budget

import (
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// S9: a halt holds. A service that has not been compared with its spec may be one that has
// failed, or is rolling out. So no other starts until it has been, or the timeout has passed.

// maxNamed is the most services that a hold names.
const maxNamed = 5

// uncomparedServices are those that have appeared, turned valid or come to be enforced.
type uncomparedServices struct {
	// until is when the others stop waiting for each, and none is earlier than next.
	until map[spec.Key]time.Time
	next  time.Time
}

// update takes in a spec. before is the one that it replaces, or nil.
func (u *uncomparedServices) update(before, s *spec.Service, until time.Time) {
	enforced := func(s *spec.Service) bool { return s != nil && !s.Invalid() && s.Mode != spec.Observe }
	switch {
	case !enforced(s):
		delete(u.until, s.Key)
	case !enforced(before):
		u.until[s.Key] = until
		if u.next.IsZero() {
			u.next = until
		}
	}
}

// except describes all but one of them, or returns "" if there is no other.
func (u *uncomparedServices) except(key spec.Key) string {
	if countExcept(u.until, key) > maxNamed {
		return "the other services"
	}
	var names []string
	for other := range u.until {
		if other != key {
			names = append(names, status.ServiceName(other))
		}
	}
	return status.List(names)
}

func (b *Budget) stopWaitingForUnreadable() {
	u, now := &b.uncompared, time.Now()
	if !u.next.IsZero() && !now.Before(u.next) {
		var unreadable []string
		u.next = time.Time{}
		for key, until := range u.until {
			if !now.Before(until) {
				unreadable = append(unreadable, status.ServiceName(key))
				delete(u.until, key)
			} else if u.next.IsZero() || until.Before(u.next) {
				u.next = until
			}
		}
		if len(unreadable) > 0 {
			b.opts.OnUnreadable(unreadable)
		}
	}
	b.recheck(u.next)
}

// IsWaitedFor reports whether a service is uncompared, and that may be all that holds another.
func (b *Budget) IsWaitedFor(key spec.Key) bool {
	b.mu.Lock()
	_, uncompared := b.uncompared.until[key]
	b.mu.Unlock()
	return uncompared && b.anyWaiting(func(h *Hold) bool { return h == nil })
}
