package reconcile_test

import (
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func TestS8NoTugOfWar(t *testing.T) {
	tell(t, []story{
		{name: "another copy with another spec is another writer, restart or not", tell: func(w *world) {
			w.deployed()
			other := w.otherCopy()
			defer func() { other.kill() }()
			other.commit("web", "other")
			other.start()
			w.wait(20 * time.Minute)
			w.start()
			other.start()
			w.wait(20 * time.Minute)
			w.equal("updates: the first of each, and three repairs", w.updates(), 8)
			w.is(reconcile.CodeRepairLimitReached)
			other.is(reconcile.CodeMatchesSpec)
		}},
		{name: "a repair counts though it first overwrote a deploy", tell: func(w *world) {
			w.deployed()
			other := w.otherCopy()
			other.commit("web", "other")
			for i := range 4 {
				other.apply(reconcile.ApplyOptions{NoWait: true})
				if i == 0 {
					w.race("UpdateService", func() { w.ci("app:2") })
				}
				w.wait(settled)
			}
			w.is(reconcile.CodeRepairLimitReached)
		}},
		{name: "applies that go back and forth are no repairs", tell: func(w *world) {
			for _, value := range []string{"a", "b", "a", "b", "a", "b", "a", "b", "a"} {
				w.commit("web", value)
				w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
			}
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
