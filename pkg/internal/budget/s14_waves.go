package budget

import (
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// S14: a change reaches a wave only after it has run in the earlier ones. This file keeps
// what the services of each wave have yet to finish. The policies are in s14_policies.go.

// A Wave is the settings of a group of services that roll out together.
type Wave struct {
	Name string
	// MaxConcurrent is 0 if only the limit on all rollouts applies.
	MaxConcurrent int
	// NextWindow returns t if a rollout may start then, and else the next time when one may.
	// It is nil if one may always start.
	NextWindow func(t time.Time) time.Time
}

// Progress is what a service has yet to show before later waves may follow it.
type Progress struct {
	// Unfinished are the paths of a change that is pending, rolling out or has failed.
	Unfinished []string
	// Stuck says why that change needs a person, in a word such as "failed", if it does.
	Stuck string
	// Soaking has the paths of the changes that finished lately, each with the end of its soak.
	Soaking map[string]time.Time
}

// SoakEnds returns when the first and the last of its soaks end. They are zero if there is none.
func (p Progress) SoakEnds() (first, last time.Time) {
	for _, end := range p.Soaking {
		if last = later(last, end); first.IsZero() || end.Before(first) {
			first = end
		}
	}
	return first, last
}

type wave struct {
	Wave
	// unread are the services whose present spec has had no pass.
	unread set
	// withSlot are its services that have a slot.
	withSlot set
	// A service's unfinished paths are in stuck or in unfinished.
	stuck, unfinished, soaking changeIndex
	whyStuck                   map[spec.Key]string
	lookups                    lookupReads
	queue                      queue
}

func newWave(settings Wave) *wave {
	return &wave{
		Wave: settings, unread: set{}, withSlot: set{}, whyStuck: map[spec.Key]string{},
		stuck: newChangeIndex(), unfinished: newChangeIndex(), soaking: newChangeIndex(),
		lookups: lookupReads{services: set{}, due: set{}}, queue: queue{has: set{}},
	}
}

// setProgress is for a service whose present spec has had a pass, or that has left the
// wave. It returns the paths whose changes to the same fields may no longer be held.
//
// So only a pass ends a soak, and never the clock alone: the change may have been rolled back meanwhile.
func (w *wave) setProgress(key spec.Key, p Progress) (ended []string) {
	if w.unread[key] && len(w.unread) == 1 {
		ended = []string{AnyPath}
	}
	delete(w.unread, key)
	delete(w.whyStuck, key)
	stuck, unfinished := map[string]time.Time(nil), withoutTimes(p.Unfinished)
	if p.Stuck != "" {
		stuck, unfinished, w.whyStuck[key] = unfinished, nil, p.Stuck
	}
	return slices.Concat(ended, w.stuck.put(key, stuck), w.unfinished.put(key, unfinished), w.soaking.put(key, p.Soaking))
}

func withoutTimes(paths []string) map[string]time.Time {
	if len(paths) == 0 {
		return nil
	}
	m := make(map[string]time.Time, len(paths))
	for _, path := range paths {
		m[path] = time.Time{}
	}
	return m
}

// AnyWaitingForWave reports whether an earlier wave holds a service, and will let it go if all goes well.
func (b *Budget) AnyWaitingForWave() bool {
	return b.anyWaiting(func(h *Hold) bool { return h == nil || h.byWaveInProgress() })
}
