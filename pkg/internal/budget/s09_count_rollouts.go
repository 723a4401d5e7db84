package budget

import (
	"errors"
	"maps"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// S9: the policies go by how many services are rolling out, and how many have failed.
// Each pass brings both counts up to date for its service.

// A slot is one of the MaxConcurrent places for a rollout.
type slot struct {
	// started says that the rollout has begun, or may have. Until then the slot is only reserved.
	started bool
	// confirmedAt is when it was last known to be needed.
	confirmedAt time.Time
}

func (b *Budget) setSlot(key spec.Key, s slot) {
	b.slots[key], b.waves[b.members[key].Wave].withSlot[key] = s, true
}

func (b *Budget) reserveSlot(key spec.Key) {
	b.setSlot(key, slot{started: b.slots[key].started, confirmedAt: time.Now()})
}

func (b *Budget) countSlot(key spec.Key, o Outcome) {
	switch s := b.slots[key]; {
	case o.RollingOut:
		b.setSlot(key, slot{started: true, confirmedAt: time.Now()})
	case o.Err != nil && s.started && time.Since(s.confirmedAt) < b.opts.Timeout:
		// A rollout that cannot be read may still be running.
	default:
		delete(b.slots, key)
		delete(b.waves[b.members[key].Wave].withSlot, key)
	}
}

func (p *Pass) countFailure(o Outcome) {
	b, key := p.budget, p.spec.Key
	if errors.Is(o.Err, ecsapi.ErrNotConnected) { // no wait would tell us more
		delete(b.uncompared.until, key)
	}
	if !o.Compared { // nothing is known, so nothing changes
		return
	}
	var held map[string]time.Time
	switch {
	case o.Failed && b.opts.HaltOnlyLikeChanges && o.Progress != nil:
		held = withoutTimes(o.Progress.Unfinished)
	case o.Failed:
		held = withoutTimes([]string{AnyPath})
	}
	if !maps.Equal(held, b.failed.paths[key]) {
		b.failed.put(key, held)
		b.waiting.mayBeFree(AnyPath)
	}
	if !p.outdated() {
		delete(b.uncompared.until, key)
	}
}
