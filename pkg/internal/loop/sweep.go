package loop

import "time"

// A sweep is one pass for each of a target's keys.
type sweep struct {
	startedAt time.Time
	left      int
}

// sweepIsDue waits for the last sweep's queue to empty, so that sweeps cannot pile
// up, but not for a pass that hangs.
func (t *target) sweepIsDue(now time.Time) bool {
	return !now.Before(t.nextSweep) && len(t.queues[routine]) == 0
}

func (l *Loop) startSweep(t *target, now time.Time) {
	t.swept, t.nextSweep = true, now.Add(l.opts.Interval)
	l.calls = append(l.calls, func() { l.opts.BeforeSweep(t.name) })
	s := &sweep{startedAt: now}
	for _, it := range l.ordered {
		backingOff := it.backoffs > 0 && !it.due.IsZero()
		if it.target == t && !it.running && it.sweep == nil && !backingOff {
			it.sweep = s
			s.left++
			it.enqueue(routine)
		}
	}
}

// leaveSweep notes that an item's sweep no longer waits for it.
func (l *Loop) leaveSweep(it *item) {
	s := it.sweep
	if s == nil {
		return
	}
	it.sweep = nil
	if s.left--; s.left == 0 {
		took := time.Since(s.startedAt)
		l.calls = append(l.calls, func() { l.opts.AfterSweep(it.key.Target, took) })
	}
}
