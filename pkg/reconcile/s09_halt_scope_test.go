package reconcile_test

import (
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func TestS9AHaltWithAScope(t *testing.T) {
	// halted has a change of V fail on two services, and wait on a third.
	halted := func(w *world, scope reconcile.HaltScope) (names []string) {
		w.opts.HaltScope, w.opts.Rollouts = scope, reconcile.Rollouts{HaltAfterFailures: 2}
		names = w.fleet(3)
		w.commitAll(names[:2], "broken")
		w.start()
		w.wait(settled)
		w.commit(names[2], "new")
		w.setTaskMemory("web", "old")
		for range 3 {
			w.wait(settled)
			w.start()
		}
		w.wait(settled)
		w.shows(w.daemon.Statuses(), names[2], reconcile.CodeHeldByHalt, "prod/s000, prod/s001")
		return names
	}
	tell(t, underBothPolicies([]story{
		{name: "all holds an unrelated change", tell: func(w *world) {
			halted(w, reconcile.HaltAll)
			w.is(reconcile.CodeHeldByHalt)
		}},
		{name: "change does not, and ends with the failures", tell: func(w *world) {
			names := halted(w, reconcile.HaltChange)
			w.is(reconcile.CodeMatchesSpec)
			w.commit(names[0], "old")
			w.wait(2 * time.Second)
			w.equal("rollouts", len(w.rollouts(names[2:])), 1)
		}},
		{name: "a failed service that turns invalid holds every change", tell: func(w *world) {
			names := halted(w, reconcile.HaltChange)
			w.commit(names[0], "broken", "typo: 1")
			w.start()
			w.wait(time.Hour)
			w.equal("rollouts", len(w.rollouts(names[2:])), 0)
		}},
		{name: "failures of different changes do not add up", tell: func(w *world) {
			w.opts.HaltScope, w.opts.Rollouts = reconcile.HaltChange, reconcile.Rollouts{HaltAfterFailures: 2}
			names := w.fleet(2)
			w.commit(names[0], "broken")
			w.commit(names[1], "old", "extraContainers: [{name: proxy, memory: 64, image: 'proxy:broken'}]")
			w.start()
			w.wait(settled)
			w.equal("failed", len(inState(w.daemon.Statuses(), reconcile.Failed)), 2)
			w.commit("web", "new")
			w.wait(settled)
			w.is(reconcile.CodeMatchesSpec)
		}},
	}))
}
