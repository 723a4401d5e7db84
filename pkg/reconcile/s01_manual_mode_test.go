package reconcile_test

import (
	"testing"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

func TestManualMode(t *testing.T) {
	waitsToBeNamed := func(value, more string, writes ...string) func(*world) {
		return func(w *world) {
			w.commit("web", value, "mode: manual", more)
			w.shows(w.apply(reconcile.ApplyOptions{Retry: true}), "web", reconcile.CodeManualMode)
			w.start()
			w.wait(settled)
			w.equal("mode", w.is(reconcile.CodeManualMode, "apply prod/web").Mode, spec.Manual)
			w.wrote()

			w.opts.Named = true
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
			w.wait(settled)
			w.wrote(writes...)
		}
	}
	tell(t, []story{
		{name: "a change", tell: waitsToBeNamed("new", "", "Register web:2", "Update web:2")},
		{name: "a declared tag", tell: waitsToBeNamed("old", "task: {tags: {team: a}}", "Tag web:1")},
	})
}
