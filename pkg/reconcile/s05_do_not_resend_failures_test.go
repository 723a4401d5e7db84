package reconcile_test

import (
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func TestS5WhatFailedIsNotSentAgain(t *testing.T) {
	staysFailed := func(code reconcile.Code) func(*world) {
		return func(w *world) {
			w.rolledBack()
			w.start()
			w.wait(3 * time.Hour)
			w.is(code)
			w.wrote()
		}
	}
	tell(t, []story{
		{name: "a failure is on record though the spec had moved on, and history is missing", ecs: ecssim.Options{History: ecssim.HistoryMissing}, tell: func(w *world) {
			w.commit("web", "broken")
			w.start()
			w.wait(58 * time.Second)
			w.always("DescribeServices", ecssim.Fault{Delay: 4 * time.Second})
			w.commit("web", "old")
			w.wait(settled)
			w.kill()
			w.must(second(w.sim.Deploy("ci", "prod", "web", ecssim.Deploy{Edit: ecssim.Edit{DropTags: true}})))
			w.commit("web", "broken")
			w.shows(w.plan(), "web", reconcile.CodeFailedBefore)
		}},
		{name: "restart or not", tell: staysFailed(reconcile.CodeRolledBack)},
		{name: "without history", ecs: ecssim.Options{History: ecssim.HistoryDenied}, tell: func(w *world) {
			w.commit("web", "broken")
			w.apply(reconcile.ApplyOptions{})
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeFailedBefore)
			w.wrote("Register web:2", "Update web:2", "Tag web", "Tag web:1", "Deregister web:2")
		}},
		{name: "where ECS forgets the revision", ecs: ecssim.Options{Quirks: ecssim.Quirks{ForgetUnusedInactive: true}}, tell: staysFailed(reconcile.CodeFailedBefore)},
		{name: "a changed spec is sent, and the old one still is not", tell: func(w *world) {
			w.rolledBack()
			w.commit("web", "fixed")
			w.wait(settled)
			w.wrote("Register web:3", "Update web:3", "Tag web")
			w.commit("web", "broken")
			w.start()
			w.wait(settled)
			w.is(reconcile.CodeRolledBack)
			w.wrote("Tag web")
		}},
		{name: "without service tags, and with one warning", ecs: ecssim.Options{DenyServiceTags: true, Quirks: ecssim.Quirks{ForgetUnusedInactive: true}}, tell: func(w *world) {
			w.commitAll(append(w.fleet(1), "web"), "broken")
			w.start()
			w.wait(3 * time.Hour)
			w.equal("warnings", w.logs.FilterMessageSnippet("cannot tag the service").Len(), 1)
			w.shows(w.plan(), "web", reconcile.CodeFailedBefore)
		}},
		{name: "the service's tag outlasts the revision's", ecs: ecssim.Options{History: ecssim.HistoryMissing}, tell: func(w *world) {
			w.rolledBack()
			w.kill()
			w.ci("app:1")
			w.wait(settled)
			w.shows(w.plan(), "web", reconcile.CodeFailedBefore)
		}},
		{name: "a failure is not that of another service with the same revision", tell: func(w *world) {
			w.rolledBack()
			w.kill()
			w.create("twin", ecssim.ServiceSpec{TaskDefinition: "web:1"})
			w.commit("twin", "broken", "task: {family: web}")
			w.shows(w.plan(), "twin", reconcile.CodeChangePending)
		}},
		{name: "nor that of a new service with the same name", tell: func(w *world) {
			w.rolledBack()
			w.must(w.sim.SetServiceStatus("terraform", "prod", "web", "INACTIVE"))
			w.create("web", guarded)
			w.commit("web", "broken")
			w.wait(time.Minute)
			w.is(reconcile.CodeRolloutInProgress)
		}},
		{name: "a revert is in sync", tell: func(w *world) {
			w.rolledBack()
			w.commit("web", "old")
			w.wait(time.Second)
			w.is(reconcile.CodeMatchesSpec)
		}},
		{name: "a new image earns one more try", tell: func(w *world) {
			w.rolledBack()
			w.ci("app:2")
			w.wait(time.Hour)
			w.wrote("Register web:4", "Update web:4", "Tag web", "Tag web:3", "Deregister web:4")
		}},
		{name: "retry registers afresh, once", tell: func(w *world) {
			w.rolledBack()
			w.kill()
			w.shows(w.apply(reconcile.ApplyOptions{Retry: true}), "web", reconcile.CodeRolledBack, "web:3")
			w.wrote("Register web:3", "Update web:3", "Deregister web:3")
		}},
		{name: "retry of a failed primary", service: noRollback, tell: func(w *world) {
			w.commit("web", "broken")
			w.apply(reconcile.ApplyOptions{})
			w.wrote("Register web:2", "Update web:2", "Tag web")
			w.shows(w.apply(reconcile.ApplyOptions{Retry: true}), "web", reconcile.CodeRolloutFailed, "web:3")
			w.equal("deployments", len(w.sim.Deployments("prod", "web")), 3)
		}},
		{name: "a retry that succeeds clears the record", ecs: ecssim.Options{Healthy: func(r ecssim.Revision) bool { return r.Number != 2 }}, tell: func(w *world) {
			w.rolledBack()
			w.shows(w.apply(reconcile.ApplyOptions{Retry: true}), "web", reconcile.CodeMatchesSpec)
			w.handEdit()
			w.wait(settled)
			w.runs("app:1", "broken")
		}},
		{name: "a refused update is retried hourly, and its revision is not left for CI to clone", tell: func(w *world) {
			w.always("UpdateService", ecssim.Fault{Kind: ecssim.Refuse, Message: "No room."})
			w.commit("web", "new")
			w.start()
			w.wait(59 * time.Minute)
			w.is(reconcile.CodeRequestRefused, "No room")
			w.wrote("Register web:2", "Update web:2 InvalidParameterException", "Deregister web:2")
			w.sim.SetFault(nil)
			w.wait(settled)
			w.wrote("Register web:3", "Update web:3")
		}},
		{name: "a retry that ECS refused is not sent again at once", service: noRollback, tell: func(w *world) {
			w.commit("web", "broken")
			r := w.fresh()
			w.must(second(r.Apply(w.Context(), reconcile.ApplyOptions{})))
			w.always("UpdateService", ecssim.Fault{Kind: ecssim.Refuse, Message: "No room."})
			w.must(second(r.Apply(w.Context(), reconcile.ApplyOptions{Retry: true})))
			w.wrote("Register web:2", "Update web:2", "Tag web", "Register web:3", "Update web:3 InvalidParameterException", "Deregister web:3")
			w.must(second(r.Apply(w.Context(), reconcile.ApplyOptions{Retry: true})))
			w.shows(r.Statuses(), "web", reconcile.CodeRequestRefused, "No room")
			w.wrote()
		}},
		{name: "a refused registration is retried hourly", tell: func(w *world) {
			w.always("RegisterTaskDefinition", ecssim.Fault{Kind: ecssim.Refuse, Message: "Role is not valid"})
			w.commit("web", "new")
			w.start()
			w.wait(90 * time.Minute)
			w.is(reconcile.CodeRequestRefused, "Role is not valid")
			w.wrote("Register ClientException", "Register ClientException")
		}},
	})
}

