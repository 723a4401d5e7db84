package oneshot

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsreconciler/ecsreconciler/internal/console"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// statesWhere returns the states in which holds is true of s.
func statesWhere(s reconcile.Status, holds func(reconcile.Status) bool) string {
	var states []string
	for _, s.State = range reconcile.States() {
		if holds(s) {
			states = append(states, string(s.State))
		}
	}
	return strings.Join(states, " ")
}

func TestVerdictsInEveryState(t *testing.T) {
	same := reconcile.Status{Mode: spec.Enforce, Compared: true}
	differs := reconcile.Status{Mode: spec.Enforce, Compared: true, Changes: []taskdef.Change{{Path: "task.cpu"}}}
	observed := differs
	observed.Mode = spec.Observe
	succeeds := func(noWait bool) func(reconcile.Status) bool {
		return func(s reconcile.Status) bool { return countsAsSuccess(s, noWait) }
	}
	asks := func(retry bool) func(reconcile.Status) bool {
		return func(s reconcile.Status) bool { return mayChange(s, retry) }
	}
	for _, tt := range []struct{ name, got, want string }{
		{"success without drift", statesWhere(same, succeeds(false)), "unsupported paused in_sync"},
		{"success with drift", statesWhere(differs, succeeds(false)), "paused in_sync"},
		{"success uncompared", statesWhere(reconcile.Status{}, succeeds(false)), "paused in_sync"},
		{"success with --no-wait", statesWhere(differs, succeeds(true)), "paused rolling_out in_sync"},
		{"failure when observing", statesWhere(observed, func(s reconcile.Status) bool { return !countsAsSuccess(s, false) }), "invalid"},
		{"question without drift", statesWhere(same, asks(false)), "error"},
		{"question with --retry", statesWhere(same, asks(true)), "error failed"},
		{"question with drift", statesWhere(differs, asks(false)), "error failed rolling_out in_sync contested waiting drifted"},
		{"question when observing", statesWhere(observed, asks(true)), ""},
	} {
		if tt.got != tt.want {
			t.Errorf("%s: in %q, want %q", tt.name, tt.got, tt.want)
		}
	}
}

func TestProgressBreaksALongSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		web := spec.Key{Target: spec.DefaultTarget, Cluster: "main", Name: "web"}
		var out strings.Builder
		p := &progress{out: console.Stream{Writer: &out}}
		p.onEvent(reconcile.Event{Key: web, State: reconcile.Drifted}) // of the plan
		stop := p.start(func() report.Fleet {
			return report.Fleet{Services: []reconcile.Status{{Key: web, State: reconcile.RollingOut}}, Stats: reconcile.Stats{Services: 3, Checked: 1}}
		})
		p.onEvent(reconcile.Event{Key: spec.Key{Name: "untouched"}, State: reconcile.InSync})
		time.Sleep(10 * time.Second)
		p.onEvent(reconcile.Event{Key: web, State: reconcile.RollingOut})
		time.Sleep(20 * time.Second)
		p.onEvent(reconcile.Event{Key: web, State: reconcile.InSync})
		stop()

		var got []string
		for line := range strings.Lines(out.String()) {
			got = append(got, strings.TrimSpace(line[len(time.TimeOnly):]))
		}
		want := []string{"main/web: rolling out", "after 25s: main/web still rolling out; 2 services not yet checked", "main/web: in sync"}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	})
}
