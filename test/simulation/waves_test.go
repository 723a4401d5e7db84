package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A window is open for the first half of each period, until it stays open so that all can settle.
const windowPeriod, windowsEndAfter = 3 * time.Minute, busyFor + 4*time.Minute

// staging is a seed's waves and the scope of its halts. The zero value has neither.
type staging struct {
	waves     []reconcile.Wave
	waveOf    map[string]int // by service
	haltScope reconcile.HaltScope
}

// withWaves puts the services into two or three waves. It has its own random numbers, so
// that a seed has the same ECS and services with waves as without.
func (w *world) withWaves() {
	r := rand.New(rand.NewPCG(w.seed, 1))
	w.waveOf, w.haltScope = map[string]int{}, pick(r, reconcile.HaltAll, reconcile.HaltChange)
	layout := pick(r, []int{0, 1, 1, 1}, []int{0, 0, 1, 1}, []int{0, 1, 2, 2}, []int{0, 0, 0, 1})
	for i, place := range r.Perm(len(w.services)) {
		w.waveOf[w.services[i].Name] = layout[place]
	}
	for n := range slices.Max(layout) + 1 {
		wave := reconcile.Wave{
			Name: fmt.Sprint("wave", n), Includes: func(s *spec.Service) bool { return w.waveOf[s.Key.Name] == n },
			Soak: pick(r, 0, 45*time.Second, 150*time.Second), MaxConcurrent: pick(r, 0, 0, 1),
		}
		if r.IntN(4) == 0 {
			wave.NextWindow = w.nextWindow
		}
		w.waves = append(w.waves, wave)
		w.notes = append(w.notes, note{w.began.Add(time.Nanosecond), "", fmt.Sprintf("%s: soak %s, limit %d, windows %t; halts hold %s; the waves are %v",
			wave.Name, wave.Soak, wave.MaxConcurrent, wave.NextWindow != nil, w.haltScope, w.waveOf)})
	}
}

func (w *world) nextWindow(t time.Time) time.Time {
	age := t.Sub(w.began)
	if age%windowPeriod < windowPeriod/2 || age >= windowsEndAfter {
		return t
	}
	return w.began.Add(min(age.Truncate(windowPeriod)+windowPeriod, windowsEndAfter))
}

// timeForWaves is how much longer the services may take to settle.
func (s staging) timeForWaves() (d time.Duration) {
	for _, wave := range s.waves {
		d += wave.Soak + timeout
	}
	return d
}

// errorOfNoService returns one that none of the services has, or "".
func errorOfNoService(set *spec.Set) string {
	for _, p := range set.Problems {
		if p.IsError() && !slices.ContainsFunc(set.Services, func(s *spec.Service) bool { return slices.Contains(s.Problems, p) }) {
			return p.String()
		}
	}
	return ""
}
