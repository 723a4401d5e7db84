package reconcile_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

const settingsTag = "ecsreconciler:settings"

func registeredIn(arn string) string {
	return "service: {serviceRegistries: [{registryArn: " + arn + "}]}"
}

// hasRolledOut checks that a deployment of an image has completed, with settings that contain some JSON.
func (w *world) hasRolledOut(image, settings string) {
	w.Helper()
	for _, d := range w.sim.Deployments("prod", "web") {
		if r, _ := w.sim.Revision(d.Revision); r.Image("app") == image && d.Outcome == ecssim.Completed && strings.Contains(d.Settings, settings) {
			return
		}
	}
	w.Fatalf("%s never ran with %s", image, settings)
}

// overwritesTwice has CI deploy just before our update, and again before we put that deploy back.
func (w *world) overwritesTwice() {
	var updates atomic.Int32
	w.sim.SetFault(func(r ecssim.Request) ecssim.Fault {
		if r.Operation == "UpdateService" {
			if image := map[int32]string{1: "app:2", 2: "app:3"}[updates.Add(1)]; image != "" {
				w.ci(image)
			}
		}
		return ecssim.Fault{}
	})
}

func TestADeployIsPutBackWithItsOwnSettings(t *testing.T) {
	byTheNextProcess := func(value string) func(*world) {
		return func(w *world) {
			w.editSettings(`{"serviceRegistries": [{"registryArn": "a"}]}`)
			w.wait(settled)
			w.commit("web", value, registeredIn("broken"))
			w.race("UpdateService", func() { w.ci("app:2") })
			w.crashAfter("UpdateService")
			w.restartsFor(2 * settled)
			w.hasRolledOut("app:2", `"registryArn":"a"`)
		}
	}
	tell(t, eitherWay([]story{
		{name: "by the next process", tell: byTheNextProcess("new")},
		{name: "though ECS rolled nothing back", service: noRollback, tell: byTheNextProcess("old")},
		{name: "without history", ecs: ecssim.Options{History: ecssim.HistoryDenied}, tell: func(w *world) {
			w.networked()
			w.declare("new", subnets("broken"))
			w.race("UpdateService", func() { w.ci("app:2") })
			w.start()
			w.wait(settled)
			w.hasRolledOut("app:2", `"subnets":["a"]`)
		}},
		{name: "also one that putting back the first overwrote", tell: func(w *world) {
			w.networked()
			w.declare("new", subnets("b"))
			w.overwritesTwice()
			w.start()
			w.wait(settled)
			w.hasRolledOut("app:3", `"subnets":["b"]`)
			w.equal("deployments: ours, and two that were put back", w.updates(), 3)
		}},
		{name: "but not one that came after our settings had failed", service: noRollback, ecs: ecssim.Options{Timing: ecssim.Timing{Rollout: 10 * time.Second}}, tell: func(w *world) {
			w.ci("app:broken")
			w.wait(settled)
			w.commit("web", "old", registeredIn("broken"))
			w.start()
			w.wait(20 * time.Second)
			w.ci("app:2")
			w.editSettings(`{"serviceRegistries": [{"registryArn": "broken-too"}]}`)
			w.wait(settled)
			w.equal("deployments", w.updates(), 1)
		}},
		{name: "after two copies sent the same bad settings over it", tell: func(w *world) {
			w.commit("web", "old", registeredIn("broken"))
			w.editSettings(`{"serviceRegistries": []}`)
			w.crashAfter("TagResource")
			w.ci("app:2")
			for range 2 {
				w.must(w.sim.SetSettings("other", "prod", "web", []byte(`{"serviceRegistries": [{"registryArn": "broken"}], "forceNewDeployment": true}`)))
			}
			w.restartsFor(2 * settled)
			w.hasRolledOut("app:2", `"serviceRegistries":[]`)
			w.is(reconcile.CodeSettingsFailed)
		}},
	}))
}

