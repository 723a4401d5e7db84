package reconcile_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func (w *world) rollBack(to string) *command {
	return w.command(func(ctx context.Context, r *reconcile.Reconciler) (string, error) {
		plan, err := r.PlanRollback(ctx, webKey, to)
		if err != nil {
			return "", err
		}
		return r.Rollback(ctx, webKey, plan, reconcile.RollbackOptions{})
	})
}

// ships has CI deploy each image in turn.
func (w *world) ships(images ...string) {
	for _, image := range images {
		w.ci(image)
		w.wait(settled)
	}
}

func TestRollbackChoosesTheLastGoodRevision(t *testing.T) {
	tell(t, []story{
		{name: "each goes one further back, and never to what was rolled back", tell: func(w *world) {
			w.ships("app:2", "app:3")
			w.rollBack("").succeeds("web:4")
			w.runs("app:2", "old")
			w.rollBack("").succeeds("web:5")
			w.runs("app:1", "old")
			w.rollBack("").fails("no other revision")
		}},
		{name: "nor to what was rolled back by hand", tell: func(w *world) {
			w.ships("app:2", "app:3", "app:4")
			w.pointAt("web:2")
			w.wait(settled)
			w.rollBack("").succeeds("web:5")
			w.runs("app:1", "old")
		}},
		{name: "nor to what failed", tell: func(w *world) {
			w.ships("app:2", "app:broken", "app:3")
			w.rollBack("").succeeds("web:5")
			w.runs("app:2", "old")
		}},
		{name: "during a rollout", tell: func(w *world) {
			w.ships("app:2")
			w.ci("app:3")
			w.rollBack("").succeeds("web:4")
			w.runs("app:2", "old")
		}},
		{name: "a second follows the first to its end, though the target was the last to succeed", tell: func(w *world) {
			w.ci("app:2")
			first := w.rollBack("")
			w.wait(10 * time.Second)
			w.rollBack("1").succeeds("web:3")
			first.succeeds("web:3")
		}},
		{name: "from a failure that stayed", service: noRollback, tell: func(w *world) {
			w.ships("app:broken")
			w.rollBack("").succeeds("web:3")
			w.runs("app:1", "old")
		}},
		{name: "to a revision that was deregistered", tell: func(w *world) {
			w.ships("app:2")
			w.must(w.sim.Deregister("ci", "web:1"))
			w.rollBack("").succeeds("web:3")
		}},
		{name: "not while ECS is doing so", tell: func(w *world) {
			w.ships("app:2")
			w.ci("app:broken")
			w.wait(rolloutTakes + 20*time.Second)
			w.rollBack("").fails("ECS is already rolling the service back to web:2")
			w.wrote()
		}},
		{name: "nor while someone else is, or an old pipeline has run again", tell: func(w *world) {
			w.ships("app:2", "app:3")
			w.ci("app:2")
			w.rollBack("").fails("web:4 is still rolling out", "--to")
			w.wrote()
		}},
		{name: "but during another try of what was rolled back", tell: func(w *world) {
			w.ships("app:2")
			w.rollBack("").succeeds("web:3")
			w.ci("app:2")
			w.rollBack("").succeeds("web:5")
			w.runs("app:1", "old")
		}},
		{name: "not after a deployment of settings alone", tell: func(w *world) {
			w.ships("app:2")
			w.must(second(w.sim.ForceDeployment("terraform", "prod", "web")))
			w.wait(settled)
			w.rollBack("").fails("only the service's settings", "--to")
			w.wrote()
			w.rollBack("1").succeeds("web:3")
		}},
		{name: "not if the service has changed since the plan", tell: func(w *world) {
			w.ships("app:2")
			w.race("RegisterTaskDefinition", func() { w.ci("app:3") })
			w.rollBack("").fails("from web:2 to web:3")
			w.wrote("Register web:4", "Deregister web:4")
		}},
	})
}

