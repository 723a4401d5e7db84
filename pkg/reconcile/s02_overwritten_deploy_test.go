package reconcile_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func TestS2CIsDeployIsNotLost(t *testing.T) {
	// web:2 is ours, web:3 is CI's, and web:4 is our change on top of it.
	repaired := []string{"Register web:2", "Update web:2", "Update web:3", "Deregister web:2", "Register web:4", "Update web:4"}
	survives := func(w *world) {
		w.Helper()
		w.wait(settled)
		w.runs("app:2", "new")
		w.is(reconcile.CodeMatchesSpec)
		w.wrote(repaired...)
	}
	raced := func(w *world) {
		w.commit("web", "new")
		w.race("UpdateService", func() { w.ci("app:2") })
		w.start()
		w.wait(10 * time.Second)
		w.runs("app:2", "old")
		survives(w)
	}
	crashed := func(w *world, value string) {
		w.commit("web", value)
		w.race("UpdateService", func() { w.ci("app:2") })
		w.crashAfter("UpdateService")
	}
	backAfterManyDeploys := func(name string, apart time.Duration, restart bool) story {
		return story{name: "a rollback to our revision stands after 42 deploys " + name, tell: func(w *world) {
			w.commit("web", "new")
			w.start()
			w.wait(100 * time.Second)
			for i := range 42 {
				w.ci(fmt.Sprint("app:", i+2))
				w.wait(apart)
			}
			if w.pointAt("web:2"); restart {
				w.start()
			}
			w.wait(settled)
			w.runs("app:1", "new")
			w.wrote("Register web:2", "Update web:2")
		}}
	}
	tell(t, []story{
		{name: "CI deploys while we register: the last look sees it", tell: func(w *world) {
			w.commit("web", "new")
			w.race("RegisterTaskDefinition", func() { w.ci("app:2") })
			w.start()
			w.wait(settled)
			w.runs("app:2", "new")
			w.wrote("Register web:3", "Deregister web:3", "Register web:4", "Update web:4")
		}},
		{name: "found in the reply", ecs: ecssim.Options{History: ecssim.HistoryDenied}, tell: raced},
		{name: "found in history, where the reply leaves it out", ecs: ecssim.Options{Quirks: ecssim.Quirks{DropIdleDeployments: true}}, tell: raced},
		{name: "found after a lost reply", tell: func(w *world) {
			w.commit("web", "new")
			w.before("UpdateService", func() ecssim.Fault { w.ci("app:2"); return ecssim.Fault{Kind: ecssim.LostReply} })
			w.start()
			survives(w)
		}},
		{name: "found after a crash", tell: func(w *world) {
			crashed(w, "new")
			w.wait(30 * time.Minute)
			w.start()
			survives(w)
		}},
		{name: "put back after a crash, before the other services have been read", tell: func(w *world) {
			slow := w.fleet(1)[0]
			crashed(w, "new")
			w.sim.SetFault(func(r ecssim.Request) (fault ecssim.Fault) {
				if strings.Contains(r.Resource, slow) {
					fault.Kind = ecssim.Hang
				}
				return fault
			})
			w.start()
			w.wait(2 * time.Second)
			w.runs("app:2", "old")
		}},
		{name: "found after a crash and the rollback of ours", tell: func(w *world) {
			crashed(w, "broken")
			w.wait(settled)
			w.runs("app:1", "old")
			w.start()
			w.wait(2 * settled)
			w.runs("app:2", "old")
		}},
		{name: "found after a crash during the rollback of ours", ecs: ecssim.Options{Quirks: ecssim.Quirks{FailedEntryLeavesEarly: true, HideInactiveTags: true}}, tell: func(w *world) {
			crashed(w, "broken")
			w.wait(rolloutTakes + 30*time.Second)
			w.start()
			w.wait(10 * time.Second)
			w.is(reconcile.CodeRollingBack)
			w.kill()
			w.wait(settled)
			w.start()
			w.wait(2 * settled)
			w.runs("app:2", "old")
		}},
		{name: "found after a crash of a process that saw ours fail while history was denied", ecs: ecssim.Options{Quirks: ecssim.Quirks{HideInactiveTags: true}}, tell: func(w *world) {
			crashed(w, "broken")
			w.wait(rolloutTakes + 20*time.Second)
			w.sim.SetHistory(ecssim.HistoryDenied)
			w.start()
			w.wait(45 * time.Second)
			w.kill()
			w.sim.SetHistory(ecssim.HistoryAvailable)
			w.start()
			w.wait(2 * settled)
			w.runs("app:2", "old")
		}},
		{name: "found after a crash of a process that sent a failure again, for lack of history", tell: func(w *world) {
			w.commit("web", "broken")
			w.crashAfter("UpdateService")
			w.wait(settled)
			w.sim.SetHistory(ecssim.HistoryDenied)
			crashed(w, "broken")
			w.sim.SetHistory(ecssim.HistoryAvailable)
			w.start()
			w.wait(2 * settled)
			w.runs("app:2", "old")
		}},
		{name: "found after a crash, the rollback of ours and a revert", tell: func(w *world) {
			crashed(w, "broken")
			w.wait(settled)
			w.commit("web", "old")
			w.start()
			w.wait(settled)
			w.runs("app:2", "old")
		}},
		{name: "found after a crash, though history is denied at first", tell: func(w *world) {
			crashed(w, "new")
			w.wait(settled)
			w.sim.SetHistory(ecssim.HistoryDenied)
			w.start()
			w.wait(20 * time.Minute)
			w.sim.SetHistory(ecssim.HistoryAvailable)
			w.wait(settled + time.Minute)
			survives(w)
		}},
		{name: "an apply waits out a denial of two seconds", tell: func(w *world) {
			crashed(w, "new")
			w.wait(settled)
			w.sim.SetHistory(ecssim.HistoryDenied)
			time.AfterFunc(2*time.Second, func() { w.sim.SetHistory(ecssim.HistoryAvailable) })
			w.apply(reconcile.ApplyOptions{})
			w.runs("app:2", "new")
		}},
		{name: "history with a gap proves nothing, and is read again", tell: func(w *world) {
			w.commit("web", "new")
			w.race("UpdateService", func() { w.ci("app:2"); w.ci("app:3") })
			w.crashAfter("UpdateService")
			w.wait(settled)
			w.always("DescribeServiceRevisions", ecssim.Fault{Kind: ecssim.PartialReply, Message: "web:4"})
			w.start()
			w.wait(settled)
			w.wrote("Register web:2", "Update web:2")
			w.sim.SetFault(nil)
			w.wait(3 * settled)
			w.runs("app:3", "new")
		}},
		backAfterManyDeploys("and a restart", time.Minute, true),
		backAfterManyDeploys("that we saw", time.Minute, false),
		backAfterManyDeploys("between two looks", 10*time.Millisecond, false),
		{name: "not looked for after an hour", tell: func(w *world) {
			crashed(w, "new")
			w.wait(time.Hour + 2*time.Second) // ECS's clock is known to a second
			w.start()
			w.wait(settled)
			w.wrote("Register web:2", "Update web:2")
		}},
		{name: "a later deploy stands", tell: func(w *world) {
			crashed(w, "new")
			w.ci("app:3")
			w.start()
			w.wait(settled)
			w.runs("app:3", "new")
			w.wrote("Register web:2", "Update web:2")
		}},
		{name: "the restore overwrites a rollback to a later revision than its own", tell: func(w *world) {
			w.deployed()
			targets := []string{"web:1", "web:2"}
			w.sim.SetFault(func(r ecssim.Request) ecssim.Fault {
				if r.Operation == "UpdateService" && len(targets) > 0 {
					w.pointAt(targets[0])
					targets = targets[1:]
				}
				return ecssim.Fault{}
			})
			w.commit("web", "newer")
			w.wait(2 * settled)
			w.runs("app:1", "new")
		}},
		{name: "the restore overwrites a second deploy in turn", tell: func(w *world) {
			images := []string{"app:2", "app:3"}
			w.sim.SetFault(func(r ecssim.Request) ecssim.Fault {
				if r.Operation == "UpdateService" && len(images) > 0 {
					w.ci(images[0])
					images = images[1:]
				}
				return ecssim.Fault{}
			})
			w.commit("web", "new")
			w.start()
			w.wait(settled)
			w.runs("app:3", "new")
		}},
		{name: "an overwritten revision that was deregistered lends its image", tell: func(w *world) {
			crashed(w, "new")
			w.must(w.sim.Deregister("ci", "web:3"))
			w.start()
			w.wait(settled)
			w.runs("app:2", "new")
			w.wrote("Register web:2", "Update web:2", "Register web:4", "Update web:4")
		}},
		{name: "an overwritten hand edit is not put back only to be repaired", tell: func(w *world) {
			w.commit("web", "new")
			w.race("UpdateService", w.handEdit)
			w.start()
			w.wait(settled)
			w.wrote("Register web:2", "Update web:2")
		}},
		{name: "a rollback to our revision overwrites nothing, restart or not", tell: func(w *world) {
			w.deployed()
			w.ci("app:bad")
			w.wait(time.Second)
			w.pointAt("web:2")
			w.wait(time.Second)
			w.start()
			w.wait(settled)
			w.runs("app:1", "new")
			w.wrote()
		}},
		{name: "nor is it without history", ecs: ecssim.Options{History: ecssim.HistoryMissing}, tell: func(w *world) {
			w.deployed()
			w.ci("app:bad")
			w.wait(settled)
			w.pointAt("web:2")
			w.start()
			w.wait(settled)
			w.wrote()
		}},
		{name: "an overwritten rollback to an old revision of ours, without history", ecs: ecssim.Options{History: ecssim.HistoryDenied}, tell: func(w *world) {
			w.deployed()
			w.ci("app:bad")
			w.wait(settled)
			w.commit("web", "newer", "mode: observe")
			w.start()
			w.race("UpdateService", func() { w.pointAt("web:2") })
			w.commit("web", "newer")
			w.wait(settled)
			w.runs("app:1", "newer")
		}},
		{name: "stale history does not bring back what ECS rolled back", tell: func(w *world) {
			w.ci("app:broken")
			w.wait(2 * time.Minute)
			w.commit("web", "new")
			w.race("UpdateService", func() { w.always("ListServiceDeployments", ecssim.Fault{Kind: ecssim.Stale, Age: 90 * time.Second}) })
			w.start()
			w.wait(settled)
			w.wrote("Register web:3", "Update web:3")
		}},
		{name: "another copy has sent our revision first", tell: func(w *world) {
			w.commit("web", "new")
			w.race("UpdateService", func() {
				w.must(second(w.sim.UpdateService("other copy", "prod", "web", "web:2")))
				w.ci("app:2")
			})
			w.start()
			w.wait(settled)
			w.runs("app:2", "new")
		}},
		{name: "an image that ECS rolled back before our update does not come back", tell: func(w *world) {
			w.commit("web", "new")
			w.before("UpdateService", func() ecssim.Fault {
				w.sim.SetTiming(ecssim.Timing{Rollout: time.Second})
				w.ci("app:broken")
				return ecssim.Fault{Delay: 5 * time.Second}
			})
			w.start()
			w.wait(settled)
			w.runs("app:1", "new")
			w.wrote("Register web:2", "Update web:2")
		}},
	})
}

