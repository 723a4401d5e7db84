package report

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

func TestAChangeThatServicesHaveInCommonIsShownOnce(t *testing.T) {
	sidecar := changed("containers.otel.image", "otel:1", "otel:2")
	service := func(name string, own ...taskdef.Change) reconcile.Status {
		return reconcile.Status{
			Key: spec.Key{Target: spec.DefaultTarget, Cluster: "c", Name: name}, State: reconcile.Drifted, Code: reconcile.CodeChangePending, Reason: "Due.",
			Compared: true, Images: []reconcile.Image{{Container: name}}, Changes: append(own, sidecar),
		}
	}
	fleet := Fleet{Services: []reconcile.Status{
		service("a", changed("containers.a.environment.PASSWORD", "hunter1", "hunter2")),
		service("b", changed("containers.b.environment.PASSWORD", "hunter1", "hunter2"), changed("task.cpu", "256", "512")),
		service("held"),
	}}
	fleet.Services[2].State, fleet.Services[2].Code, fleet.Services[2].Reason = reconcile.Waiting, reconcile.CodeHeldByHalt, "Halted."

	const want = `c/b: drifted
  Due.
  ~ task.cpu: 256 -> 512

c/held: waiting
  Halted.

1 change in each of 2 services: c/a, c/b
  ~ containers.<base>.environment.PASSWORD: (masked)

1 change in each of 3 services: c/a, c/b, c/held
  ~ containers.otel.image: otel:1 -> otel:2

3 services: 2 drifted, 1 waiting. 6 changes.
`
	if diff := cmp.Diff(want, render(t, Text, fleet, Options{})); diff != "" {
		t.Errorf("text (-want +got):\n%s", diff)
	}
	if got := render(t, Markdown, fleet, Options{}); strings.Count(got, "otel:2") != 1 || strings.Contains(got, "hunter") || !strings.Contains(got, "drifted, 3 changes") {
		t.Errorf("the Markdown is:\n%s", got)
	}
	if got := render(t, JSON, fleet, Options{}); strings.Count(got, "otel:2") != 3 {
		t.Errorf("the JSON is:\n%s", got)
	}
}
