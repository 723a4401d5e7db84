package reconcile_test

import (
	"strings"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

const crashed = `container "app" exited with code 1`

// warns checks that a status has one warning, which says some things.
func (w *world) warns(s reconcile.Status, words ...string) {
	w.Helper()
	w.equal("number of warnings in "+strings.Join(s.Warnings, "; "), len(s.Warnings), 1)
	for _, word := range words {
		if !strings.Contains(s.Warnings[0], word) {
			w.Fatalf("the warning %q lacks %q", s.Warnings[0], word)
		}
	}
}

func TestWhyItFailed(t *testing.T) {
	unplaceable := ecssim.Options{TaskFailure: ecssim.TaskFailure{Unplaceable: "no container instance met all of its requirements"}}
	tell(t, []story{
		{name: "the cause shows from the first failed task, and outlasts the stopped tasks", tell: func(w *world) {
			w.commit("web", "broken")
			w.start()
			w.wait(rolloutTakes * 3 / 4)
			w.is(reconcile.CodeRolloutInProgress, crashed)
			w.wait(3 * time.Hour)
			actions := w.is(reconcile.CodeRolledBack, "circuit breaker", crashed).Actions
			w.equal("the failure's event has the cause", strings.Contains(actions[2].Text, crashed), true)
			w.equal("reads of stopped tasks", w.sim.Counts()["ListTasks"], 2)
		}},
		{name: "apply and a later plan give it", tell: func(w *world) {
			w.commit("web", "broken")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeRolledBack, crashed)
			w.shows(w.plan(), "web", reconcile.CodeRolledBack, crashed)
		}},
		{name: "a second failure has its own cause", tell: func(w *world) {
			w.rolledBack()
			w.sim.SetTaskFailure(ecssim.TaskFailure{ExitCode: 137, ContainerReason: "OutOfMemoryError: Container killed due to memory usage"})
			w.commit("web", "broken-too")
			w.wait(settled)
			w.is(reconcile.CodeRolledBack, "code 137: OutOfMemoryError")
		}},
		{name: "a stall quotes the placement failure", ecs: unplaceable, service: unguarded, tell: func(w *world) {
			w.commit("web", "broken")
			w.start()
			w.wait(settled)
			w.is(reconcile.CodeRolloutInProgress, "unable to place a task because no container instance")
			w.wait(timeout)
			w.is(reconcile.CodeRolloutStalled, "met all of its requirements)")
		}},
		{name: "a quoted value is hidden", ecs: ecssim.Options{TaskFailure: ecssim.TaskFailure{ContainerReason: "cannot parse broken-hunter2"}}, tell: func(w *world) {
			w.commit("web", "broken-hunter2")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeRolledBack, "cannot parse <containers.app.environment.V>")
		}},
		{name: "a policy without the permission costs one warning", tell: func(w *world) {
			w.always("ListTasks", ecssim.Fault{Kind: ecssim.Deny})
			w.rolledBack()
			w.commit("web", "broken-too")
			w.wait(time.Hour)
			w.is(reconcile.CodeRolledBack, "web:3")
			w.equal("warnings", w.logs.FilterMessageSnippet("stopped tasks").Len(), 1)
			w.equal("reads of stopped tasks", w.sim.Counts()["ListTasks"], 4)
		}},
		{name: "a read that fails is made again", tell: func(w *world) {
			w.rolledBack()
			w.before("DescribeTasks", func() ecssim.Fault { return ecssim.Fault{Kind: ecssim.Hang} })
			w.start()
			w.wait(settled)
			w.is(reconcile.CodeRolledBack, crashed)
		}},
		{name: "a healthy rollout reads no task", tell: func(w *world) {
			w.deployed()
			w.equal("reads of stopped tasks", w.sim.Counts()["ListTasks"], 0)
		}},
	})
}

func TestInSyncTellsOfCIsDeployment(t *testing.T) {
	planned := func(w *world) reconcile.Status { return w.shows(w.plan(), "web", reconcile.CodeMatchesSpec) }
	tell(t, []story{
		{name: "from its start until an hour after its rollback", tell: func(w *world) {
			w.start()
			w.ci("app:broken")
			w.warns(planned(w), "web:2 is rolling out", "0 of 2 tasks")
			w.wait(40 * time.Second)
			w.warns(planned(w), "web:2 is rolling out", crashed)
			w.wait(25 * time.Second)
			w.warns(planned(w), "web:2 failed", crashed)
			w.wait(20 * time.Second)
			w.warns(planned(w), "web:2 failed", "is being rolled back to web:1", crashed)
			w.wait(settled)
			for _, s := range []reconcile.Status{planned(w), w.is(reconcile.CodeMatchesSpec), w.apply(reconcile.ApplyOptions{})[0]} {
				w.warns(s, "web:2 failed", "was rolled back to web:1", "tasks failed to start", crashed)
			}
			w.wait(time.Hour)
			w.equal("warnings", len(planned(w).Warnings)+len(w.is(reconcile.CodeMatchesSpec).Warnings), 0)
			w.wrote()
		}},
		{name: "without the permission to read tasks", tell: func(w *world) {
			w.always("ListTasks", ecssim.Fault{Kind: ecssim.Deny})
			w.ci("app:broken")
			w.wait(settled)
			w.warns(planned(w), "a deployment failed", "was rolled back to web:1")
		}},
		{name: "until a good one has completed", tell: func(w *world) {
			w.ci("app:broken")
			w.wait(settled)
			w.ci("app:2")
			w.warns(planned(w), "web:3 is rolling out")
			w.wait(settled)
			w.equal("warnings", len(planned(w).Warnings), 0)
		}},
		{name: "that has stalled", service: unguarded, tell: func(w *world) {
			w.ci("app:broken")
			w.wait(timeout + time.Minute)
			w.warns(planned(w), "web:2 has stalled", crashed)
		}},
	})
}