func TestS8RollbackCommandHolds(t *testing.T) {
	tell(t, underBothPolicies([]story{
		{name: "through deploys and restarts, until the spec changes there", tell: func(w *world) {
			w.deployed()
			w.rollBack("").succeeds("web:3")
			w.deploy("app:2").succeeds("web:4")
			w.start()
			w.wait(settled)
			w.is(reconcile.CodeManualRollback, "web:2", "web:1")
			w.runs("app:2", "old")
			w.commit("web", "fixed")
			w.wait(settled)
			w.runs("app:2", "fixed")
		}},
		{name: "or until a retry", tell: func(w *world) {
			w.deployed()
			w.rollBack("").succeeds("web:3")
			w.shows(w.apply(reconcile.ApplyOptions{Retry: true}), "web", reconcile.CodeMatchesSpec)
			w.wait(settled)
			w.handEdit()
			w.wait(settled)
			w.runs("app:1", "new")
		}},
		{name: "in the middle of our rollout", tell: func(w *world) {
			w.commit("web", "new")
			w.start()
			w.wait(10 * time.Second)
			w.rollBack("").succeeds("web:3")
			w.wait(settled)
			w.is(reconcile.CodeManualRollback)
		}},
		{name: "without history", ecs: ecssim.Options{History: ecssim.HistoryDenied}, tell: func(w *world) {
			w.deployed()
			w.kill()
			w.rollBack("1").succeeds("web:3")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeManualRollback)
		}},
		{name: "when ECS has forgotten what was rolled back", ecs: ecssim.Options{Quirks: ecssim.Quirks{ForgetUnusedInactive: true}}, tell: func(w *world) {
			w.deployed()
			w.kill()
			w.rollBack("").succeeds("web:3")
			w.must(w.sim.Deregister("ci", "web:2"))
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeManualRollback)
		}},
		{name: "when it undid a hand edit too, while no daemon ran", tell: func(w *world) {
			w.deployed()
			w.kill()
			w.must(second(w.sim.Deploy("console", "prod", "web", ecssim.Deploy{Edit: ecssim.Edit{SetVariables: map[string]string{"DEBUG": "1"}}})))
			w.rollBack("1").succeeds("web:4")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeManualRollback)
		}},
		{name: "when it undid an image too", tell: func(w *world) {
			w.deployed()
			w.ships("app:2")
			w.rollBack("1").succeeds("web:4")
			w.wait(settled)
			w.runs("app:1", "old")
		}},
		{name: "through a later rollback of an image, while no daemon runs", tell: func(w *world) {
			w.deployed()
			w.kill()
			w.rollBack("").succeeds("web:3")
			w.deploy("app:2").succeeds("web:4")
			w.rollBack("").succeeds("web:5")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeManualRollback)
		}},
		{name: "when our update overwrites it", tell: func(w *world) {
			w.deployed()
			started := make(chan *command, 1)
			w.sim.SetFault(func(r ecssim.Request) ecssim.Fault {
				if r.Operation == "UpdateService" && strings.HasSuffix(r.Resource, "web:3") {
					started <- w.rollBack("")
					return ecssim.Fault{Delay: 3 * time.Second}
				}
				return ecssim.Fault{}
			})
			w.commit("web", "new", "task: {cpu: 256}")
			(<-started).succeeds("web:4")
			w.wait(settled)
			w.is(reconcile.CodeManualRollback)
			w.runs("app:1", "old")
		}},
		{name: "but not against a fix that came while no daemon ran", tell: func(w *world) {
			w.deployed()
			w.kill()
			w.rollBack("").succeeds("web:3")
			w.commit("web", "fixed")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
		}},
		{name: "nor if it undid only an image", tell: func(w *world) {
			w.start()
			w.ships("app:2")
			w.rollBack("").succeeds("web:3")
			w.commit("web", "new")
			w.wait(settled)
			w.runs("app:1", "new")
		}},
		{name: "nor if it was never sent", tell: func(w *world) {
			w.deployed()
			w.before("UpdateService", func() ecssim.Fault { return ecssim.Fault{Kind: ecssim.Deny} })
			w.rollBack("").fails("denied")
			w.commit("web", "new", "task: {cpu: 256}")
			w.wait(settled)
			w.is(reconcile.CodeMatchesSpec)
		}},
		{name: "when a deployer has dropped its tags, and no daemon saw it", tell: func(w *world) {
			w.deployed()
			w.kill()
			w.rollBack("").succeeds("web:3")
			w.ships("app:2")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeManualRollback)
		}},
	}))
}

func TestS8ARollbackOfAnImageDoesNotHideAnEarlierOne(t *testing.T) {
	tell(t, underBothPolicies([]story{{name: "when CI has dropped the tags between them", tell: func(w *world) {
		w.deployed()
		w.kill()
		w.rollBack("").succeeds("web:3")
		w.ships("app:2", "app:3")
		w.rollBack("").succeeds("web:6")
		w.start()
		w.wait(settled)
		w.runs("app:2", "old")
		w.is(reconcile.CodeManualRollback)
	}}}))
}
