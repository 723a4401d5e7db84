package reconcile

import "time"

// admission keeps the books for S9.
type admission struct {
	// The entries whose standing has each flag.
	slots, failed map[*entry]bool
	waiting       int
	fixes         int // waiting, and exempt from a halt
	// line is the waiting entries in order of arrival. One that stops waiting keeps
	// its place until it reaches the head.
	line []*entry
}

// standing is how one service counts under S9.
type standing struct {
	unread bool // its spec has had no pass
	slot   bool // it has a rollout of ours, or leave to start one
	// rolling says that its slot is for a rollout that has begun, or may have.
	rolling bool
	failed  bool
	// waiting is for a slot, and deferred for the gate to open.
	waiting, deferred bool
	inLine            bool
	ownFailure, fix   bool      // fix is ownFailure, as of when it began to wait
	slotAt            time.Time // when its rollout was last seen
}

func newAdmission() admission {
	return admission{slots: map[*entry]bool{}, failed: map[*entry]bool{}}
}

func (a *admission) setWaiting(e *entry, waiting bool) {
	if waiting && !e.inLine {
		a.line, e.inLine = append(a.line, e), true
	}
	fix := waiting && e.ownFailure
	e.fix, a.fixes = fix, a.fixes+delta(e.fix, fix)
	e.waiting, a.waiting = waiting, a.waiting+delta(e.waiting, waiting)
}

func (a *admission) setSlot(e *entry, slot bool) {
	e.slot, e.slotAt = slot, time.Now()
	mark(a.slots, e, slot)
}

func (a *admission) setFailed(e *entry, failed bool) {
	e.failed = failed
	mark(a.failed, e, failed)
}

func (a *admission) remove(e *entry) {
	e.setUnread(false)
	a.setWaiting(e, false)
	a.setSlot(e, false)
	a.setFailed(e, false)
}

// delta is the change in a count when a flag goes from one value to another.
func delta(from, to bool) int {
	switch {
	case from == to:
		return 0
	case to:
		return 1
	default:
		return -1
	}
}

func mark(set map[*entry]bool, e *entry, in bool) {
	if delete(set, e); in {
		set[e] = true
	}
}

// holdBack applies S9 to e.
func (r *Reconciler) holdBack(e *entry) string {
	a := &r.admission
	others := crowd{rolling: len(a.slots) + delta(e.slot, false)}
	others.pending = others.rolling > 0 || a.waiting+delta(e.waiting, false) > 0 || r.unreadBeside(e) > 0
	if len(a.failed) >= r.opts.Rollouts.HaltAfterFailures {
		for other := range a.failed {
			if other != e {
				others.failed = append(others.failed, nameOf(other.spec.Key))
			}
		}
	}
	return holdBack(applicant{e.ownFailure, e.self}, others, r.opts.Rollouts)
}

// permit reports whether a pass may go on with an action, and takes a slot for
// it if it is part of a rollout. It is asked again before each step, since the
// spec or the other services may have moved on.
func (r *Reconciler) permit(p *pass, a action) (bool, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := p.entry
	starts := !a.urgent && (a.verb == askToStart || a.verb == register || a.verb == update)
	e.ownFailure, e.self = a.ownFailure, r.opts.IsSelf(p.service)
	switch {
	case e.removed || e.spec != p.spec:
		return false, errOvertaken
	case r.session.planning:
		p.deferred = starts
		return false, nil
	case !e.target.open:
		p.deferred = true
		return false, nil
	case starts:
		if p.held = r.holdBack(e); p.held != "" {
			return false, nil
		}
		r.admission.setSlot(e, true)
	}
	return true, nil
}

// admitWaiters hands free slots to the services that have waited longest.
func (r *Reconciler) admitWaiters() {
	a, limits := &r.admission, r.opts.Rollouts
	for len(a.line) > 0 && !a.line[0].waiting {
		a.line[0].inLine, a.line[0] = false, nil
		a.line = a.line[1:]
	}
	halted := len(a.failed) >= limits.HaltAfterFailures
	if halted && a.fixes == 0 {
		return
	}
	for _, e := range a.line {
		if len(a.slots) >= limits.MaxConcurrent {
			return
		}
		if e.waiting && !e.slot && !e.running && (!halted || e.ownFailure) && r.holdBack(e) == "" {
			a.setSlot(e, true)
			e.target.push(e, hot)
		}
	}
}

// showHalt gives a plan's drifted services the state that a halt would give them.
// Slots come and go too quickly to be worth showing.
func (r *Reconciler) showHalt() {
	clear(r.admission.slots)
	for _, e := range r.sorted {
		if e.slot = false; e.deferred && len(r.admission.failed) >= r.opts.Rollouts.HaltAfterFailures {
			if reason := r.holdBack(e); reason != "" {
				e.status.State, e.status.Reason = Waiting, reason
			}
		}
	}
}
