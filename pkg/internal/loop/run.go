package loop

import (
	"context"
	"sync"
	"time"
)

// run starts passes as they come due. It never waits for one, so a pass that hangs
// cannot stop it. With no done function it sweeps again and again.
func (l *Loop) run(ctx context.Context, done func([]Key) bool) error {
	var passes sync.WaitGroup
	defer passes.Wait()
	start := func(batch []*item, requests []Request, from priority) {
		passes.Go(func() {
			for i, pass := range requests[0].Controller.Prepare(ctx, requests) {
				passes.Go(func() { l.finish(batch[i], from, pass(ctx)) })
			}
		})
	}

	l.reset()
	timer := time.NewTimer(maxSleep)
	defer timer.Stop()
	for ctx.Err() == nil {
		s := l.step(done == nil, start)
		for _, call := range s.calls {
			call()
		}
		if s.idle && done(s.requeued) {
			return nil
		}
		timer.Reset(time.Until(s.next))
		select {
		case <-ctx.Done():
		case <-l.wake:
		case <-timer.C:
		}
	}
	return ctx.Err()
}

// reset drops what the last run left queued, so that this one begins with a sweep.
func (l *Loop) reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.startedAt, l.nextDue, l.calls = time.Now(), time.Time{}, nil
	for _, t := range l.targets {
		*t = target{name: t.name}
	}
	for _, it := range l.ordered {
		*it = item{key: it.key, target: it.target, lastActed: it.lastActed}
	}
}

// A step is what one look for work found.
type step struct {
	calls []func()
	next  time.Time // when to look again
	// idle says that a run with one sweep has no pass running or queued, and
	// requeued then lists the keys that are due later.
	idle     bool
	requeued []Key
}

type startFunc func(batch []*item, requests []Request, from priority)

func (l *Loop) step(repeat bool, start startFunc) step {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	l.heartbeat = now

	s := step{next: earlier(now.Add(maxSleep), l.enqueueDue(now)), idle: !repeat}
	for _, t := range l.targets {
		l.dispatch(t, start)
		if !t.swept || repeat && t.sweepIsDue(now) {
			l.startSweep(t, now)
			l.dispatch(t, start)
		}
		if repeat && t.nextSweep.After(now) {
			s.next = earlier(s.next, t.nextSweep)
		}
		s.idle = s.idle && t.idle()
	}
	if s.idle {
		s.requeued = l.requeued()
	}
	s.calls, l.calls = l.calls, nil
	return s
}

// dispatch starts as many of a target's batches as its queues have room for.
func (l *Loop) dispatch(t *target, start startFunc) {
	for p := urgent; p > notQueued; p-- {
		for {
			batch := t.takeBatch(p, l.opts.BatchSize)
			if len(batch) == 0 {
				break
			}
			requests := make([]Request, len(batch))
			for i, it := range batch {
				it.due, requests[i] = time.Time{}, Request{it.key, it.backoffs}
			}
			l.calls = append(l.calls, func() { start(batch, requests, p) })
		}
	}
}

// finish takes the result of a pass, and decides when the next one is.
func (l *Loop) finish(it *item, from priority, result Result) {
	defer l.update()()
	now := time.Now()
	it.running = false
	it.target.running[from]--
	if l.forgetIfRemoved(it); it.removed {
		return
	}
	if result.Acted {
		it.lastActed = now
	}
	if it.backoffs++; result.Requeue != Backoff {
		it.backoffs = 0
	}
	l.leaveSweep(it)
	if p := it.priority; p != notQueued { // it was enqueued during its pass
		it.priority = notQueued
		it.enqueue(p)
	} else {
		l.requeue(it, result, now)
	}
}

// earlier returns the earlier of two times, where zero means never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
