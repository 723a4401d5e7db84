package reconcile_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

func TestS9RevertedFailuresDoNotComeBack(t *testing.T) {
	// Each of four services once had a bad commit of its own, which was reverted.
	past := func(w *world, tries ...string) []string {
		w.opts.Rollouts = reconcile.Rollouts{MaxConcurrent: 1, HaltAfterFailures: 1}
		names := w.fleet(4)
		w.start()
		for _, name := range names {
			for _, value := range append(tries, "old") {
				w.commit(name, value)
				w.wait(settled)
			}
		}
		w.start()
		w.wait(time.Hour)
		w.equal("in sync", len(inState(w.daemon.Statuses(), reconcile.InSync)), 5)
		return names
	}
	spreads := func(tries ...string) func(*world) {
		return func(w *world) {
			names := past(w, tries...)
			before := len(w.rollouts(names))
			w.commitAll(names, "broken-everywhere")
			w.wait(time.Hour)
			w.equal("services that the bad commit reached", len(w.rollouts(names))-before, 1)
		}
	}
	tell(t, []story{
		{name: "one failure each, with service tags", tell: spreads("broken")},
		{name: "two failures each, with service tags", tell: spreads("broken", "broken2")},
		{name: "one failure each, with the released policy", ecs: ecssim.Options{DenyServiceTags: true}, tell: spreads("broken")},
	})
}

func TestS9AHaltHoldsWithABrokenFile(t *testing.T) {
	typo := func(from, to string) func(*world) {
		return func(w *world) {
			w.opts.Rollouts = reconcile.Rollouts{MaxConcurrent: 1, HaltAfterFailures: 1}
			others := w.fleet(3)
			w.rolledBack()
			w.commitAll(others, "broken")
			w.write("web", strings.Replace(w.files["web"], from, to, 1))
			w.wait(settled)
			w.equal("rollouts before the restart", len(w.rollouts(others)), 0)
			w.kill()
			w.loader = spec.Loader{} // a new process has a new loader
			w.start()
			w.wait(settled)
			w.equal("rollouts after it", len(w.rollouts(others)), 0)
		}
	}
	tell(t, []story{
		{name: "a syntax error below the cluster", tell: typo("{V: broken}}", "{V: fixed}")},
	})
	inTemplate := func(from, to string) func(*world) {
		return func(w *world) {
			const template = "apiVersion: ecsreconciler/v1\nkind: Template\nmetadata: {name: prod}\nspec:\n  container: {memory: 256}\n  cluster: prod\n"
			w.opts.Rollouts = reconcile.Rollouts{MaxConcurrent: 1, HaltAfterFailures: 1}
			others := w.fleet(3)
			w.rolledBack()
			w.kill()
			w.daemon = nil
			w.commitAll(others, "broken")
			w.write("template", template)
			w.write("web", strings.Replace(w.files["web"], "cluster: prod", "templates: [prod]", 1))
			w.shows(w.apply(reconcile.ApplyOptions{}), others[0], reconcile.CodeHeldByHalt)
			w.write("template", strings.Replace(template, from, to, 1))
			w.loader = spec.Loader{}
			w.apply(reconcile.ApplyOptions{})
			w.equal("rollouts", len(w.rollouts(others)), 0)
		}
	}
	tell(t, []story{
		{name: "a typo in the template that names its cluster", tell: inTemplate("memory", "memroy")},
	})
}

func TestS9AFailedCloneDoesNotLiftAHalt(t *testing.T) {
	lifts := func(w *world) {
		w.opts.Rollouts = reconcile.Rollouts{MaxConcurrent: 1, HaltAfterFailures: 1}
		others := w.fleet(3)
		w.commit("web", "broken")
		w.start()
		w.wait(settled)
		w.is(reconcile.CodeRolloutFailed)
		w.commitAll(others, "broken")
		w.wait(settled)
		w.ci("app:2") // it has V=broken, and fails too
		w.wait(settled)
		w.equal("rollouts before the restart", len(w.rollouts(others)), 0)
		w.start()
		w.wait(settled)
		s := w.daemon.Statuses()
		w.equal(fmt.Sprint("web is ", s[len(s)-1].Code, "; rollouts after it"), len(w.rollouts(others)), 0)
	}
	tell(t, []story{
		{name: "no rollback", service: noRollback, tell: lifts},
		{name: "and ECS hides an INACTIVE revision's tags", service: noRollback, ecs: ecssim.Options{Quirks: ecssim.Quirks{HideInactiveTags: true}}, tell: lifts},
		{name: "and no history", service: noRollback, ecs: ecssim.Options{History: ecssim.HistoryDenied}, tell: lifts},
	})
}

func TestS9RecordsAreNotWrittenForEver(t *testing.T) {
	tell(t, []story{
		{name: "a denied tag is not sent for ever on a service in sync", ecs: ecssim.Options{DenyServiceTags: true}, tell: func(w *world) {
			w.commit("web", "broken")
			w.start()
			w.wait(settled)
			w.commit("web", "old")
			w.wait(2 * time.Hour)
			w.sim.ResetCalls()
			w.wait(12 * time.Hour)
			w.is(reconcile.CodeMatchesSpec)
			w.equal("denied calls", w.sim.Counts()["TagResource"], 0)
		}},
		{name: "nine services that failed on one revision do not take turns to tag it", tell: func(w *world) {
			w.opts.Rollouts = reconcile.Rollouts{MaxConcurrent: 10, HaltAfterFailures: 10}
			for i := range 9 {
				s := guarded
				s.TaskDefinition = "web:1"
				w.create(fmt.Sprint("twin", i), s)
				w.commit(fmt.Sprint("twin", i), "broken", "task: {family: web}")
			}
			w.start()
			w.wait(3 * time.Hour)
			w.sim.ResetCalls()
			w.wait(3 * time.Hour)
			w.equal("calls", w.sim.Counts()["TagResource"], 0)
		}},
	})
}
