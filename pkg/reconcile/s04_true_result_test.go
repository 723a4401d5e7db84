package reconcile_test

import (
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func TestS4TheResultIsTrue(t *testing.T) {
	applies := func(value string, code reconcile.Code, words ...string) func(*world) {
		return func(w *world) {
			w.commit("web", value)
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", code, words...)
			w.shows(w.plan(), "web", code)
			if s, _ := w.sim.Service("prod", "web"); code == reconcile.CodeMatchesSpec && len(s.Listed) != 1 {
				w.Fatal("apply returned before the rollout was over")
			}
		}
	}
	cloned := func(name string, service *ecssim.ServiceSpec, value string, edit ecssim.Edit, code reconcile.Code) story {
		return story{name: "CI clones our revision in mid-rollout, " + name, service: service, tell: func(w *world) {
			time.AfterFunc(10*time.Second, func() { w.must(second(w.sim.Deploy("ci", "prod", "web", ecssim.Deploy{Edit: edit}))) })
			applies(value, code)(w)
		}}
	}
	instant := ecssim.Timing{Rollout: time.Nanosecond}
	tell(t, []story{
		{name: "success", tell: applies("new", reconcile.CodeMatchesSpec)},
		{name: "success without rolloutState", service: classicLB, tell: applies("new", reconcile.CodeMatchesSpec)},
		{name: "success in express mode", service: &ecssim.ServiceSpec{Express: true}, tell: applies("new", reconcile.CodeMatchesSpec)},
		{name: "stable after a rollback", tell: applies("broken", reconcile.CodeRolledBack, "circuit breaker")},
		{name: "failed with no rollback", service: noRollback, tell: applies("broken", reconcile.CodeRolloutFailed, "web:2", "circuit breaker")},
		{name: "stalled with no breaker", service: unguarded, tell: applies("broken", reconcile.CodeRolloutStalled, "0 of 2")},
		{name: "stalled without rolloutState", service: classicLB, tell: applies("broken", reconcile.CodeRolloutStalled)},
		{name: "rolled back between two looks, and cleared away", ecs: ecssim.Options{Timing: instant}, tell: func(w *world) {
			applies("broken", reconcile.CodeRolledBack)(w)
			w.wrote("Register web:2", "Update web:2", "Tag web", "Tag web:1", "Deregister web:2")
		}},
		{name: "the same without history: no answer is a failure", ecs: ecssim.Options{Timing: instant, History: ecssim.HistoryDenied}, tell: func(w *world) {
			w.commit("web", "broken")
			w.start()
			w.wait(timeout - time.Minute)
			w.is(reconcile.CodeDeploymentNotListed)
			w.wrote("Register web:2", "Update web:2")
			w.wait(2 * time.Minute)
			w.is(reconcile.CodeRolledBack, "no longer lists")
			w.equal("warnings", w.logs.FilterMessageSnippet("history is unavailable").Len(), 1)
		}},
		{name: "stale reads are no rollback, and cause no second update", tell: func(w *world) {
			w.commit("web", "new")
			w.start()
			w.wait(time.Second / 2)
			w.always("DescribeServices", ecssim.Fault{Kind: ecssim.Stale, Age: 3 * time.Minute})
			w.wait(2 * settled)
			w.is(reconcile.CodeMatchesSpec)
			w.wrote("Register web:2", "Update web:2")
			stats := w.daemon.Stats()
			w.equal("succeeded and failed", []int{stats.Succeeded, stats.Failed}, []int{1, 0})
		}},
		{name: "superseded by CI is not failed", tell: func(w *world) {
			w.commit("web", "new")
			w.start()
			w.wait(10 * time.Second)
			w.ci("app:2")
			w.wait(settled)
			w.is(reconcile.CodeMatchesSpec)
			stats := w.daemon.Stats()
			w.equal("superseded and failed", []int{stats.Superseded, stats.Failed}, []int{1, 0})
		}},
		cloned("and it succeeds", nil, "new", ecssim.Edit{Image: "app:2"}, reconcile.CodeMatchesSpec),
		cloned("and ECS rolls both back", nil, "broken", ecssim.Edit{Image: "app:2"}, reconcile.CodeRolledBack),
		cloned("with no change, and it fails", noRollback, "broken", ecssim.Edit{DropTags: true}, reconcile.CodeRolloutFailed),
		cloned("and its image fails", noRollback, "new", ecssim.Edit{Image: "app:broken"}, reconcile.CodeRolloutFailed),
		{name: "someone sends our revision again after it has failed", service: noRollback, tell: func(w *world) {
			w.commit("web", "broken")
			w.apply(reconcile.ApplyOptions{})
			w.must(second(w.sim.ForceDeployment("hand", "prod", "web")))
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeRolloutFailed)
		}},
		{name: "a service's name in a reason is no failure", ecs: ecssim.Options{Quirks: ecssim.Quirks{ARNsInStatusReason: true}}, tell: func(w *world) {
			w.create("failover", guarded)
			for _, value := range []string{"new", "newer", "new"} {
				w.commit("failover", value)
				w.shows(w.apply(reconcile.ApplyOptions{NoWait: true}), "failover", reconcile.CodeRolloutInProgress)
				w.wait(10 * time.Second)
			}
		}},
		{name: "our rollout is cut short and sent again, as by another copy", service: noRollback, tell: func(w *world) {
			w.commit("web", "broken")
			w.start()
			w.wait(10 * time.Second)
			w.handEdit()
			w.pointAt("web:2")
			w.wait(settled)
			w.is(reconcile.CodeRolloutFailed, "web:2")
			w.shows(w.plan(), "web", reconcile.CodeRolloutFailed)
			w.wrote("Register web:2", "Update web:2", "Tag web")

			w.kill()
			w.shows(w.apply(reconcile.ApplyOptions{Retry: true}), "web", reconcile.CodeRolloutFailed, "web:4")
		}},
		{name: "going back to a revision of ours that had succeeded is not our rollout", tell: func(w *world) {
			w.deployed()
			w.ci("app:2")
			w.wait(settled)
			w.pointAt("web:2")
			w.shows(w.plan(), "web", reconcile.CodeMatchesSpec)
		}},
		{name: "another copy's revision is read before its tags are corrected", service: unguarded, ecs: ecssim.Options{UnknownDefault: ecssim.DefaultStopTimeout}, tell: func(w *world) {
			w.commit("web", "broken")
			w.before("TagResource", func() ecssim.Fault {
				w.start()
				w.before("RegisterTaskDefinition", func() ecssim.Fault { return ecssim.Fault{Delay: 3 * time.Second} })
				return ecssim.Fault{Delay: time.Second}
			})
			w.apply(reconcile.ApplyOptions{NoWait: true})
			w.wait(timeout + settled)
			w.is(reconcile.CodeRolloutStalled, "web:2")
		}},
		{name: "a clone of our rollout is not in sync while history is denied for a moment", service: noRollback, tell: func(w *world) {
			w.commit("web", "broken")
			w.apply(reconcile.ApplyOptions{NoWait: true})
			w.ci("app:2")
			w.wait(settled)
			w.before("ListServiceDeployments", func() ecssim.Fault { return ecssim.Fault{Kind: ecssim.Deny} })
			w.start()
			w.wait(500 * time.Millisecond)
			w.is(reconcile.CodeStaleRead)
			w.wait(5 * time.Second)
			w.is(reconcile.CodeRolloutFailed, "web:3")
		}},
		{name: "a clone of a revision that we deregistered is followed", service: unguarded, ecs: ecssim.Options{Quirks: ecssim.Quirks{ForgetUnusedInactive: true}}, tell: func(w *world) {
			w.deployed()
			w.commit("web", "broken")
			w.wait(10 * time.Second)
			w.must(second(w.sim.Clone("ci", "web:3", ecssim.Edit{Image: "app:2"})))
			w.pointAt("web:2")
			w.wait(40 * time.Second)
			w.must(w.sim.Deregister("ci", "web:3"))
			w.pointAt("web:4")
			w.wait(time.Minute)
			w.is(reconcile.CodeRolloutInProgress, "web:4")
		}},
		{name: "CI's stalled image is not our failure, with neither rolloutState nor history", service: classicLB, ecs: ecssim.Options{History: ecssim.HistoryMissing}, tell: func(w *world) {
			w.deployed()
			w.kill()
			w.ci("app:broken")
			w.wait(timeout + settled)
			w.shows(w.plan(), "web", reconcile.CodeMatchesSpec)
		}},
		{name: "a restart takes up our rollout", tell: func(w *world) {
			w.commit("web", "new")
			w.shows(w.apply(reconcile.ApplyOptions{NoWait: true}), "web", reconcile.CodeRolloutInProgress)
			w.start()
			w.wait(time.Second)
			w.is(reconcile.CodeRolloutInProgress, "web:2")
		}},
	})
}

