package reconcile_test

import (
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func TestSettingsSoakAfterTheirDeploymentIsReplaced(t *testing.T) {
	const registry, grace = "serviceRegistries: [{registryArn: r}]", "healthCheckGracePeriodSeconds: 30"
	// replaced gives staging a write of its own while the first is rolling out, and production one of the first's settings.
	replaced := func(w *world, first, inProd, subnet string) (prod string) {
		w.networked()
		prod = w.staged()
		w.declare("old", first+", "+subnets("c"))
		w.commit(prod, "old", "service: {"+inProd+"}")
		w.start()
		w.wait(20 * time.Second)
		w.declare("old", first+", "+subnets(subnet))
		w.wait(20 * time.Second)
		w.equal("updates", len(w.sent()), 2)
		w.held(prod)
		return prod
	}
	tell(t, eitherWay([]story{
		{name: "one that restarts tasks", tell: func(w *world) {
			prod := replaced(w, registry, registry, "b")
			w.restartsFor(soak)
			w.held(prod, "soaking")
			w.wait(settled)
			w.followed(prod, w.rollouts([]string{"web"})[2])
		}},
		{name: "one that does not", tell: func(w *world) {
			prod := replaced(w, registry+", "+grace, grace, "b")
			w.restartsFor(soak - time.Minute)
			w.held(prod, "soaking")
			w.wait(settled)
			w.shows(w.daemon.Statuses(), prod, reconcile.CodeMatchesSpec)
		}},
		{name: "the second write starts no deployment", tell: func(w *world) {
			w.networked()
			prod := w.staged()
			w.declare("old", registry+", "+subnets("c"))
			w.commit(prod, "old", "service: {"+registry+"}")
			w.start()
			w.wait(20 * time.Second)
			w.declare("old", registry+", "+grace)
			w.wait(15 * time.Second)
			w.equal("updates", len(w.sent()), 2)
			w.start()
			w.wait(soak)
			w.held(prod, "soaking")
			w.wait(settled)
			w.followed(prod, w.rollouts([]string{"web"})[1])
		}},
		{name: "the second deployment fails", tell: func(w *world) {
			prod := replaced(w, registry, registry, "broken")
			w.restartsFor(settled + soak)
			w.held(prod, "failed")
		}},
	}))
}

func TestASettingThatRestartsNothingWaitsForTheDeploymentThatItWentWith(t *testing.T) {
	const grace = "healthCheckGracePeriodSeconds: 30"
	tell(t, eitherWay([]story{{name: "which fails", tell: func(w *world) {
		w.networked()
		prod := w.staged()
		w.declare("old", grace+", "+subnets("broken"))
		w.commit(prod, "old", "service: {"+grace+"}")
		w.restartsFor(settled + soak)
		w.held(prod, "failed")
	}}}))
}

func TestAFailedWriteHoldsNoSettingOnceItsCauseIsGone(t *testing.T) {
	const grace = "healthCheckGracePeriodSeconds: 30"
	takenBack := func(value, settings, then string) func(*world) {
		return func(w *world) {
			w.networked()
			prod := w.staged()
			w.declare(value, settings)
			w.commit(prod, "old", "service: {"+grace+"}")
			w.start()
			w.wait(settled + soak)
			w.held(prod, "failed")
			w.declare("old", then)
			w.restartsFor(settled)
			w.shows(w.daemon.Statuses(), prod, reconcile.CodeMatchesSpec)
		}
	}
	tell(t, eitherWay([]story{
		{name: "the revision is taken back", tell: takenBack("broken", grace, grace)},
		{name: "the whole commit is reverted", tell: takenBack("broken", grace, "")},
		{name: "the setting is no longer declared", tell: takenBack("old", grace+", "+subnets("broken"), subnets("broken"))},
	}))
}

func TestASettingSoaksThoughItsWriteWasNeverConfirmed(t *testing.T) {
	const grace = "healthCheckGracePeriodSeconds: 30"
	tell(t, []story{{name: "the process dies, and the spec gains another", tell: func(w *world) {
		w.networked()
		prod := w.staged()
		w.declare("old", grace)
		w.commit(prod, "old", "service: {"+grace+"}")
		w.crashAfter("UpdateService")
		w.declare("old", grace+", enableECSManagedTags: true")
		w.restartsFor(soak - time.Minute)
		w.held(prod, "soaking")
		w.wait(settled)
		w.shows(w.daemon.Statuses(), prod, reconcile.CodeMatchesSpec)
	}}})
}
