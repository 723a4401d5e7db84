package reconcile_test

import (
	"slices"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// listen collects events. The summary gives each as its kind, or its new code, and its revision.
func (w *world) listen() (events *[]reconcile.Event, summary func() []string) {
	events = new([]reconcile.Event)
	w.opts.OnEvent = func(e reconcile.Event) { *events = append(*events, e) }
	return events, func() []string {
		var lines []string
		for _, e := range *events {
			what := string(e.Kind)
			if e.Kind == reconcile.EventStateChanged {
				what = string(e.Code)
			}
			lines = append(lines, what+" "+e.Details.Revision)
		}
		// A rollout's progress changes its reason, and not its code.
		return slices.Compact(lines)
	}
}

func TestEvents(t *testing.T) {
	tell(t, []story{
		{name: "of a rollout", tell: func(w *world) {
			events, summary := w.listen()
			w.deployed()
			w.equal("events", summary(), []string{
				"ChangePending web:1", "revision.registered web:2", "rollout.started web:2", "RolloutInProgress web:2",
				"rollout.succeeded web:2", "MatchesSpec web:2",
			})
			ours, _ := w.sim.Revision("web:2")
			for _, e := range *events {
				if e.Kind == reconcile.EventRolloutStarted || e.Kind == reconcile.EventRolloutSucceeded {
					w.equal("details", *e.Details, reconcile.EventDetails{
						Revision: "web:2", RegisteredBy: ours.RegisteredBy, Commit: "abc123", Paths: []string{"containers.app.environment.V"},
					})
				}
			}
		}},
		{name: "of a failure", tell: func(w *world) {
			_, summary := w.listen()
			w.rolledBack()
			w.equal("events", summary(), []string{
				"ChangePending web:1", "revision.registered web:2", "rollout.started web:2", "RolloutInProgress web:2",
				"rollout.failed web:2", "service.tagged ", "RollingBack web:2", "revision.tagged web:1", "revision.deregistered web:2", "RolledBack web:1",
			})
		}},
		{name: "a listener that blocks delays no pass, and misses nothing", tell: func(w *world) {
			_, summary := w.listen()
			listener, unblock := w.opts.OnEvent, make(chan struct{})
			w.opts.OnEvent = func(e reconcile.Event) { <-unblock; listener(e) }
			w.deployed()
			close(unblock)
			w.wait(0)
			w.equal("events", len(summary()), 6)
		}},
		{name: "Apply returns only after its listener has", tell: func(w *world) {
			_, summary := w.listen()
			listener := w.opts.OnEvent
			w.opts.OnEvent = func(e reconcile.Event) { time.Sleep(time.Hour); listener(e) }
			w.commit("web", "new")
			w.apply(reconcile.ApplyOptions{})
			w.equal("the last event", summary()[len(summary())-1], "MatchesSpec web:2")
		}},
		{name: "a listener that panics stops nothing", tell: func(w *world) {
			calls := 0
			w.opts.OnEvent = func(reconcile.Event) { calls++; panic("out of range") }
			w.deployed()
			w.equal("it was called again", calls > 1, true)
			w.equal("panics logged", w.logs.FilterMessageSnippet("panic in a listener").Len(), calls)
		}},
	})
}
