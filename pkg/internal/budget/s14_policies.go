package budget

import (
	"fmt"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// earlierWavesFirst is S14. Of all that hold a change, it names what is furthest from letting it go.
func earlierWavesFirst(r RolloutRequest, fleet fleetState) *Hold {
	if len(fleet.earlier) > 0 && fleet.sourceError != "" {
		return stuck(hold(status.HeldByWave, "a spec of an earlier wave may be hidden by an error in the source, so fix that: %s", fleet.sourceError))
	}
	for _, check := range []func(*wave, []string) *Hold{(*wave).holdIfStuck, (*wave).holdIfUnfinished, (*wave).holdIfUnread} {
		for _, w := range fleet.earlier {
			if h := check(w, r.Paths); h != nil {
				return h
			}
		}
	}
	var longest *Hold
	for _, w := range fleet.earlier {
		if h := w.holdIfSoaking(r.Paths); h != nil && (longest == nil || h.Until.After(longest.Until)) {
			longest = h
		}
	}
	return longest
}

func (w *wave) holdIfStuck(paths []string) *Hold {
	keys, _ := w.stuck.like(paths, maxNamed+1)
	if len(keys) == 0 {
		return nil
	}
	names := describe(keys, func(key spec.Key) string { return fmt.Sprintf("%s (%s)", status.ServiceName(key), w.whyStuck[key]) })
	return stuck(hold(status.HeldByWave, "the wave %q goes first, and is stuck on %s; see to that, or name this service to `ecsreconciler apply`", w.Name, names))
}

func (w *wave) holdIfUnfinished(paths []string) *Hold {
	keys, _ := w.unfinished.like(paths, maxNamed+1)
	if len(keys) == 0 {
		return nil
	}
	return hold(status.HeldByWave, "the wave %q goes first, and a change to the same field has yet to finish on %s", w.Name, describe(keys, status.ServiceName))
}

func (w *wave) holdIfUnread([]string) *Hold {
	if len(w.unread) == 0 {
		return nil
	}
	return hold(status.HeldByWave, "the wave %q goes first, and we have yet to read %s", w.Name, describe(w.unread, status.ServiceName))
}

func (w *wave) holdIfSoaking(paths []string) *Hold {
	keys, end := w.soaking.like(paths, maxNamed+1)
	if len(keys) == 0 {
		return nil
	}
	h := hold(status.HeldByWave, "a change to the same field is soaking in the wave %q, on %s, until %s", w.Name, describe(keys, status.ServiceName), end.UTC().Format(time.RFC3339))
	h.Until = end
	return h
}

func keepToWindows(_ RolloutRequest, fleet fleetState) *Hold {
	if fleet.wave.NextWindow == nil {
		return nil
	}
	opens := fleet.wave.NextWindow(fleet.now)
	if !opens.After(fleet.now) {
		return nil
	}
	h := hold(status.HeldByWindow, "the wave %q is outside its windows until %s; to go ahead now, name this service to `ecsreconciler apply`", fleet.wave.Name, opens.Format("Mon 2006-01-02 15:04 MST"))
	h.Until = opens
	return h
}

// describe names some services, unless there are many. Their names would then change
// with each rollout, and so would the reason of every service that they hold.
func describe(keys set, name func(spec.Key) string) string {
	if len(keys) > maxNamed {
		return fmt.Sprintf("more than %d of its services", maxNamed)
	}
	var names []string
	for key := range keys {
		names = append(names, name(key))
	}
	return status.List(names)
}

func stuck(h *Hold) *Hold {
	h.Stuck = true
	return h
}

func (h *Hold) byWaveInProgress() bool { return h.Verdict.Code == status.HeldByWave && !h.Stuck }
