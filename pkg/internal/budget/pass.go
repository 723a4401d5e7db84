package budget

import (
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A Pass is the budget as one pass of one service sees it. The pass asks before
// each write, since its spec or the other services may have moved on, and stops at
// the first hold.
type Pass struct {
	budget       *Budget
	spec         *spec.Service
	member       *member
	hadSlot      bool
	lookupsSince time.Time

	heldAtStartup bool
	heldRequest   *RolloutRequest
}

// BeginPass notes that a service's pass has begun. [Pass.End] must follow.
func (b *Budget) BeginPass(s *spec.Service) *Pass {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, hasSlot := b.slots[s.Key]
	m := b.members[s.Key]
	p := &Pass{budget: b, spec: s, member: m, hadSlot: hasSlot, lookupsSince: b.waves[m.Wave].lookups.beganAt}
	b.passes[s.Key] = p
	if t := b.target(s.Key.Target); t.firstCall.IsZero() {
		t.firstCall = time.Now()
		b.release()
	}
	return p
}

// HadSlot reports whether the service had a slot when the pass began.
func (p *Pass) HadSlot() bool { return p.hadSlot }

// MayRestore asks to put back a deploy that we overwrote. Nothing holds that, not even a start.
func (p *Pass) MayRestore() error {
	p.budget.mu.Lock()
	defer p.budget.mu.Unlock()
	if p.outdated() {
		return ErrSpecChanged
	}
	return nil
}

// MayWrite asks for a write that needs no slot. It returns nil if that may go ahead.
func (p *Pass) MayWrite() (*Hold, error) {
	p.budget.mu.Lock()
	defer p.budget.mu.Unlock()
	return p.mayWrite()
}

func (p *Pass) mayWrite() (*Hold, error) {
	switch b := p.budget; {
	case p.outdated():
		return nil, ErrSpecChanged
	case !b.target(p.spec.Key.Target).writesAllowed:
		p.heldAtStartup = true
		return &Hold{}, nil
	}
	return nil, nil
}

// outdated reports whether the service has been changed or removed during the pass.
func (p *Pass) outdated() bool { return p.budget.members[p.spec.Key] != p.member }

// MayRollOut asks for a step of a rollout. If it returns nil, the service has a slot.
func (p *Pass) MayRollOut(r RolloutRequest) (*Hold, error) {
	b := p.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if hold, err := p.mayWrite(); hold != nil || err != nil {
		return hold, err
	}
	if m := p.member; m.askedFor != r.Spec {
		m.askedFor, m.readyAt = r.Spec, time.Now()
	}
	if hold := firstHold(allPolicies, r, b.fleetExcept(p.spec.Key)); hold != nil {
		p.heldRequest = &r
		return hold, nil
	}
	b.reserveSlot(p.spec.Key)
	return nil, nil
}

// An Outcome is what a pass found out.
type Outcome struct {
	// Err is why it ended early.
	Err error
	// ErrorsInARow counts the passes that have ended in an error, this one included.
	ErrorsInARow int
	// GaveUp says that no pass need follow the error.
	GaveUp bool
	// RollingOut says that a rollout of ours is running or being rolled back. After
	// an error, it says that the pass may have started one.
	RollingOut bool
	// Compared says that Failed is known, and Failed that the service counts towards a halt.
	Compared, Failed bool
	// Progress is nil if the pass was interrupted.
	Progress *Progress
}

// End records how the service now counts, and wakes the services that can go ahead.
// It reports whether the service has a slot.
func (p *Pass) End(o Outcome) (hasSlot bool) {
	b, key := p.budget, p.spec.Key
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.passes, key)
	m := b.members[key]
	if m == nil {
		return false
	}

	if o.Progress != nil && !p.outdated() {
		p.recordProgress(*o.Progress)
	}
	if !m.ReadOnly {
		b.countSlot(key, o)
		p.countFailure(o)
		p.recordRequest(o)
		p.recordRead(o)
	}
	b.release()
	_, hasSlot = b.slots[key]
	return hasSlot
}

func (p *Pass) recordProgress(progress Progress) {
	b, key := p.budget, p.spec.Key
	w := b.waves[p.member.Wave]
	b.waiting.mayBeFree(w.setProgress(key, progress)...)
	if p.lookupsSince.Equal(w.lookups.beganAt) {
		w.lookups.done(key)
	}
}

func (p *Pass) recordRequest(o Outcome) {
	b, key := p.budget, p.spec.Key
	if p.heldRequest == nil || o.Err != nil {
		b.waiting.remove(key)
		p.member.askedFor = nil
		return
	}
	if b.waiting.requests[key] = *p.heldRequest; p.member.Wave > 0 {
		b.waiting.paths.put(key, withoutTimes(p.heldRequest.Paths))
	}
	b.wait(key)
}
