package report

import (
	"slices"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// A Wave is how far one wave has got.
type Wave struct {
	Name    string
	Tallies []Tally
	// SoakUntil is when its last soak ends, and OpensAt when the window opens that it waits for.
	SoakUntil, OpensAt time.Time
	// HeldByWave counts the services that wait for an earlier wave. Stuck says that one of those waves needs a person.
	HeldByWave int
	Stuck      bool
}

// Waves returns those that have a service, in order. There is none unless waves are configured.
func (f Fleet) Waves() []Wave {
	var waves []Wave
	var counts []map[reconcile.State]int
	for i := range f.Services {
		s := &f.Services[i]
		if s.WaveNumber == 0 {
			continue
		}
		for len(waves) < s.WaveNumber {
			waves, counts = append(waves, Wave{}), append(counts, map[reconcile.State]int{})
		}
		waves[s.WaveNumber-1].add(s)
		counts[s.WaveNumber-1][s.State]++
	}
	for i := range waves {
		waves[i].Tallies = tallies(counts[i])
	}
	return slices.DeleteFunc(waves, func(w Wave) bool { return len(w.Tallies) == 0 })
}

func (w *Wave) add(s *reconcile.Status) {
	if w.Name = s.Wave; s.SoakUntil.After(w.SoakUntil) {
		w.SoakUntil = s.SoakUntil
	}
	if s.Code == reconcile.CodeHeldByWindow {
		w.OpensAt = s.HeldUntil
	}
	if s.Code == reconcile.CodeHeldByWave {
		w.HeldByWave++
		w.Stuck = w.Stuck || s.EarlierWaveStuck
	}
}

// Progress returns a sentence such as "1 rolling out, 3 in sync; soaking until 2026-01-02T03:04:05Z".
func (w Wave) Progress() string {
	parts := []string{describeTallies(w.Tallies)}
	if w.Stuck {
		parts = append(parts, "held by an earlier wave that is stuck")
	} else if w.HeldByWave > 0 {
		parts = append(parts, "held by an earlier wave")
	}
	if !w.OpensAt.IsZero() {
		parts = append(parts, "outside its windows until "+w.OpensAt.Format("Mon 2006-01-02 15:04 MST"))
	}
	if !w.SoakUntil.IsZero() {
		parts = append(parts, "soaking until "+w.SoakUntil.UTC().Format(time.RFC3339))
	}
	return strings.Join(parts, "; ")
}
