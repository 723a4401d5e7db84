package reconcile

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// newPass sets up e's next pass. The lock is held.
func (r *Reconciler) newPass(e *entry, l lane) *pass {
	now := time.Now()
	e.due, e.target.firstCall = time.Time{}, earlier(e.target.firstCall, now)
	return &pass{
		facts: facts{
			memory: e.memory, timeout: r.opts.Rollouts.Timeout, spec: e.spec, fetchedAt: r.fetchedAt,
			observeOnly: r.opts.Mode == spec.Observe || e.spec.Mode == spec.Observe, planning: r.session.planning, retry: e.retry,
		},
		r: r, entry: e, lane: l, ecs: e.target.ecs, commit: r.commit, began: now, before: e.status,
		// An invalid spec's names may be none that ECS takes, and would spoil the
		// whole batch's call. Its rollout, if one is running, is still followed.
		reads: e.target.ecs != nil && (!e.spec.Invalid() || e.slot),
	}
}

// runBatch describes a batch's services with one call, and starts their passes.
func (r *Reconciler) runBatch(ctx context.Context, t *target, batch []*pass, passes *sync.WaitGroup) {
	var names []string
	for _, p := range batch {
		if p.reads {
			names = append(names, p.spec.Key.Name)
		}
	}
	var services map[string]*Service
	err := r.contain(func() (err error) {
		if len(names) > 0 {
			services, err = t.ecs.Services(ctx, batch[0].spec.Key.Cluster, names)
		}
		return err
	})
	if err == nil && len(names) > 0 {
		r.mu.Lock()
		t.answered, r.stats.ReadECS = true, true
		r.mu.Unlock()
	}
	// One service that IAM keeps from us has the whole call denied.
	alone := errors.Is(err, ErrDenied) && len(names) > 1
	for _, p := range batch {
		passes.Go(func() { r.runPass(ctx, p, services[p.spec.Key.Name], err, alone) })
	}
}

func (r *Reconciler) runPass(ctx context.Context, p *pass, s *Service, readErr error, alone bool) {
	var d decision
	var status Status
	err := r.contain(func() (err error) {
		switch {
		case p.ecs == nil:
			d = because(Invalid, "%s: there is no target %q; add it to the configuration's targets, or correct spec.target", p.spec.Position, p.spec.Key.Target)
		case !p.reads:
		case alone:
			err = p.reread(ctx)
		case readErr != nil:
			err = readErr
		default:
			err = p.observe(ctx, s)
		}
		if p.reads && err == nil {
			d, err = p.run(ctx)
		}
		if err == nil {
			status = p.status(d, nil)
			p.forget(d)
		}
		return err
	})
	if err != nil {
		status = p.status(d, err)
	}
	if ctx.Err() != nil && err != nil || errors.Is(err, errOvertaken) {
		// It was cut short, which says nothing about the service.
		status.State, status.Reason, err = p.before.State, p.before.Reason, errOvertaken
	}
	p.announce(status)
	r.finish(p, d, status, err)
}

// contain turns a panic into an error, so that one service cannot stop the rest.
func (r *Reconciler) contain(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			r.opts.Logger.Error("recovered from a panic", zap.Any("cause", cause), zap.Stack("stack"))
			err = fmt.Errorf("internal error (%v); please report it with the log", cause)
		}
	}()
	return work()
}

// finish records how a pass ended, and decides when the next one is.
func (r *Reconciler) finish(p *pass, d decision, status Status, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.turn()
	e, now := p.entry, time.Now()
	e.running = false
	e.target.inFlight[p.lane]--
	r.stats.add(p.tally)
	if e.removed {
		return
	}

	e.status, e.retry, e.following = status, p.retry && d.state != RollingOut, status.State == RollingOut && !d.unsure
	if len(p.actions) > 0 {
		e.lastAction = now
	}
	if p.family != "" || err == nil {
		e.family = p.family
	}
	if p.service != nil {
		e.target.answered, r.stats.ReadECS = true, true
	}
	if e.failures++; err == nil || errors.Is(err, errOvertaken) {
		e.failures = 0
	}
	r.settle(p, d, err)
	r.leaveSweep(e)

	if l := e.lane; l != unqueued {
		e.lane = unqueued
		e.target.push(e, l)
	} else if !errors.Is(err, errOvertaken) {
		r.lookAgain(e, d.watch, err, now)
	}
}

// settle updates a service's standing under S9.
func (r *Reconciler) settle(p *pass, d decision, err error) {
	e, a := p.entry, &r.admission
	switch {
	case err == nil:
		e.rolling = d.rolling
		a.setSlot(e, d.rolling)
		a.setFailed(e, d.rolloutFailed || e.failed && p.spec.Invalid())
	case p.sentUpdate:
		e.rolling = true
		a.setSlot(e, true)
	case !e.rolling || time.Since(e.slotAt) >= r.opts.Rollouts.Timeout:
		// What cannot be seen keeps its slot, but not for ever.
		a.setSlot(e, false)
	}
	// The gate opens without a service that fails twice, unless its whole target does.
	if e.spec == p.spec && (err == nil || e.target.answered && (e.failures > 1 || errors.Is(err, ErrDenied))) {
		e.setUnread(false)
	}
	a.setWaiting(e, p.held != "" && err == nil)
	if e.deferred = p.deferred; e.deferred && e.target.open {
		e.lane = max(e.lane, changed) // the gate opened during its pass
	}
	r.admitWaiters()
}

func (s *Stats) add(more Stats) {
	s.Registered += more.Registered
	s.Gaps += more.Gaps
	s.Succeeded += more.Succeeded
	s.Failed += more.Failed
	s.Superseded += more.Superseded
}
