package reconcile_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func TestS11ABadSourceDoesNoHarm(t *testing.T) {
	for _, offset := range []time.Duration{0, -2 * time.Minute, 2 * time.Minute} {
		t.Run(fmt.Sprint("ECS's clock is off by ", offset), func(t *testing.T) { tell(t, storiesWithClock(ecssim.Options{ClockOffset: offset})) })
	}
	tell(t, []story{
		{name: "a broken file makes its service invalid, and the others go on", tell: func(w *world) {
			other := w.fleet(1)[0]
			w.start()
			w.wait(time.Second)
			w.write("web", "{{{")
			w.commit(other, "new")
			w.wait(settled)
			w.equal("drift is known", w.is(reconcile.CodeInvalidSpec, "web.yaml:").Compared, false)
			w.wrote("Register s000:2", "Update s000:2")
		}},
		{name: "a spec that changes during a pass is not sent", tell: func(w *world) {
			w.start()
			w.wait(time.Second)
			w.race("RegisterTaskDefinition", func() { w.commit("web", "old") })
			w.commit("web", "new")
			w.wait(settled)
			w.wrote("Register web:2", "Deregister web:2")
		}},
		{name: "a removed spec is no longer managed", tell: func(w *world) {
			w.start()
			w.wait(time.Second)
			w.write("web", "")
			w.handEdit()
			w.wait(settled)
			w.equal("statuses", len(w.daemon.Statuses()), 0)
			w.wrote()
		}},
		{name: "a target that is not configured", tell: func(w *world) {
			w.commit("web", "new", "target: elsewhere")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeUnknownTarget, `"elsewhere"`)
			w.equal("calls", len(w.sim.Counts()), 0)
		}},
		{name: "what ECS would refuse", tell: func(w *world) {
			w.commit("web", "new", "extraContainers: [{name: extra, image: x:1, memory: 8, dependsOn: [{containerName: nobody, condition: START}]}]")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeInvalidTaskDefinition, "web.yaml:7", "nobody")
			w.wrote()
		}},
	})
}

func storiesWithClock(ecs ecssim.Options) []story {
	return []story{
		{name: "an old snapshot does not undo an apply, even under CI's deploy", ecs: ecs, tell: func(w *world) {
			w.start()
			w.wait(time.Second)
			w.mu.Lock()
			w.gitDown = true
			w.mu.Unlock()
			w.wait(time.Second)
			w.commit("web", "hotfix")
			w.apply(reconcile.ApplyOptions{})
			w.wait(time.Hour)
			w.is(reconcile.CodeOutdatedSpecs, "web:2")
			w.ci("app:2")
			w.wait(time.Hour)
			w.runs("app:2", "hotfix")
			w.wrote("Register web:2", "Update web:2")
		}},
		{name: "one apply follows another at once", ecs: ecs, tell: func(w *world) {
			for _, value := range []string{"a", "b"} {
				w.commit("web", value)
				w.shows(w.apply(reconcile.ApplyOptions{NoWait: true}), "web", reconcile.CodeRolloutInProgress)
			}
			w.wrote("Register web:2", "Update web:2", "Register web:3", "Update web:3")
		}},
		{name: "a stall takes the whole timeout", ecs: ecs, service: unguarded, tell: func(w *world) {
			w.commit("web", "broken")
			w.start()
			w.wait(timeout - 10*time.Second)
			w.is(reconcile.CodeRolloutInProgress)
			w.wait(20 * time.Second)
			w.is(reconcile.CodeRolloutStalled)
		}},
		{name: "a deployment is known as ours after a lost reply", ecs: ecs, tell: func(w *world) {
			w.sim.SetHistory(ecssim.HistoryMissing)
			w.commit("web", "new")
			w.before("UpdateService", func() ecssim.Fault { w.ci("app:2"); return ecssim.Fault{Kind: ecssim.LostReply} })
			w.start()
			w.wait(settled)
			w.runs("app:2", "new")
		}},
	}
}