func TestS4CIDeploysOurChangeFirst(t *testing.T) {
	tell(t, []story{{name: "it clones the family's latest just after we register", tell: func(w *world) {
		w.commit("web", "broken")
		done := false
		w.sim.SetAfter(func(c ecssim.Call) {
			if c.Operation == "RegisterTaskDefinition" && !done {
				done = true
				w.must(second(w.sim.Deploy("ci", "prod", "web", ecssim.Deploy{FromLatest: true, Edit: ecssim.Edit{Image: "app:2"}})))
			}
		})
		s := w.apply(reconcile.ApplyOptions{})[0]
		w.wait(settled)
		w.runs("app:1", "old")
		if s.State == reconcile.InSync {
			w.Fatalf("apply ended with %s (%s), and then ECS rolled the change back", s.Code, s.Reason)
		}
	}}})
}

func TestS4ACloneOfOurSupersededRevisionIsFollowed(t *testing.T) {
	tell(t, []story{{name: "though another deploy has completed since", service: noRollback, tell: func(w *world) {
		w.must(second(w.sim.Clone("ci", "web:1", ecssim.Edit{Image: "app:2"})))
		w.commit("web", "broken")
		w.crashAfter("UpdateService")
		w.pointAt("web:2")
		w.wait(settled)
		w.must(second(w.sim.Deploy("ci", "prod", "web", ecssim.Deploy{Edit: ecssim.Edit{Image: "app:3", DropTags: true}, FromLatest: true})))
		w.start()
		w.wait(settled)
		w.is(reconcile.CodeRolloutFailed, "web:4")
	}}})
}
