package budget

import (
	"maps"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// S14: a value from SSM is cached, so a service of an earlier wave may have a change that we
// have not seen yet. Before a rollout starts, each such service has a pass that reads its values
// again. One reading serves all the rollouts that were ready when it began.

// lookupReads is how fresh the lookups of a wave's services are.
type lookupReads struct {
	// services are those that have lookups. All have read theirs since doneAt.
	services set
	doneAt   time.Time
	// due are those that have yet to, in the reading that began at beganAt.
	due     set
	beganAt time.Time
}

func (l *lookupReads) olderThan(t time.Time) bool { return len(l.services) > 0 && l.doneAt.Before(t) }

// done is for a service that has read its lookups since beganAt, or has left the wave.
func (l *lookupReads) done(key spec.Key) {
	if delete(l.due, key); len(l.due) == 0 {
		l.doneAt = l.beganAt
	}
}

func readEarlierLookups(_ RolloutRequest, fleet fleetState) *Hold {
	for _, w := range fleet.earlier {
		if w.lookups.olderThan(fleet.readyAt) {
			return hold(status.HeldByWave, "the wave %q goes first, and its values from SSM are being read again", w.Name)
		}
	}
	return nil
}

// startReadingLookups is for a rollout that [readEarlierLookups] holds.
func (b *Budget) startReadingLookups(fleet fleetState) {
	for _, w := range fleet.earlier {
		if l := &w.lookups; l.olderThan(fleet.readyAt) && len(l.due) == 0 {
			l.due, l.beganAt = maps.Clone(l.services), time.Now()
			b.opts.OnPassesDue(slices.SortedFunc(maps.Keys(l.due), spec.Key.Compare))
		}
	}
}

// LookupsSince returns how old the service's values from SSM may be. If it is zero, the cache decides.
func (p *Pass) LookupsSince() time.Time { return p.lookupsSince }
