package reconcile

import (
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/budget"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A Wave is a group of services. A change starts in it only when no service of an earlier wave
// has a change to the same field that is pending, rolling out, failed, contested or soaking. That
// means the same path, or one that lies under the other, the base container's name aside.
type Wave struct {
	Name string
	// Includes chooses its services, among those that no earlier wave has. Nil takes them all.
	Includes func(*spec.Service) bool
	// Soak is how long a change must have run in it before later waves get it.
	Soak time.Duration
	// MaxConcurrent, if set, limits its rollouts further than [Rollouts.MaxConcurrent] does.
	MaxConcurrent int
	// NextWindow returns t if a rollout may start then, and else the next time when one may.
	// If it is nil, one may always start.
	NextWindow func(t time.Time) time.Time
}

// LastWave is the name of the wave of the services that no other includes.
const LastWave = "others"

// A HaltScope says which rollouts a halt holds.
type HaltScope string

// The scopes.
const (
	HaltAll    HaltScope = "all"    // every rollout, but of the services that failed
	HaltChange HaltScope = "change" // only changes that are like those that failed
)

// allWaves returns the waves, with the last one.
func (o Options) allWaves() []Wave { return append(slices.Clip(o.Waves), Wave{Name: LastWave}) }

// waveOf returns an index into allWaves.
func (r *Reconciler) waveOf(s *spec.Service) int {
	return slices.IndexFunc(r.waves, func(w Wave) bool { return w.Includes == nil || w.Includes(s) })
}

func (r *Reconciler) budgetWave(w Wave) budget.Wave {
	if r.opts.Named {
		w.NextWindow = nil
	}
	return budget.Wave{Name: w.Name, MaxConcurrent: w.MaxConcurrent, NextWindow: w.NextWindow}
}

// holdsLaterWaves reports whether any service may come to wait for one. In a plan no more can appear.
func (r *Reconciler) holdsLaterWaves(e *entry) bool {
	if r.run.command == commandPlan {
		return e.wave < r.lastWaveInUse
	}
	return e.wave < len(r.waves)-1
}
