package reconcile_test

import (
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

var (
	unguarded  = &ecssim.ServiceSpec{}
	noRollback = &ecssim.ServiceSpec{Breaker: true}
	classicLB  = &ecssim.ServiceSpec{NoRolloutState: true}
)

func TestS3NobodysRolloutIsInterrupted(t *testing.T) {
	// waitsFor has CI deploy an image, and checks that our change goes out only after a time.
	waitsFor := func(image string, d time.Duration, words string) func(*world) {
		return func(w *world) {
			w.ci(image)
			w.commit("web", "new")
			w.start()
			w.wait(d - time.Second)
			w.is(reconcile.Waiting, words)
			w.wrote()
			w.wait(10 * time.Second)
			w.wrote("Register web:3", "Update web:3")
		}
	}
	tell(t, []story{
		{name: "another's rollout", tell: waitsFor("app:2", rolloutTakes, "someone else's deployment of web:2")},
		{name: "without rolloutState", service: classicLB, tell: waitsFor("app:2", rolloutTakes, "someone else's")},
		{name: "each phase of its rollback", tell: waitsFor("app:broken", 105*time.Second, "rolling the service back")},
		{name: "a failure with no rollback", service: noRollback, tell: waitsFor("app:broken", rolloutTakes, "someone else's")},
		{name: "until it stalls", service: unguarded, tell: waitsFor("app:broken", timeout, "someone else's")},
		{
			name: "blue/green, however long", service: &ecssim.ServiceSpec{Strategy: "BLUE_GREEN", Timing: &ecssim.Timing{Rollout: time.Hour, Bake: time.Hour}},
			tell: waitsFor("app:2", 2*time.Hour, "someone else's"),
		},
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
			w.is(reconcile.Waiting, "rolling the service back")
			w.wait(settled)
			w.equal("outcome", w.sim.Deployments("prod", "web")[1].Outcome, ecssim.RolledBack)
			w.runs("app:1", "fixed")
		}},
	})
}

func TestS4TheResultIsTrue(t *testing.T) {
	applies := func(value string, state reconcile.State, words ...string) func(*world) {
		return func(w *world) {
			w.commit("web", value)
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", state, words...)
			w.shows(w.plan(), "web", state)
			if s, _ := w.sim.Service("prod", "web"); state == reconcile.InSync && len(s.Listed) != 1 {
				w.Fatal("apply returned before the rollout was over")
			}
		}
	}
	instant := ecssim.Timing{Rollout: time.Nanosecond}
	tell(t, []story{
		{name: "success", tell: applies("new", reconcile.InSync)},
		{name: "success without rolloutState", service: classicLB, tell: applies("new", reconcile.InSync)},
		{name: "success in express mode", service: &ecssim.ServiceSpec{Express: true}, tell: applies("new", reconcile.InSync)},
		{name: "stable after a rollback", tell: applies("broken", reconcile.Failed, "was rolled back", "circuit breaker")},
		{name: "failed with no rollback", service: noRollback, tell: applies("broken", reconcile.Failed, "web:2 failed", "circuit breaker")},
		{name: "stalled with no breaker", service: unguarded, tell: applies("broken", reconcile.Failed, "stalled with 0 of 2")},
		{name: "stalled without rolloutState", service: classicLB, tell: applies("broken", reconcile.Failed, "stalled")},
		{name: "rolled back between two looks, and cleared away", ecs: ecssim.Options{Timing: instant}, tell: func(w *world) {
			applies("broken", reconcile.Failed, "was rolled back")(w)
			w.wrote("Register web:2", "Update web:2", "Tag web:1", "Deregister web:2")
		}},
		{name: "the same without history: no answer is a failure", ecs: ecssim.Options{Timing: instant, History: ecssim.HistoryDenied}, tell: func(w *world) {
			w.commit("web", "broken")
			w.start()
			w.wait(timeout - time.Minute)
			w.is(reconcile.RollingOut, "does not list")
			w.wrote("Register web:2", "Update web:2")
			w.wait(2 * time.Minute)
			w.is(reconcile.Failed, "no longer lists")
			w.equal("warnings", w.logs.FilterMessageSnippet("history is unavailable").Len(), 1)
		}},
		{name: "stale reads are no rollback, and cause no second update", tell: func(w *world) {
			w.commit("web", "new")
			w.start()
			w.wait(time.Second / 2)
			w.always("DescribeServices", ecssim.Fault{Kind: ecssim.Stale, Age: 3 * time.Minute})
			w.wait(2 * settled)
			w.is(reconcile.InSync)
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
			w.is(reconcile.InSync)
			stats := w.daemon.Stats()
			w.equal("superseded and failed", []int{stats.Superseded, stats.Failed}, []int{1, 0})
		}},
		{name: "a restart takes up our rollout", tell: func(w *world) {
			w.commit("web", "new")
			w.shows(w.apply(reconcile.ApplyOptions{NoWait: true}), "web", reconcile.RollingOut)
			w.start()
			w.wait(time.Second)
			w.is(reconcile.RollingOut, "web:2")
		}},
	})
}

