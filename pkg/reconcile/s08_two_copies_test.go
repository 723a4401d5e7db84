package reconcile_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func TestS8TwoCopiesStopUndoingEachOther(t *testing.T) {
	fight := func(tags int) func(*world) {
		return func(w *world) {
			r, _ := w.sim.Revision("web")
			for i := range tags {
				w.must(w.sim.TagRevision("finance", r.ARN, map[string]string{fmt.Sprintf("t%02d", i): "x"}))
			}
			w.commit("web", "new")
			w.start()
			w.wait(settled)
			other := w.otherCopy()
			defer func() { other.kill() }()
			other.commit("web", "other")
			other.start()
			w.wait(50 * time.Minute)
			if n := w.updates(); n > 8 {
				w.Fatalf("%d rollouts in 50 minutes; want at most 8", n)
			}
		}
	}
	tell(t, []story{
		{name: "a spec that came while ECS did not answer is not newer than the other's rollout", tell: func(w *world) {
			w.start()
			w.wait(time.Minute)
			w.always("DescribeServices", ecssim.Fault{Kind: ecssim.Hang})
			w.wait(25 * time.Second)
			w.commit("web", "new")
			w.wait(2 * time.Second)
			w.sim.SetFault(nil)
			other := w.otherCopy()
			other.commit("web", "other")
			other.crashAfter("UpdateService")
			w.wait(45 * time.Second)
			w.is(reconcile.CodeWaitingForDeployment)
		}},
		{name: "with 42 tags", tell: fight(42)},
		{name: "with 43 tags", tell: fight(43)},
		{name: "without history", ecs: ecssim.Options{History: ecssim.HistoryDenied}, tell: fight(0)},
		{name: "with a clock that is off", ecs: ecssim.Options{ClockOffset: -2 * time.Minute}, tell: fight(0)},
		{name: "with an unknown default", ecs: ecssim.Options{UnknownDefault: ecssim.DefaultStopTimeout}, tell: fight(0)},
	})
}

func TestS8AnotherCopysUpdateIsNoRollback(t *testing.T) {
	tell(t, []story{{name: "though it registered first and updated last, and there is no history", ecs: ecssim.Options{History: ecssim.HistoryDenied}, tell: func(w *world) {
		other := w.otherCopy()
		other.commit("web", "older")
		w.commit("web", "new")
		w.sim.SetFault(func(r ecssim.Request) ecssim.Fault {
			isOurRegistration := r.Operation == "RegisterTaskDefinition" && strings.Contains(string(r.Body), `"new"`)
			switch {
			case isOurRegistration:
				time.Sleep(time.Millisecond)
			case r.Operation == "UpdateService" && strings.Contains(string(r.Body), "/web:2"):
				time.Sleep(10 * time.Millisecond)
			}
			return ecssim.Fault{}
		})
		other.start()
		w.start()
		w.waitForUpdates(2)
		other.kill()
		w.runs("app:1", "older")
		w.wait(2 * settled)
		w.runs("app:1", "new")
	}}})
}
