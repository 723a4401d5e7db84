package reconcile

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// maxSteps ends a pass that a fault in the rules would keep writing.
	maxSteps = 32
	// readLife is how long a description of a service is good for a write other
	// than an update, which always gets a new one.
	readLife = 2 * time.Second
)

// errOvertaken ends a pass whose spec has changed or gone.
var errOvertaken = errors.New("the spec changed during the pass")

// A pass is one turn at one service.
type pass struct {
	facts
	r      *Reconciler
	entry  *entry
	ecs    ECS
	lane   lane
	commit string
	before Status
	reads  bool // the service is to be described

	began, readAt time.Time
	// reserved says that an update's token is in hand, and cleared that the service
	// was read after that, with no other call since.
	reserved, cleared bool
	// held is why S9 kept a rollout from starting, and deferred says that a write
	// has to wait until every service has been read.
	held     string
	deferred bool
	// sentUpdate says that a rollout has begun, or may have.
	sentUpdate bool

	family       string
	tally        Stats
	imageDeploys int
	actions      []Event
}

// run decides and acts on what was observed, until there is nothing to do now.
func (p *pass) run(ctx context.Context) (decision, error) {
	for range maxSteps {
		d, err := p.decide(ctx)
		if err != nil || d.action.verb == nothing {
			return d, err
		}
		if allowed, err := p.r.permit(p, d.action); !allowed {
			return d, err
		}
		ready, err := p.prepare(ctx, d.action)
		if ready {
			err = p.act(ctx, d.action)
		}
		if err != nil {
			return d, err
		}
	}
	return decision{}, fmt.Errorf("the pass was still busy after %d steps, which is a bug; please report it", maxSteps)
}

// decide reads what the decision needs, until it needs nothing more.
func (p *pass) decide(ctx context.Context) (decision, error) {
	for {
		p.now = time.Now()
		d := decide(&p.facts)
		if !p.lacking() {
			p.countResult()
			return d, nil
		}
		p.cleared = false
		if err := p.read(ctx, p.need); err != nil {
			return decision{}, err
		}
	}
}

// prepare reports whether the facts are fresh enough to act on. If not, it
// freshens them, and the decision must be made again.
func (p *pass) prepare(ctx context.Context, a action) (ready bool, err error) {
	updates := a.verb == update || a.verb == restore
	switch {
	case a.verb == askToStart:
		p.admitted, p.since = true, p.began
		return false, nil
	case p.since.IsZero():
		p.since = p.began
		return false, nil
	case updates && !p.cleared:
		// S2: the wait for a token must come before the last look, not after it.
		if !p.reserved {
			if err := p.ecs.ReserveUpdate(ctx); err != nil {
				return false, err
			}
		}
		p.reserved, p.cleared = true, true
		return false, p.reread(ctx)
	case !updates && time.Since(p.readAt) > readLife:
		return false, p.reread(ctx)
	}
	return true, nil
}

// forget drops what the next pass will not need, or must not trust.
func (p *pass) forget(d decision) {
	if !p.reads {
		return // or a typo in a shared template would cost a read of every revision
	}
	switch {
	case d.unsure:
		p.used.history = false
	case d.state == InSync && p.used.history && p.writable() && d.action.verb == nothing && p.known().last().outcome == succeeded:
		// S2 has had its look, so a service that is in order costs no more than any other.
		p.settled, p.used.history = p.seen.last().key(), false
	}
	switch {
	case !p.service.running():
		*p.memory = *newMemory()
	case !p.spec.Invalid() && p.live() != nil:
		p.recall(p.live(), d)
	}
	p.prune(p.used, p.now)
}

// recall has memory keep what the live revision's tags say, since the next
// deployer may drop them.
func (p *pass) recall(live *revision, d decision) {
	c := p.compared(live)
	if live.recordsForm(c) && p.gap.specHash != c.specHash {
		p.gap = gap{c.specHash, c.changes}
	}
	switch p.failures = withFailures(p.failures, live.failures()...); {
	case d.rolloutFailed:
		p.failures = withFailures(p.failures, c.requestHash)
	case d.state == InSync && p.seen.last().outcome == succeeded:
		p.failures = without(p.failures, c.requestHash)
	}
}