func TestS5WhatFailedIsNotSentAgain(t *testing.T) {
	staysFailed := func(w *world) {
		w.rolledBack()
		w.start()
		w.wait(3 * time.Hour)
		w.is(reconcile.Failed)
		w.wrote()
	}
	tell(t, []story{
		{name: "restart or not", tell: staysFailed},
		{name: "without history", ecs: ecssim.Options{History: ecssim.HistoryDenied}, tell: func(w *world) {
			w.commit("web", "broken")
			w.apply(reconcile.ApplyOptions{})
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.Failed, "failed to roll out before")
			w.wrote("Register web:2", "Update web:2", "Tag web:1", "Deregister web:2")
		}},
		{name: "where ECS forgets the revision", ecs: ecssim.Options{Quirks: ecssim.Quirks{ForgetUnusedInactive: true}}, tell: staysFailed},
		{name: "a changed spec is sent, and the old one still is not", tell: func(w *world) {
			w.rolledBack()
			w.commit("web", "fixed")
			w.wait(settled)
			w.wrote("Register web:3", "Update web:3")
			w.commit("web", "broken")
			w.start()
			w.wait(settled)
			w.is(reconcile.Failed)
			w.wrote()
		}},
		{name: "a revert is in sync", tell: func(w *world) {
			w.rolledBack()
			w.commit("web", "old")
			w.wait(time.Second)
			w.is(reconcile.InSync)
		}},
		{name: "a new image earns one more try", tell: func(w *world) {
			w.rolledBack()
			w.ci("app:2")
			w.wait(time.Hour)
			w.wrote("Register web:4", "Update web:4", "Tag web:3", "Deregister web:4")
		}},
		{name: "retry registers afresh, once", tell: func(w *world) {
			w.rolledBack()
			w.kill()
			w.shows(w.apply(reconcile.ApplyOptions{Retry: true}), "web", reconcile.Failed, "web:3")
			w.wrote("Register web:3", "Update web:3", "Deregister web:3")
		}},
		{name: "retry of a failed primary", service: noRollback, tell: func(w *world) {
			w.commit("web", "broken")
			w.apply(reconcile.ApplyOptions{})
			w.wrote("Register web:2", "Update web:2")
			w.shows(w.apply(reconcile.ApplyOptions{Retry: true}), "web", reconcile.Failed, "web:3")
			w.equal("deployments", len(w.sim.Deployments("prod", "web")), 3)
		}},
		{name: "a retry that succeeds clears the record", ecs: ecssim.Options{Healthy: func(r ecssim.Revision) bool { return r.Number != 2 }}, tell: func(w *world) {
			w.rolledBack()
			w.shows(w.apply(reconcile.ApplyOptions{Retry: true}), "web", reconcile.InSync)
			w.handEdit()
			w.wait(settled)
			w.runs("app:1", "broken")
		}},
		{name: "a refused update is retried hourly, with the same revision", tell: func(w *world) {
			w.always("UpdateService", ecssim.Fault{Kind: ecssim.Refuse, Message: "No room."})
			w.commit("web", "new")
			w.start()
			w.wait(59 * time.Minute)
			w.is(reconcile.Failed, "No room")
			w.wrote("Register web:2", "Update web:2 InvalidParameterException")
			w.sim.SetFault(nil)
			w.wait(settled)
			w.wrote("Update web:2")
		}},
		{name: "so is a refused registration", tell: func(w *world) {
			w.always("RegisterTaskDefinition", ecssim.Fault{Kind: ecssim.Refuse, Message: "Role is not valid"})
			w.commit("web", "new")
			w.start()
			w.wait(90 * time.Minute)
			w.is(reconcile.Failed, "Role is not valid")
			w.wrote("Register ClientException", "Register ClientException")
		}},
	})
}
