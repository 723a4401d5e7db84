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
	withTags := func(n int, dropped string) story {
		return story{name: fmt.Sprint(n, " tags on the live revision"), tell: func(w *world) {
			r, _ := w.sim.Revision("web")
			for i := range n {
				w.must(w.sim.TagRevision("finance", r.ARN, map[string]string{fmt.Sprintf("t%02d", i): "x"}))
			}
			w.commit("web", "new")
			warnings := strings.Join(w.plan()[0].Warnings, "")
			w.equal("the warning "+warnings, []bool{warnings != "", strings.Contains(warnings, dropped)}, []bool{dropped != "", true})
			w.apply(reconcile.ApplyOptions{NoWait: true})
			w.shows(w.plan(), "web", reconcile.CodeRolloutInProgress) // so its tags show it as ours
			next, _ := w.sim.Revision("web:2")
			w.equal("the last that fits", next.Tags[fmt.Sprint("t", min(n, 44)-1)], "x")
		}}
	}
	tell(t, []story{
		{name: "CI's image is left alone, counted, and carried into the next change", tell: func(w *world) {
			w.start()
			w.wait(time.Second)
			w.ci("app:2")
			w.wait(settled)
			w.equal("image deploys", w.is(reconcile.CodeMatchesSpec).ImageDeploys, 1)
			w.wrote()
			w.commit("web", "new")
			w.wait(settled)
			w.runs("app:2", "new")
			w.equal("image deploys", w.is(reconcile.CodeMatchesSpec).ImageDeploys, 1)
		}},
		{name: "an update names only the cluster, service and revision", tell: func(w *world) {
			w.deployed()
			body := strings.Split(strings.Trim(string(w.sim.Writes()[1].Body), "{}"), ",")
			w.equal("fields of "+fmt.Sprint(body), len(body), 3)
		}},
		{name: "a plan does not write", tell: func(w *world) {
			w.commit("web", "new")
			s := w.shows(w.plan(), "web", reconcile.CodeChangePending, "1 field")
			w.equal("changes", s.Changes, []taskdef.Change{{Path: "containers.app.environment.V", Op: taskdef.OpChange, Live: "old", Desired: "new"}})
			w.wrote()
		}},
		{name: "observe in the options overrides the spec", tell: func(w *world) {
			w.opts.Mode = spec.Observe
			w.commit("web", "new", "task: {tags: {team: a}}")
			w.start()
			w.wait(settled)
			since := w.is(reconcile.CodeObserveMode).DriftSince
			w.wait(settled)
			w.equal("drift since", w.is(reconcile.CodeObserveMode).DriftSince, since)
			w.wrote()
		}},
		{name: "a declared tag is corrected in place, again within the hour, and others are carried", tell: func(w *world) {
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
		{name: "waking reads tags again", tell: func(w *world) {
			w.commit("web", "old", "task: {tags: {team: a}}")
			w.start()
			w.wait(settled)
			r, _ := w.sim.Revision("web")
			w.must(w.sim.UntagRevision("hand", r.ARN, "team"))
			w.daemon.Wake()
			w.wait(time.Second)
			w.wrote("Tag web:1", "Tag web:1")
		}},
		{name: "two services that declare other tags for one revision do not take turns", tell: func(w *world) {
			w.create("twin", ecssim.ServiceSpec{TaskDefinition: "web:1"})
			w.commit("web", "old", "task: {tags: {team: a}}")
			w.commit("twin", "old", "task: {family: web, tags: {team: b}}")
			statuses := w.apply(reconcile.ApplyOptions{})
			w.shows(statuses, "web", reconcile.CodeTagConflict, "prod/twin", `"team"`)
			w.shows(statuses, "twin", reconcile.CodeTagConflict, "prod/web")
			w.wrote()
		}},
		{name: "an INACTIVE revision's tags are left", ecs: ecssim.Options{Quirks: ecssim.Quirks{FreezeInactiveTags: true}}, tell: func(w *world) {
			w.must(w.sim.Deregister("terraform", "web:1"))
			w.commit("web", "old", "task: {tags: {team: a}}")
			s := w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
			w.equal(fmt.Sprint(s.Warnings), len(s.Warnings) == 1 && strings.Contains(s.Warnings[0], "INACTIVE"), true)
			w.wrote()
		}},
		withTags(44, ""), withTags(47, "t44, t45, t46"),
		{name: "a new declared tag is refused on a full revision, and comes with the next", tell: func(w *world) {
			withTags(42, "").tell(w)
			w.commit("web", "new", "task: {tags: {team: a}}")
			w.start()
			w.wait(settled)
			w.is(reconcile.CodeRequestRefused)
			w.commit("web", "newer", "task: {tags: {team: a}}")
			w.wait(settled)
			w.is(reconcile.CodeMatchesSpec)
		}},
		{name: "a plan warns of a breaker that is off, and of latest", service: &ecssim.ServiceSpec{}, tell: func(w *world) {
			w.ci("app:latest")
			w.wait(settled)
			w.equal("warnings when in sync", len(w.shows(w.plan(), "web", reconcile.CodeMatchesSpec).Warnings), 0)
			w.commit("web", "new")
			warnings := strings.Join(w.shows(w.plan(), "web", reconcile.CodeChangePending).Warnings, "\n")
			w.equal(warnings, strings.Contains(warnings, "breaker is off") && strings.Contains(warnings, "latest"), true)
		}},
	})
}
