package spec_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// shopFile has the Service shop, and then a document whose kind, name and last lines are given.
func shopFile(kind, name, rest string) spec.File {
	return spec.File{Name: "shop.yaml", Data: []byte(`apiVersion: ecsreconciler/v1
kind: Service
metadata: {name: shop}
spec: {cluster: prod, container: {name: app, memory: 256}}
---
apiVersion: ecsreconciler/v1
kind: ` + kind + `
metadata: {name: ` + name + `}
spec:
  cluster: prod
  ` + rest + "\n")}
}

func TestATaskMayHaveAServicesName(t *testing.T) {
	file := shopFile("Task", "shop", `task: {family: $(service.name)-jobs}
  container: {name: job, memory: 256, imageFrom: {service: $(service.name), container: app}}
  schedules: [{rule: a}, {rule: a, eventBus: jobs}, {schedule: b, group: cron}]`)
	var loader spec.Loader
	set := loader.Load([]spec.File{file})
	if len(set.Problems) > 0 || len(set.Services) != 1 || len(set.Tasks) != 1 {
		t.Fatalf("%d services, %d tasks, problems: %v", len(set.Services), len(set.Tasks), set.Problems)
	}
	task := set.Tasks[0]
	want := &spec.Task{
		Family: "shop-jobs", Container: "job",
		ImagesFrom: []spec.ImageFrom{{Container: "job", Service: set.Services[0].Key, ServiceContainer: "app", Position: spec.Position{File: "shop.yaml", Line: 12, Column: 39}}},
		Schedules:  []spec.Schedule{{Kind: "rule", Group: "default", Name: "a"}, {Kind: "rule", Group: "jobs", Name: "a"}, {Kind: "schedule", Group: "cron", Name: "b"}},
	}
	if diff := cmp.Diff(want, task.Task); diff != "" || task.Key.String() != "default/prod/task:shop" || len(task.CheckOffline()) > 0 {
		t.Errorf("%s, with the problems %v (-want +got):\n%s", task.Key, task.CheckOffline(), diff)
	}

	if again := loader.Load([]spec.File{file, {Name: "empty.yaml"}}); again.Tasks[0] != task {
		t.Error("an unchanged Task is another pointer")
	}
	if broken := loader.Load([]spec.File{{Name: file.Name, Data: []byte("{")}}); len(broken.Tasks) != 1 || !broken.Tasks[0].Invalid() {
		t.Error("a broken file must leave its Task invalid, and not remove it")
	}
}

func TestWhatIsWrongWithATask(t *testing.T) {
	for _, c := range []struct{ kind, name, rest, want string }{
		{"Task", "job", "container: {imageFrom: {service: shpo}}", `no Service in the cluster "prod" is named "shpo", so only ECS can say whether it exists; did you mean "shop"? [unmanaged-service]`},
		{"Task", "job", "container: {imageFrom: {service: shop}}", `the service "shop" has no container "job"; set imageFrom.container`},
		{"Task", "job", "container: {imageFrom: {container: app}}", "containers.job.imageFrom.service: is required"},
		{"Task", "job", "container: {imageFrom: {service: prod/shop}}", "is not allowed as a name"},
		{"Task", "shop", "mode: enforce", `the family "shop" is also that of default/prod/shop, at shop.yaml:1:1`},
		{"Task", "job", "task: {family: a}\n---\n{apiVersion: ecsreconciler/v1, kind: Task, metadata: {name: a}, spec: {cluster: staging}}", `the family "a" is also that of default/staging/task:a`},
		{"Task", "job", "task: {family: $(vars.f)}\n  vars: {f: {ssm: /f}}", "task.family: comes from SSM"},
		{"Task", "job", "schedules: [{rule: a, group: b}]", "write {rule: NAME} with an optional eventBus"},
		{"Task", "job", "schedules: [{schedule: 'arn:aws:scheduler:::schedule/default/a'}]", `is an ARN; write only the name, "a"`},
		{"Service", "web", "schedules: [{rule: a}]", "spec.schedules: is only for kind: Task"},
		{"Service", "web", "container: {imageFrom: {service: shop}}", "containers.web.imageFrom: is only for kind: Task"},
	} {
		if problems := spec.Load(shopFile(c.kind, c.name, c.rest)).Problems; len(problems) == 0 || !strings.Contains(problems[0].String(), c.want) {
			t.Errorf("%s: got %v, want %q", c.rest, problems, c.want)
		}
	}
}
