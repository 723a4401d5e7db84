package reconcile_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func TestS8ARollbackStands(t *testing.T) {
	const unrelated = "task: {cpu: 512}"
	contested := func(w *world) {
		w.Helper()
		w.deployed()
		w.pointAt("web:1")
		w.wait(2 * time.Hour)
		w.is(reconcile.CodeManualRollback, "from our web:2 to web:1", "apply --retry prod/web")
		w.equal("updates", w.updates(), 1)
	}
	// stands checks that it does in this process, and in the next.
	stands := func(w *world) {
		w.Helper()
		for range 2 {
			w.wait(settled)
			w.is(reconcile.CodeManualRollback)
			w.start()
		}
		w.equal("updates", w.updates(), 1)
	}
	tell(t, []story{
		{name: "it is recorded, and CI cannot clone what was rolled back", tell: func(w *world) {
			contested(w)
			w.wrote("Tag web", "Deregister web:2")
		}},
		{name: "our revision stays if the rollback fails, and ECS goes back to it", tell: func(w *world) {
			w.must(second(w.sim.Clone("ci", "web:1", ecssim.Edit{Image: "app:broken"})))
			w.must(second(w.sim.UpdateService("ci", "prod", "web", "web:2")))
			w.wait(settled)
			w.commit("web", "new")
			w.apply(reconcile.ApplyOptions{})
			w.pointAt("web:2")
			w.wait(rolloutTakes + time.Second)
			w.start()
			w.wait(settled)
			w.equal("status", w.status("web:3"), "ACTIVE")
		}},
		{name: "a commit ends it, though its target is forgotten and our change was deployed again", ecs: ecssim.Options{Quirks: ecssim.Quirks{ForgetUnusedInactive: true}}, tell: func(w *world) {
			w.ci("app:2")
			w.wait(settled)
			w.commit("web", "new")
			w.apply(reconcile.ApplyOptions{})
			w.pointAt("web:1")
			w.must(second(w.sim.Clone("ci", "web:3", ecssim.Edit{SetVariables: map[string]string{"EXTRA": "1"}})))
			w.pointAt("web:4")
			w.wait(settled)
			w.must(w.sim.Deregister("ci", "web:1"))
			w.apply(reconcile.ApplyOptions{})
			w.commit("web", "newer")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
		}},
		{name: "without the record, our revision is kept as evidence", ecs: ecssim.Options{DenyServiceTags: true}, tell: func(w *world) {
			contested(w)
			w.equal("status", w.status("web:2"), "ACTIVE")
		}},
		{name: "the record outlasts history and the revision", ecs: ecssim.Options{Quirks: ecssim.Quirks{ForgetUnusedInactive: true}}, tell: func(w *world) {
			contested(w)
			w.kill()
			for i := range 45 {
				w.ci(fmt.Sprint("app:", i+2))
			}
			w.start()
			stands(w)
		}},
		{name: "each revision of ours that was rolled back is deregistered", tell: func(w *world) {
			w.deployed()
			w.commit("web", "newer")
			w.wait(settled)
			w.pointAt("web:1")
			w.wait(settled)
			w.wrote("Register web:3", "Update web:3", "Tag web", "Deregister web:3", "Deregister web:2")
		}},
		{name: "a revert ends it for good", tell: func(w *world) {
			contested(w)
			w.commit("web", "old")
			w.wait(time.Second)
			w.kill()
			w.commit("web", "new")
			w.shows(w.plan(), "web", reconcile.CodeChangePending)
		}},
		{name: "so does a retry that fails", ecs: ecssim.Options{Healthy: func(r ecssim.Revision) bool { return r.Number != 3 }}, tell: func(w *world) {
			contested(w)
			w.shows(w.apply(reconcile.ApplyOptions{Retry: true}), "web", reconcile.CodeRolledBack)
			w.ci("app:2")
			w.wait(settled)
			w.runs("app:2", "new")
		}},
	})
	tell(t, underBothPolicies([]story{
		{name: "restart or not, and it costs no calls", tell: func(w *world) {
			contested(w)
			w.start()
			w.wait(time.Second)
			w.sim.ResetCalls()
			w.wait(time.Minute)
			w.is(reconcile.CodeManualRollback)
			w.equal("calls", w.sim.Counts(), map[string]int{"DescribeServices": 2})
		}},
		{name: "from memory, without history", ecs: ecssim.Options{History: ecssim.HistoryDenied}, tell: contested},
		{name: "under an image deploy", tell: func(w *world) {
			contested(w)
			w.ci("app:2")
			stands(w)
		}},
		{name: "under an unrelated commit", tell: func(w *world) {
			contested(w)
			w.commit("web", "new", unrelated)
			stands(w)
		}},
		{name: "under both, if they came while no process ran", tell: func(w *world) {
			w.deployed()
			w.kill()
			w.pointAt("web:1")
			w.wait(settled)
			w.ci("app:2")
			w.commit("web", "new", unrelated)
			w.start()
			stands(w)
		}},
		{name: "under an unrelated commit, where ECS fills in a default", ecs: ecssim.Options{UnknownDefault: ecssim.DefaultStopTimeout}, tell: func(w *world) {
			w.must(second(w.sim.Load([]byte(`{"taskDefinitionArn": "arn:aws:ecs:us-east-1:123456789012:task-definition/web:2", "family": "web", "revision": 2,
				"containerDefinitions": [{"name": "app", "image": "app:1", "memory": 256, "environment": [{"name": "V", "value": "old"}]}]}`), nil)))
			w.pointAt("web:2")
			w.commit("web", "new")
			w.apply(reconcile.ApplyOptions{})
			w.pointAt("web:2")
			w.commit("web", "new", unrelated)
			w.start()
			stands(w)
		}},
		{name: "under a deploy of the change that fails", tell: func(w *world) {
			contested(w)
			w.must(second(w.sim.Deploy("ci", "prod", "web", ecssim.Deploy{Edit: ecssim.Edit{Image: "app:broken", SetVariables: map[string]string{"V": "new"}}})))
			stands(w)
		}},
		{name: "from a rollout that failed, under an image deploy", service: noRollback, tell: func(w *world) {
			w.commit("web", "broken")
			w.start()
			w.wait(settled)
			w.pointAt("web:1")
			w.wait(settled)
			w.ci("app:2")
			stands(w)
		}},
		{name: "when history is denied for the first two seconds", tell: func(w *world) {
			w.deployed()
			w.kill()
			w.pointAt("web:1")
			w.wait(settled)
			w.sim.SetHistory(ecssim.HistoryDenied)
			time.AfterFunc(2*time.Second, func() { w.sim.SetHistory(ecssim.HistoryAvailable) })
			w.start()
			stands(w)
		}},
		{name: "beside a copy with specs from before the change", tell: func(w *world) {
			contested(w)
			other := w.otherCopy()
			other.commit("web", "old")
			other.apply(reconcile.ApplyOptions{})
			w.wait(settled)
			w.equal("updates", w.updates(), 1)
		}},
		{name: "until the spec changes there", tell: func(w *world) {
			contested(w)
			w.commit("web", "newer")
			w.wait(settled)
			w.runs("app:1", "newer")
		}},
		{name: "until the change is reverted, and made again", tell: func(w *world) {
			contested(w)
			w.commit("web", "old")
			w.wait(settled)
			w.commit("web", "new")
			w.wait(settled)
			w.runs("app:1", "new")
		}},
		{name: "until someone deploys the change", tell: func(w *world) {
			contested(w)
			w.must(second(w.sim.Deploy("hand", "prod", "web", ecssim.Deploy{Edit: ecssim.Edit{SetVariables: map[string]string{"V": "new"}}})))
			w.wait(settled)
			w.handEdit()
			w.start()
			w.wait(settled)
			w.runs("app:1", "new")
		}},
		{name: "until someone retries", tell: func(w *world) {
			contested(w)
			w.shows(w.apply(reconcile.ApplyOptions{Retry: true}), "web", reconcile.CodeMatchesSpec)
			w.wait(settled)
			w.handEdit()
			w.wait(settled)
			w.runs("app:1", "new")
			w.equal("updates", w.updates(), 3)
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
		{name: "a rollback from CI's clone of our failed revision", tell: func(w *world) {
			w.commit("web", "broken")
			w.start()
			w.wait(65 * time.Second)
			w.ci("app:2")
			w.wait(20 * time.Second)
			w.pointAt("web:1")
			w.wait(settled)
			w.commit("web", "broken", unrelated)
			w.wait(settled)
			w.is(reconcile.CodeManualRollback)
			w.equal("updates", w.updates(), 1)
		}},
		{name: "a second rollback, further back, after the spec has answered the first", tell: func(w *world) {
			w.deployed()
			w.ci("app:2")
			w.wait(settled)
			w.commit("web", "new", unrelated)
			w.wait(settled)
			w.kill()
			w.pointAt("web:3")
			w.wait(settled)
			w.commit("web", "new", "task: {cpu: 1024}")
			w.pointAt("web:1")
			w.wait(settled)
			w.shows(w.plan(), "web", reconcile.CodeManualRollback)
		}},
		{name: "a second rollback within a moment of the first takes its place", tell: func(w *world) {
			w.ci("app:2")
			w.wait(settled)
			w.commit("web", "new")
			w.apply(reconcile.ApplyOptions{})
			w.pointAt("web:2")
			w.start()
			w.wait(250 * time.Millisecond)
			w.is(reconcile.CodeManualRollback, "to web:2")
			w.pointAt("web:1")
			w.wait(settled)
			w.is(reconcile.CodeManualRollback, "to web:1")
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
	}))
}