func TestS5AFailureThatAnotherSpecClearedAway(t *testing.T) {
	ecs := ecssim.Options{UnknownDefault: ecssim.DefaultStopTimeout, Quirks: ecssim.Quirks{ForgetUnusedInactive: true}}
	tell(t, underBothPolicies([]story{{name: "is known though ECS had filled in an unknown default", ecs: ecs, tell: func(w *world) {
		w.commit("web", "broken")
		w.crashAfter("UpdateService")
		w.wait(rolloutTakes + 10*time.Second)
		w.commit("web", "old")
		w.start()
		w.wait(settled)
		w.equal("status", w.status("web:2"), "INACTIVE")
		w.kill()
		w.commit("web", "broken")
		w.start()
		w.wait(settled)
		w.is(reconcile.CodeFailedBefore)
		w.equal("updates", w.updates(), 1)
	}}}))
}

func TestS5AFailureThatNobodySawOutlastsAShortDenialOfHistory(t *testing.T) {
	tell(t, []story{{name: "half a minute", ecs: ecssim.Options{Quirks: ecssim.Quirks{ForgetUnusedInactive: true}}, tell: func(w *world) {
		w.commit("web", "broken")
		w.crashAfter("UpdateService")
		w.wait(settled)
		w.sim.SetHistory(ecssim.HistoryDenied)
		w.start()
		w.wait(30 * time.Second)
		w.wrote("Register web:2", "Update web:2")
		w.sim.SetHistory(ecssim.HistoryAvailable)
		w.wait(settled)
		w.is(reconcile.CodeRolledBack)
		w.equal("updates", w.updates(), 1)
	}}})
}
