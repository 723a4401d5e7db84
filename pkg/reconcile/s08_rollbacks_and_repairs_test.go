package reconcile_test

import (
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func TestS8NoTugOfWar(t *testing.T) {
	contested := func(w *world) {
		w.Helper()
		w.deployed()
		w.pointAt("web:1")
		w.wait(2 * time.Hour)
		w.is(reconcile.CodeManualRollback, "from our web:2 to web:1", "apply --retry prod/web")
		w.wrote()
	}
	tell(t, []story{
		{name: "a rollback stands, restart or not, and costs no calls", tell: func(w *world) {
			contested(w)
			w.start()
			w.wait(time.Second)
			w.sim.ResetCalls()
			w.wait(time.Minute)
			w.is(reconcile.CodeManualRollback)
			w.equal("calls", w.sim.Counts(), map[string]int{"DescribeServices": 2})
		}},
		{name: "from memory, without history", ecs: ecssim.Options{History: ecssim.HistoryDenied}, tell: contested},
		{name: "until the spec changes", tell: func(w *world) {
			contested(w)
			w.commit("web", "newer")
			w.wait(settled)
			w.runs("app:1", "newer")
		}},
		{name: "until a newer revision is deployed", tell: func(w *world) {
			contested(w)
			w.ci("app:2")
			w.wait(settled)
			w.runs("app:2", "new")
		}},
		{name: "until someone retries", tell: func(w *world) {
			contested(w)
			w.shows(w.apply(reconcile.ApplyOptions{Retry: true}), "web", reconcile.CodeMatchesSpec)
			w.wrote("Register web:3", "Update web:3")
		}},
		{name: "a rollback past CI's later deploy", tell: func(w *world) {
			w.deployed()
			w.ci("app:2")
			w.wait(settled)
			w.pointAt("web:1")
			w.start()
			w.wait(settled)
			w.is(reconcile.CodeManualRollback)
		}},
		{name: "a slow pipeline's older revision is no rollback", tell: func(w *world) {
			w.must(second(w.sim.Clone("ci", "web:1", ecssim.Edit{Image: "app:2"})))
			w.commit("web", "new")
			w.start()
			w.wait(settled)
			w.pointAt("web:2")
			w.wait(settled)
			w.runs("app:2", "new")
		}},
		{name: "but going back to it later is", tell: func(w *world) {
			w.must(second(w.sim.Clone("ci", "web:1", ecssim.Edit{Image: "app:2"})))
			w.commit("web", "new")
			w.apply(reconcile.ApplyOptions{})
			for _, deploy := range []func(){func() { w.pointAt("web:2") }, func() { w.ci("app:3") }, func() { w.pointAt("web:2") }} {
				deploy()
				w.wait(settled)
			}
			w.shows(w.plan(), "web", reconcile.CodeManualRollback)
		}},
		{name: "three repairs an hour, restart or not", tell: func(w *world) {
			w.start()
			for range 3 {
				w.handEdit()
				w.wait(settled)
				w.runs("app:1", "old")
			}
			w.handEdit()
			w.start()
			w.wait(settled)
			w.is(reconcile.CodeRepairLimitReached, "user/terraform", "externalFields")
			w.wait(45 * time.Minute)
			w.runs("app:1", "old")
		}},
		{name: "commits that go back and forth are no repairs", tell: func(w *world) {
			w.start()
			for _, value := range []string{"a", "b", "a", "b", "a", "b", "a", "b", "a"} {
				w.commit("web", value)
				w.wait(2 * time.Minute)
				w.runs("app:1", value)
			}
		}},
	})
}
