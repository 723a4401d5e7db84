package budget

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// S9: after a start, every service is read before any is written. Until then we do
// not know which revisions they run. One that cannot be read holds only rollouts for
// longer: see s09_compare_before_starting.go. A deploy that we overwrote is put back at once.

// silentTargetWait is how long a target that does not answer holds up the others.
const silentTargetWait = 3 * time.Second

// A target is one account and region. Writes are allowed target by target, so that
// one that cannot be reached does not hold the others for ever.
type target struct {
	firstCall time.Time
	answered  bool
	// unread are the services whose present spec has had no pass.
	unread set
	// held are the services that have a write to make once writes are allowed.
	held          set
	writesAllowed bool
}

func (b *Budget) target(name string) *target {
	if b.targets[name] == nil {
		b.targets[name] = &target{unread: set{}, held: set{}}
	}
	return b.targets[name]
}

// TargetAnswered notes that ECS has answered a call in a target.
func (b *Budget) TargetAnswered(name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.target(name).answered = true
}

// startupHold returns why no further target may be written to yet, or nil.
func startupHold(targets map[string]*target, now time.Time) *Hold {
	var hold *Hold
	for _, t := range targets {
		switch until := t.firstCall.Add(silentTargetWait); {
		case t.writesAllowed || len(t.unread) == 0:
		case t.answered || t.firstCall.IsZero():
			return &Hold{}
		case now.Before(until) && (hold == nil || until.After(hold.Until)):
			hold = &Hold{Until: until}
		}
	}
	return hold
}

// allowWrites ends the hold for each target that has been read, and wakes its services.
func (b *Budget) allowWrites() {
	hold := startupHold(b.targets, time.Now())
	if hold != nil {
		b.recheck(hold.Until)
	}
	for _, t := range b.targets {
		if hold == nil && len(t.unread) == 0 && !t.firstCall.IsZero() {
			t.writesAllowed = true
		}
		if t.writesAllowed && len(t.held) > 0 {
			// They count as unread again, so that our own service does not go ahead of them.
			maps.Copy(t.unread, t.held)
			b.opts.OnPassesDue(slices.SortedFunc(maps.Keys(t.held), spec.Key.Compare))
			t.held = set{}
		}
	}
}

// recordRead notes whether the others still have to wait for this service. They go
// on without one that cannot be read twice in a row or is denied, unless its whole target is silent.
func (p *Pass) recordRead(o Outcome) {
	key := p.spec.Key
	t := p.budget.target(key.Target)
	unreadable := o.GaveUp || t.answered && (o.ErrorsInARow > 1 || errors.Is(o.Err, ecsapi.ErrDenied))
	if !p.outdated() && (o.Err == nil || unreadable) {
		delete(t.unread, key)
	}
	delete(t.held, key)
	if p.heldAtStartup {
		t.held[key] = true
	}
}

// unreadExcept counts the other unread services, in the targets that answer.
func (b *Budget) unreadExcept(key spec.Key) int {
	n := 0
	for _, t := range b.targets {
		if t.answered {
			n += countExcept(t.unread, key)
		}
	}
	return n
}
