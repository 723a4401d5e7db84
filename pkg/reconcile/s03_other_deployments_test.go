package reconcile_test

import (
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func TestS3NobodysRolloutIsInterrupted(t *testing.T) {
	// waitsFor has CI deploy an image, and checks that our change goes out only after a time.
	waitsFor := func(image string, d time.Duration, code reconcile.Code, words ...string) func(*world) {
		return func(w *world) {
			w.ci(image)
			w.commit("web", "new")
			w.start()
			w.wait(d - time.Second)
			w.is(code, words...)
			w.wrote()
			w.wait(10 * time.Second)
			w.wrote("Register web:3", "Update web:3")
		}
	}
	slow := &ecssim.ServiceSpec{DesiredCount: 10, Timing: &ecssim.Timing{Rollout: time.Hour}}
	tell(t, []story{
		{name: "another's rollout", tell: waitsFor("app:2", rolloutTakes, reconcile.CodeWaitingForDeployment, "web:2")},
		{name: "without rolloutState", service: classicLB, tell: waitsFor("app:2", rolloutTakes, reconcile.CodeWaitingForDeployment)},
		{name: "each phase of its rollback", tell: waitsFor("app:broken", 105*time.Second, reconcile.CodeWaitingForRollback)},
		{name: "a failure with no rollback", service: noRollback, tell: waitsFor("app:broken", rolloutTakes, reconcile.CodeWaitingForDeployment)},
		{name: "until it stalls", service: unguarded, tell: waitsFor("app:broken", timeout, reconcile.CodeWaitingForDeployment)},
		{
			name: "blue/green, however long", service: &ecssim.ServiceSpec{Strategy: "BLUE_GREEN", Timing: &ecssim.Timing{Rollout: time.Hour, Bake: time.Hour}},
			tell: waitsFor("app:2", 2*time.Hour, reconcile.CodeWaitingForDeployment),
		},
		{
			name: "one that awaits a hook", service: &ecssim.ServiceSpec{Hooks: true, Timing: &ecssim.Timing{Rollout: time.Minute, Hook: 2 * time.Hour}},
			tell: waitsFor("app:2", 2*time.Hour+time.Minute, reconcile.CodeWaitingForDeployment),
		},
		{name: "one that is slow but gaining tasks", service: slow, tell: waitsFor("app:2", time.Hour, reconcile.CodeWaitingForDeployment)},
		{name: "nor has ours stalled while it gains tasks", service: slow, tell: func(w *world) {
			w.commit("web", "new")
			w.start()
			w.wait(40 * time.Minute)
			w.is(reconcile.CodeRolloutInProgress)
			w.commit("web", "newer")
			w.wait(settled)
			w.commit("web", "new")
			w.wait(settled)
			w.is(reconcile.CodeRolloutInProgress, "web:4")
			w.equal("failed", w.daemon.Stats().Failed, 0)
		}},
		{name: "a newer spec replaces our rollout at once", tell: func(w *world) {
			w.commit("web", "new")
			w.start()
			w.wait(10 * time.Second)
			w.commit("web", "newer")
			w.wait(time.Second)
			w.wrote("Register web:2", "Update web:2", "Register web:3", "Update web:3")
			w.equal("superseded", w.daemon.Stats().Superseded, 1)
		}},
		{name: "but never its rollback", tell: func(w *world) {
			w.commit("web", "broken")
			w.start()
			w.wait(rolloutTakes + 2*time.Second)
			w.commit("web", "fixed")
			w.wait(40 * time.Second)
			w.is(reconcile.CodeWaitingForRollback)
			w.wait(settled)
			w.equal("outcome", w.sim.Deployments("prod", "web")[1].Outcome, ecssim.RolledBack)
			w.runs("app:1", "fixed")
		}},
	})
}

func TestS3ANewProcessWatchesASlowRollout(t *testing.T) {
	slow := &ecssim.ServiceSpec{DesiredCount: 200, Timing: &ecssim.Timing{Rollout: 40 * time.Minute}}
	tell(t, []story{
		{name: "CI's is not interrupted", service: slow, tell: func(w *world) {
			w.ci("app:2")
			w.wait(20 * time.Minute)
			w.commit("web", "new")
			w.apply(reconcile.ApplyOptions{NoWait: true})
			w.equal("CI's deployment", w.sim.Deployments("prod", "web")[1].Outcome, ecssim.Completed)
		}},
		{name: "ours is not failed", service: slow, tell: func(w *world) {
			w.commit("web", "new")
			w.apply(reconcile.ApplyOptions{NoWait: true})
			w.wait(20 * time.Minute)
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
		}},
	})
}