func TestTheRecordOfSettings(t *testing.T) {
	// overwritten has us send a spec and die, and another copy write the record before it over ours.
	overwritten := func(w *world, value, settings string) {
		w.networked()
		w.editSettings(`{"platformVersion": "LATEST"}`)
		w.wait(settled)
		w.declare("old", subnets("b"))
		w.apply(reconcile.ApplyOptions{})
		s, _ := w.sim.Service("prod", "web")
		earlier := s.Tags[settingsTag]
		w.declare(value, "platformVersion: LATEST, "+settings)
		w.crashAfter("UpdateService")
		w.must(w.sim.TagService("other", "prod", "web", map[string]string{settingsTag: earlier}))
	}
	tell(t, eitherWay([]story{
		{name: "is made again from history, while they roll out", tell: func(w *world) {
			overwritten(w, "old", subnets("broken"))
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeSettingsFailed)
			w.equal("deployments", w.updates(), 2)
		}},
		{name: "or once they have failed", tell: func(w *world) {
			overwritten(w, "old", subnets("broken"))
			w.wait(settled)
			w.restartsFor(settled)
			w.is(reconcile.CodeSettingsFailed, "subnets")
			w.equal("deployments", w.updates(), 2)
			w.shows(w.apply(reconcile.ApplyOptions{Retry: true}), "web", reconcile.CodeSettingsFailed)
			w.equal("deployments", w.updates(), 3)
		}},
		{name: "with the revision that went with them", tell: func(w *world) {
			overwritten(w, "broken", subnets("c"))
			w.restartsFor(settled)
			w.is(reconcile.CodeSettingsFailed, "with a new revision")
			w.equal("deployments", w.updates(), 2)
			w.declare("new", subnets("c"))
			w.restartsFor(settled)
			w.is(reconcile.CodeMatchesSpec)
		}},
		{name: "and once only, when a deploy that is put back has them", tell: func(w *world) {
			w.networked()
			w.declare("new", subnets("broken"))
			w.overwritesTwice()
			w.start()
			w.wait(20 * time.Second)
			w.equal("it made few writes", len(w.sim.Writes()) < 20, true)
			w.restartsFor(settled)
			w.is(reconcile.CodeSettingsFailed)
			w.equal("deployments", w.updates(), 3)
		}},
		{name: "but not if the spec has dropped one of them", tell: func(w *world) {
			overwritten(w, "old", subnets("c")+", vpcLatticeConfigurations: [{portName: http, roleArn: r, targetGroupArn: broken}]")
			w.wait(settled)
			w.declare("old", subnets("c"))
			w.restartsFor(settled)
			w.equal("deployments", w.updates(), 3)
		}},
		{name: "takes no success from a deployment that history had yet to show", tell: func(w *world) {
			w.commit("web", "old", registeredIn("a"))
			w.start()
			w.wait(settled)
			w.editSettings(`{"serviceRegistries": [{"registryArn": "edited"}]}`)
			w.commit("web", "old", registeredIn("broken"))
			w.sim.SetFault(func(r ecssim.Request) ecssim.Fault {
				if r.Operation == "ListServiceDeployments" && w.updates() == 1 {
					return ecssim.Fault{Kind: ecssim.Stale, Age: 2 * rolloutTakes}
				}
				return ecssim.Fault{}
			})
			w.wait(rolloutTakes + 40*time.Second)
			w.is(reconcile.CodeRolloutInProgress)
			w.restartsFor(settled)
			w.is(reconcile.CodeSettingsFailed)
			w.equal("deployments", w.updates(), 2)
		}},
		{name: "takes no failure from a deployment that its writer never saw", ecs: ecssim.Options{History: ecssim.HistoryDenied}, tell: func(w *world) {
			w.networked()
			w.declare("old", subnets("broken"))
			w.start()
			w.wait(settled)
			other := w.otherCopy()
			other.declare("old", subnets("b"))
			other.start()
			defer other.kill()
			w.wait(50 * time.Second)
			other.is(reconcile.CodeRolloutInProgress)
		}},
		{name: "takes no failure from someone else's settings", tell: func(w *world) {
			w.commit("web", "old", registeredIn("a"))
			w.crashAfter("UpdateService")
			w.editSettings(`{"serviceRegistries": [{"registryArn": "broken"}]}`)
			w.wait(settled)
			w.restartsFor(settled)
			w.is(reconcile.CodeMatchesSpec)
			w.hasRolledOut("app:1", `"registryArn":"a"`)
		}},
	}))
}