func TestS2ADeployThatWasRolledBackUnseenIsNotPutBack(t *testing.T) {
	tell(t, []story{{name: "though history falls short after our update", tell: func(w *world) {
		w.start()
		w.ci("app:broken")
		w.wait(40 * time.Second)
		w.always("DescribeServices", ecssim.Fault{Kind: ecssim.ServerError})
		w.wait(2 * rolloutTakes)
		w.sim.SetFault(func(r ecssim.Request) ecssim.Fault {
			if r.Operation == "DescribeServiceRevisions" && w.updates() > 0 {
				return ecssim.Fault{Kind: ecssim.PartialReply, Message: "web:2"}
			}
			return ecssim.Fault{}
		})
		w.commit("web", "new")
		w.wait(settled)
		w.runs("app:1", "new")
		w.equal("deployments", w.updates(), 1)
	}}})
}

func TestS2ADeployThatTwoCopiesOverwriteIsPutBack(t *testing.T) {
	tell(t, []story{{name: "by the first, with no history, when the second dies", ecs: ecssim.Options{History: ecssim.HistoryDenied}, tell: func(w *world) {
		other := w.otherCopy()
		other.commit("web", "new")
		w.commit("web", "new")
		w.race("UpdateService", func() { w.ci("app:2") })
		w.start()
		w.wait(5 * time.Millisecond) // so that each of its calls comes just after ours
		other.start()
		w.waitForUpdates(2)
		other.kill()
		w.wait(2 * settled)
		w.runs("app:2", "new")
	}}})
}
