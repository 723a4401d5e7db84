package budget

import (
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A Pass is the budget as one pass of one service sees it. The pass asks before
// each write, since its spec or the other services may have moved on, and stops at
// the first hold.
type Pass struct {
	budget  *Budget
	spec    *spec.Service
	hadSlot bool
	// removed says that the service was removed during the pass, even if it has come back.
	removed bool

	heldAtStartup bool
	heldRequest   *RolloutRequest
}

// BeginPass notes that a service's pass has begun. [Pass.End] must follow.
func (b *Budget) BeginPass(s *spec.Service) *Pass {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, hasSlot := b.slots[s.Key]
	b.passes[s.Key] = &Pass{budget: b, spec: s, hadSlot: hasSlot}
	if t := b.target(s.Key.Target); t.firstCall.IsZero() {
		t.firstCall = time.Now()
		b.release()
	}
	return b.passes[s.Key]
}

// HadSlot reports whether the service had a slot when the pass began.
func (p *Pass) HadSlot() bool { return p.hadSlot }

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

func (p *Pass) outdated() bool { return p.removed || p.budget.specs[p.spec.Key] != p.spec }

// MayRollOut asks for a step of a rollout. If it returns nil, the service has a slot.
func (p *Pass) MayRollOut(r RolloutRequest) (*Hold, error) {
	b := p.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if hold, err := p.mayWrite(); hold != nil || err != nil {
		return hold, err
	}
	if hold := firstHold(r, b.fleetExcept(p.spec.Key)); hold != nil {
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
}

// End records how the service now counts, and wakes the services that can go ahead.
// It reports whether the service has a slot.
func (p *Pass) End(o Outcome) (hasSlot bool) {
	b, key := p.budget, p.spec.Key
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.passes, key)
	if b.specs[key] == nil {
		return false
	}

	b.countSlot(key, o)
	p.countFailure(o)
	if p.heldRequest != nil && o.Err == nil {
		b.waiting.add(key, *p.heldRequest)
	} else {
		b.waiting.remove(key)
	}
	p.recordRead(o)
	b.release()
	_, hasSlot = b.slots[key]
	return hasSlot
}
