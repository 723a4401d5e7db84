package reconcile_test

import (
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func TestPuttingADeployBackWritesOnlySettingsThatWeOwn(t *testing.T) {
	disowned := func(value string, lines ...string) func(*world) {
		return func(w *world) {
			w.commit("web", value, registeredIn("broken"))
			w.race("UpdateService", func() { w.ci("app:2") })
			w.crashAfter("UpdateService")
			w.wait(settled)
			w.sim.ResetCalls()
			w.commit("web", "old", lines...)
			w.restartsFor(2 * settled)
			w.equal("updates", w.sent(), []string{"taskDefinition"})
		}
	}
	tell(t, eitherWay([]story{
		{name: "none once the spec has none", tell: disowned("old")},
		{name: "also if they went with a revision", tell: disowned("new")},
		{name: "none once they are only observed", tell: disowned("old", registeredIn("broken"), "serviceMode: observe")},
		{name: "and nothing, if the service still has that revision", service: noRollback, tell: func(w *world) {
			w.commit("web", "old", registeredIn("broken"))
			w.race("UpdateService", func() { w.ci("app:2") })
			w.crashAfter("UpdateService")
			w.commit("web", "old")
			w.restartsFor(2 * settled)
			w.equal("updates", w.sent(), []string{"serviceRegistries"})
		}},
		{name: "a security group that came with the deploy comes back with it", tell: func(w *world) {
			w.networked()
			w.declare("new", subnets("b"))
			w.race("UpdateService", func() {
				w.ci("app:2")
				w.editSettings(`{"networkConfiguration": {"awsvpcConfiguration": {"subnets": ["b"], "securityGroups": ["sg", "theirs"]}}}`)
			})
			w.start()
			w.wait(2 * settled)
			w.runs("app:2", "new")
			w.has(`"theirs"`)
		}},
	}))
}

func TestSettingsThatOnlyTheServiceKeptAreNotInSync(t *testing.T) {
	const registry = "serviceRegistries: [{registryArn: r}], "
	fixed := func(value, settings string) func(*world) {
		return func(w *world) {
			w.networked()
			w.declare(value, registry+settings)
			w.start()
			w.wait(settled)
			w.is(reconcile.CodeSettingsFailed)
			w.declare("old", registry+subnets("a"))
			w.restartsFor(settled)
			w.is(reconcile.CodeMatchesSpec)
			w.hasRolledOut("app:1", `"registryArn":"r"`)
			w.equal("deployments", w.updates(), 2)
		}
	}
	tell(t, eitherWay([]story{
		{name: "after the revision that failed with them is taken back", tell: fixed("broken", subnets("a"))},
		{name: "after the subnet that failed with them is taken back", tell: fixed("old", subnets("broken"))},
		{name: "also if a second write had replaced the one that sent them", tell: func(w *world) {
			w.networked()
			w.declare("old", registry+subnets("b"))
			w.start()
			w.wait(20 * time.Second)
			w.declare("old", registry+subnets("broken"))
			w.wait(settled)
			w.is(reconcile.CodeSettingsFailed)
			w.declare("old", registry+subnets("a"))
			w.restartsFor(settled)
			w.is(reconcile.CodeMatchesSpec)
			w.hasRolledOut("app:1", `"registryArn":"r"`)
			w.equal("deployments", w.updates(), 3)
		}},
		{name: "so a revert keeps a failed subnet from CI's next deploy", tell: func(w *world) {
			w.networked()
			w.declare("old", subnets("broken"))
			w.start()
			w.wait(settled)
			w.declare("old", subnets("a"))
			w.restartsFor(settled)
			w.is(reconcile.CodeMatchesSpec)
			w.ci("app:2")
			w.wait(settled)
			w.runs("app:2", "old")
		}},
	}))
}

func TestANetworkThatOnlyTheServiceKeptIsSentWithAForcedDeployment(t *testing.T) {
	ecs := ecssim.Options{Settings: ecssim.SettingsQuirks{KeepAfterRollback: true}}
	failed := func(w *world, value, subnet string) {
		w.networked()
		w.declare(value, subnets(subnet))
		w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeSettingsFailed)
		w.wait(settled)
	}
	forced := []string{"forceNewDeployment networkConfiguration"}
	tell(t, []story{
		{name: "after the revision that failed with it is taken back", ecs: ecs, tell: func(w *world) {
			failed(w, "broken", "b")
			w.declare("old", subnets("b"))
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
			w.hasRolledOut("app:1", `"subnets":["b"]`)
			w.equal("later updates", w.sent()[1:], forced)
		}},
		{name: "on a retry", ecs: ecs, tell: func(w *world) {
			failed(w, "old", "broken")
			w.shows(w.apply(reconcile.ApplyOptions{Retry: true}), "web", reconcile.CodeSettingsFailed)
			w.equal("later updates", w.sent()[1:], forced)
		}},
	})
}
