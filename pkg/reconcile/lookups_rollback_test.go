package reconcile_test

import (
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func TestLookupsAndRollbacks(t *testing.T) {
	// rollOut starts the rollout of a value as web:2.
	rollOut := func(w *world, value string) {
		w.inSyncWithParameter()
		w.sim.PutParameter("/v", value)
		w.daemon.Wake()
		w.wait(5 * time.Second)
	}
	tell(t, underBothPolicies([]story{
		{name: "a failed revision is not left for CI to clone while SSM is down", tell: func(w *world) {
			rollOut(w, "broken")
			w.always("GetParameters", ecssim.Fault{Kind: ecssim.Throttle})
			w.wait(3 * settled)
			w.equal("web:2", w.status("web:2"), "INACTIVE")
			w.is(reconcile.CodeRolledBack)
		}},
	}))
	// This waits for the record in the service's tags.
	tell(t, []story{
		{name: "nor is one that someone rolled back", tell: func(w *world) {
			rollOut(w, "new")
			w.wait(settled)
			w.always("GetParameters", ecssim.Fault{Kind: ecssim.Throttle})
			w.pointAt("web:1")
			w.wait(3 * settled)
			w.equal("web:2", w.status("web:2"), "INACTIVE")
		}},
	})
}
