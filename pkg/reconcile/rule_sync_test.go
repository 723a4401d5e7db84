package reconcile_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

func TestS1NoChangeNoWrite(t *testing.T) {
	tell(t, []story{
		{name: "CI's image is left alone, counted, and carried into the next change", tell: func(w *world) {
			w.start()
			w.wait(time.Second)
			w.ci("app:2")
			w.wait(settled)
			w.equal("image deploys", w.is(reconcile.InSync).ImageDeploys, 1)
			w.wrote()
			w.commit("web", "new")
			w.wait(settled)
			w.runs("app:2", "new")
			w.equal("image deploys", w.is(reconcile.InSync).ImageDeploys, 1)
		}},
		{name: "an update names only the cluster, service and revision", tell: func(w *world) {
			w.deployed()
			body := strings.Split(strings.Trim(string(w.sim.Writes()[1].Body), "{}"), ",")
			w.equal("fields of "+fmt.Sprint(body), len(body), 3)
		}},
		{name: "a plan does not write", tell: func(w *world) {
			w.commit("web", "new")
			s := w.shows(w.plan(), "web", reconcile.Drifted, "1 field")
			w.equal("changes", s.Changes, []taskdef.Change{{Path: "containers.app.environment.V", Op: taskdef.OpChange, Live: "old", Desired: "new"}})
			w.wrote()
		}},
		{name: "observe in the options overrides the spec", tell: func(w *world) {
			w.opts.Mode = spec.Observe
			w.commit("web", "new", "task: {tags: {team: a}}")
			w.start()
			w.wait(settled)
			since := w.is(reconcile.Drifted, "observe").DriftSince
			w.wait(settled)
			w.equal("drift since", w.is(reconcile.Drifted).DriftSince, since)
			w.wrote()
		}},
		{name: "a declared tag is mended in place, again within the hour, and others are carried", tell: func(w *world) {
			r, _ := w.sim.Revision("web")
			w.must(w.sim.TagRevision("finance", r.ARN, map[string]string{"cost": "42", "team": "b"}))
			w.commit("web", "old", "task: {tags: {team: a}}")
			w.start()
			w.wait(settled)
			w.wrote("Tag web:1")
			w.must(w.sim.UntagRevision("hand", r.ARN, "team"))
			w.wait(time.Hour)
			w.wrote("Tag web:1")
			w.commit("web", "new", "task: {tags: {team: a}}")
			w.wait(settled)
			next, _ := w.sim.Revision("web:2")
			w.equal("tags", []string{next.Tags["cost"], next.Tags["team"], next.Tags["ecsreconciler:commit"]}, []string{"42", "a", "abc123"})
		}},
		{name: "a plan warns of a breaker that is off, and of latest", service: &ecssim.ServiceSpec{}, tell: func(w *world) {
			w.ci("app:latest")
			w.wait(settled)
			w.equal("warnings when in sync", len(w.shows(w.plan(), "web", reconcile.InSync).Warnings), 0)
			w.commit("web", "new")
			warnings := strings.Join(w.shows(w.plan(), "web", reconcile.Drifted).Warnings, "\n")
			w.equal(warnings, strings.Contains(warnings, "breaker is off") && strings.Contains(warnings, "latest"), true)
		}},
	})
}

func TestS7UnknownDefault(t *testing.T) {
	unknown := ecssim.Options{UnknownDefault: ecssim.DefaultStopTimeout}
	probe := []string{"Register web:2", "Deregister web:2", "Tag web:1"}
	tell(t, []story{
		{name: "a probe that equals live is not deployed, and a restart and a plan know", ecs: unknown, tell: func(w *world) {
			w.start()
			w.wait(settled)
			w.is(reconcile.InSync)
			w.wrote(probe...)
			w.equal("gaps", w.daemon.Stats().Gaps, 1)
			w.equal("logged paths", w.logs.FilterMessageSnippet("containers.app.stopTimeout").Len(), 1)
			w.start()
			w.wait(settled)
			w.shows(w.plan(), "web", reconcile.InSync)
			w.wrote()
		}},
		{name: "a real change is deployed once", ecs: unknown, tell: func(w *world) {
			w.commit("web", "new")
			w.start()
			w.wait(settled)
			w.wrote("Register web:2", "Tag web:2", "Update web:2")
			w.start()
			w.wait(2 * time.Hour)
			w.is(reconcile.InSync)
			w.wrote()
		}},
		{name: "CI dropping the tags costs no second probe", ecs: unknown, tell: func(w *world) {
			w.apply(reconcile.ApplyOptions{})
			w.wrote(probe...)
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
			w.equal("changes", len(w.is(reconcile.Waiting).Changes), 1)
			w.wait(settled)
			w.runs("app:1", "old")
		}},
		{name: "live has one unknown default, and ECS has since added another", ecs: ecssim.Options{Quirks: ecssim.Quirks{FillVersionConsistency: true}}, tell: func(w *world) {
			w.sim.SetUnknownDefault(ecssim.DefaultStopTimeout)
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.InSync)
			w.wrote(probe...)
		}},
		{name: "a default in an external field", tell: func(w *world) {
			w.sim.SetUnknownDefault(ecssim.DefaultStopTimeout)
			w.commit("web", "new", "externalFields: [containers.app.stopTimeout]")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.InSync)
			w.wrote("Register web:2", "Tag web:2", "Update web:2")
		}},
	})
}

func TestS13ValuesStayOutOfLogsAndReasons(t *testing.T) {
	tell(t, []story{{name: "a rollout that fails", tell: func(w *world) {
		var said []string
		w.opts.OnEvent = func(e reconcile.Event) { said = append(said, e.Text) }
		w.commit("web", "broken-hunter2")
		w.start()
		w.wait(settled)
		for _, entry := range w.logs.All() {
			said = append(said, fmt.Sprint(entry.Message, entry.ContextMap()))
		}
		all := strings.Join(said, "\n")
		w.equal("the path is in\n"+all, strings.Contains(all, "change containers.app.environment.V"), true)
		w.equal("the value is in\n"+all, strings.Contains(all, "hunter2"), false)
	}}})
}
