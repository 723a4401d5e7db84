package reconcile_test

import (
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func TestS10OnCallWins(t *testing.T) {
	pause := func(w *world, value string) {
		w.must(w.sim.TagService("oncall", "prod", "web", map[string]string{reconcile.PauseTag: value}))
	}
	var stories []story
	// Virtual time begins at midnight on 1 January 2000.
	for value, paused := range map[string]bool{
		"true": true, "": true, "incident 42": true, "2000-01-01T03:00:00+01:00": true, "2000-13-45": true,
		"false": false, "False": false, "1999-12-31T23:59:59Z": false,
	} {
		stories = append(stories, story{name: "value " + value, tell: func(w *world) {
			pause(w, value)
			w.commit("web", "new")
			statuses := w.apply(reconcile.ApplyOptions{Retry: true})
			if !paused {
				w.runs("app:1", "new")
				return
			}
			w.equal("drift", len(w.shows(statuses, "web", reconcile.CodePausedByTag, "resume prod/web").Changes), 1)
			w.wrote()
		}})
	}
	tell(t, append(stories,
		story{name: "it runs out", tell: func(w *world) {
			pause(w, "2000-01-01T01:00:00Z")
			w.commit("web", "new")
			w.start()
			w.wait(59 * time.Minute)
			w.wrote()
			w.wait(settled)
			w.runs("app:1", "new")
		}},
		story{name: "between our register and our update", tell: func(w *world) {
			w.race("RegisterTaskDefinition", func() { pause(w, "true") })
			w.commit("web", "new")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodePausedByTag)
			w.wrote("Register web:2")
		}},
	))
}
