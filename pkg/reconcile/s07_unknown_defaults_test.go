package reconcile_test

import (
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func TestS7UnknownDefault(t *testing.T) {
	unknown := ecssim.Options{UnknownDefault: ecssim.DefaultStopTimeout}
	notDeployed := []string{"Register web:2", "Deregister web:2", "Tag web:1"}
	tell(t, []story{
		{name: "a new revision that equals live is not deployed, and a restart and a plan know", ecs: unknown, tell: func(w *world) {
			w.start()
			w.wait(settled)
			w.is(reconcile.CodeMatchesSpec)
			w.wrote(notDeployed...)
			w.equal("gaps", w.daemon.Stats().Gaps, 1)
			w.equal("logged paths", w.logs.FilterMessageSnippet("containers.app.stopTimeout").Len(), 1)
			w.start()
			w.wait(settled)
			w.shows(w.plan(), "web", reconcile.CodeMatchesSpec)
			w.wrote()
		}},
		{name: "a real change is deployed once", ecs: unknown, tell: func(w *world) {
			w.commit("web", "new")
			w.start()
			w.wait(settled)
			w.wrote("Register web:2", "Tag web:2", "Update web:2")
			w.start()
			w.wait(2 * time.Hour)
			w.is(reconcile.CodeMatchesSpec)
			w.wrote()
		}},
		{name: "CI dropping the tags costs no second revision", ecs: unknown, tell: func(w *world) {
			w.apply(reconcile.ApplyOptions{})
			w.wrote(notDeployed...)
			w.start()
			w.wait(time.Second)
			w.ci("app:2")
			w.wait(settled)
			w.wrote("Tag web:3")
		}},
		{name: "copied tags do not hide a hand edit, and only the edit shows", ecs: unknown, tell: func(w *world) {
			w.start()
			w.wait(settled)
			w.handEdit()
			w.wait(45 * time.Second)
			w.equal("changes", len(w.is(reconcile.CodeWaitingForDeployment).Changes), 1)
			w.wait(settled)
			w.runs("app:1", "old")
		}},
		{name: "live has one unknown default, and ECS has since added another", ecs: ecssim.Options{Quirks: ecssim.Quirks{FillVersionConsistency: true}}, tell: func(w *world) {
			w.sim.SetUnknownDefault(ecssim.DefaultStopTimeout)
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
			w.wrote(notDeployed...)
		}},
		{name: "a default in an external field", tell: func(w *world) {
			w.sim.SetUnknownDefault(ecssim.DefaultStopTimeout)
			w.commit("web", "new", "externalFields: [containers.app.stopTimeout]")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
			w.wrote("Register web:2", "Tag web:2", "Update web:2")
		}},
	})
}

func TestS7AFailureEndsWhenSomeoneDeploysTheSameWithSuccess(t *testing.T) {
	ecs := ecssim.Options{UnknownDefault: ecssim.DefaultStopTimeout, Healthy: func(r ecssim.Revision) bool { return r.Number != 2 }}
	tell(t, underBothPolicies([]story{{name: "without our tags, and before a restart", ecs: ecs, tell: func(w *world) {
		w.commit("web", "new")
		w.start()
		w.wait(settled)
		w.is(reconcile.CodeRolledBack)
		w.kill()
		w.must(second(w.sim.Deploy("ci", "prod", "web", ecssim.Deploy{Edit: ecssim.Edit{SetVariables: map[string]string{"V": "new"}, DropTags: true}})))
		w.wait(settled)
		w.start()
		w.wait(settled)
		w.is(reconcile.CodeMatchesSpec)
		w.equal("updates", w.updates(), 1)
	}}}))
}

func TestS7HowECSStoresASpecIsRecordedBeforeItsFailure(t *testing.T) {
	ecs := ecssim.Options{UnknownDefault: ecssim.DefaultStopTimeout}
	tell(t, []story{{name: "so a crash between the two leaves no false drift", ecs: ecs, service: noRollback, tell: func(w *world) {
		w.commit("web", "broken")
		w.start()
		w.wait(20 * time.Second)
		w.always("DescribeServices", ecssim.Fault{Kind: ecssim.ServerError})
		w.ci("app:2")
		w.wait(settled)
		w.sim.SetAfter(func(c ecssim.Call) {
			if c.Operation == "TagResource" {
				w.always("TagResource", ecssim.Fault{Kind: ecssim.ServerError})
			}
		})
		w.sim.SetFault(nil)
		w.wait(2 * settled)
		w.kill()
		w.equal("changes", len(w.shows(w.plan(), "web", reconcile.CodeRolloutFailed).Changes), 0)
	}}})
}
