package reconcile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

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
	}}, {name: "an error that quotes one", tell: func(w *world) {
		w.always("RegisterTaskDefinition", ecssim.Fault{Kind: ecssim.Refuse, Message: "Invalid value hunter2hunter2"})
		w.commit("web", "hunter2hunter2")
		s := w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeRequestRefused, "containers.app.environment.V")
		all := fmt.Sprint(s.Reason, s.Actions, w.logs.All())
		w.equal("the value is in\n"+all, strings.Contains(all, "hunter2"), false)
	}}})
}
