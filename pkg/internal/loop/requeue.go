package loop

import "time"

const (
	// Polls come each quickPoll for quickPollsFor after a pass acts or a run starts,
	// and then each slowPoll.
	quickPoll, quickPollsFor = time.Second, 10 * time.Second
	slowPoll                 = 5 * time.Second

	firstBackoff, maxBackoff = time.Second, 5 * time.Minute
)

// requeue sets when an item next runs, if that is ahead of the next sweep.
func (l *Loop) requeue(it *item, result Result, now time.Time) {
	switch result.Requeue {
	case NextSweep:
		return
	case Poll:
		it.due, it.dueIn = l.nextPoll(it, now), urgent
	case AtTime: // rounded up, so that keys share batches
		it.due, it.dueIn = result.At.Truncate(quickPoll).Add(quickPoll), urgent
	case Backoff:
		if it.due, it.dueIn = l.nextRetry(it, now), routine; result.Urgent {
			it.dueIn = urgent
		}
	}
	l.nextDue = earlier(l.nextDue, it.due)
}

// nextPoll rounds the time down, so that keys come due together and share batches.
func (l *Loop) nextPoll(it *item, now time.Time) time.Time {
	wait := slowPoll
	if now.Sub(it.lastActed) < quickPollsFor || now.Sub(l.startedAt) < quickPollsFor {
		wait = quickPoll
	}
	wait = min(wait, l.opts.Interval)
	return now.Add(wait).Truncate(wait)
}

// nextRetry rounds as nextPoll does, but never to less than half of the delay.
func (l *Loop) nextRetry(it *item, now time.Time) time.Time {
	wait := min(firstBackoff<<min(it.backoffs-1, 16), 4*l.opts.Interval, maxBackoff)
	unit := min(wait, slowPoll)
	due := now.Add(wait).Truncate(unit)
	if due.Sub(now) < wait/2 {
		due = due.Add(unit)
	}
	return due
}

// enqueueDue queues the items that are due, and returns when the next one is.
func (l *Loop) enqueueDue(now time.Time) time.Time {
	if l.nextDue.IsZero() || now.Before(l.nextDue) {
		return l.nextDue
	}
	l.nextDue = time.Time{}
	for _, it := range l.ordered {
		switch {
		case it.due.IsZero():
		case it.due.After(now):
			l.nextDue = earlier(l.nextDue, it.due)
		default:
			it.enqueue(it.dueIn)
		}
	}
	return l.nextDue
}

func (l *Loop) requeued() []Key {
	var keys []Key
	for _, it := range l.ordered {
		if !it.due.IsZero() {
			keys = append(keys, it.key)
		}
	}
	return keys
}
