package spec_test

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/checks"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

func TestCheckOffline(t *testing.T) {
	const sized = "task: {memory: 512}\n"
	for text, want := range map[string][]string{
		"container: {dependsOn: [{containerName: x, condition: START}]}": {`b.yaml:6:27: containers.web.dependsOn.x: there is no container "x"`},
		"container: {mountPoints: [{containerPath: /a.b, sourceVolume: v}, {containerPath: /a, sourceVolume: v}]}": {
			"b.yaml:6:29: containers.web.mountPoints./a.b: task.volumes has no volume", "b.yaml:6:69: containers.web.mountPoints./a: ",
		},
		"container: {logConfiguration: {logDriver: awslog}}":                                     {`b.yaml:6:45: containers.web.logConfiguration.logDriver: …did you mean "awslogs"?`},
		"container: {healthCheck: {retries: 3}}":                                                 {"b.yaml:6:15: containers.web.healthCheck.command: is required"},
		"container: {healthCheck: {command: [hunter2]}}":                                         {"warning b.yaml:6:29: containers.web.healthCheck.command: "},
		"container: {secrets: {A: a}}":                                                           {"b.yaml:6:15: containers.web.secrets: secrets need an execution role"},
		"container: {imageOwner: git}":                                                           {"b.yaml:6:3: containers.web.image: is required where git owns the image"},
		"extraContainers: [{name: x}]":                                                           {"b.yaml:6:21: containers.x.image: is required where git owns the image"},
		"extraContainers: [{name: x, image: ''}]":                                                {"b.yaml:6:38: containers.x.image: is required where git owns the image"},
		"extraContainers: [{name: x, imageOwner: ci}]":                                           nil,
		"container: {image: 'r:1'}\nextraContainers: [{name: x, image: 'r:2'}]":                  {"warning b.yaml:7:38: containers.x.image: …set imageOwner: ci"},
		"container: {image: 'r:1'}\nextraContainers: [{name: x, image: 'r:2', imageOwner: ci}]":  nil,
		"container: {image: 'Example/App:${tag}'}":                                               {"warning b.yaml:6:22: containers.web.image: is not the name of an image"},
		"container: {image: 'r:1', imageOwner: git}\nextraContainers: [{name: x, image: 'r:2'}]": nil,

		"externalFields: [containers.*.image]\nextraContainers: [{name: x}]":                                               nil,
		"externalFields: [task.executionRoleArn]\ncontainer: {secrets: {A: a}}":                                            nil,
		"externalFields: [containers.x]\ncontainer: {dependsOn: [{containerName: x, condition: START}]}":                   nil,
		"externalFields: [task.volumes]\ncontainer: {mountPoints: [{containerPath: /a, sourceVolume: v}]}":                 nil,
		"externalFields: [containers.web.healthCheck.command]\ncontainer: {healthCheck: {retries: 3}}":                     nil,
		"externalFields: [task.taskRoleArn, containers.web.environment.A]\ncontainer: {secrets: {A: a}}":                   {"b.yaml:7:15: containers.web.secrets: "},
		"externalFields: [containers.x.user]\nextraContainers: [{name: x, image: i, volumesFrom: [{sourceContainer: y}]}]": {"b.yaml:7:…there is no container"},
	} {
		t.Run(text, func(t *testing.T) {
			set := load(service("web", "templates: [t]"), template("t", sized+text))
			wantProblems(t, set.Problems)
			wantProblems(t, only(t, set).CheckOffline(), want...)
		})
	}
	wantProblems(t, load(service("web", "mode: x")).Services[0].CheckOffline())
}

func TestFargateMayHaveAnExternalExecutionRole(t *testing.T) {
	const fargate = `task: {cpu: 256, memory: 512, networkMode: awsvpc, requiresCompatibilities: [FARGATE]}
container: {logConfiguration: {logDriver: awslogs, options: {awslogs-group: g, awslogs-region: us-east-1}}}
extraContainers: [{name: x, image: '123456789012.dkr.ecr.us-east-1.amazonaws.com/x:1'}]`
	const role = "warning …[execution-role]"
	wantProblems(t, only(t, load(service("web", fargate))).CheckOffline(), role, role)
	wantProblems(t, only(t, load(service("web", fargate, "externalFields: [task.executionRoleArn]"))).CheckOffline())
}

func TestCheck(t *testing.T) {
	const sized, dangling = "task: {memory: 512}", "volumesFrom: [{sourceContainer: gone}]"
	for name, c := range map[string]struct {
		spec, live string
		want       []string
	}{
		"CI's image":             {"container: {}", "container: {image: r}", nil},
		"a new fault":            {"container: {" + dangling + "}", "container: {image: r}", []string{"a.yaml:6:29: containers.web.volumesFrom.gone: there is no"}},
		"a fault that live has":  {"container: {" + dangling + "}", "container: {image: r, " + dangling + "}", []string{"warning a.yaml:6:29: …the live revision does the same"}},
		"renamed":                {"container: {name: app}", "container: {image: r}", []string{"a.yaml:6:3: containers.app.image: the service runs no container of this name"}},
		"renamed, with a seed":   {"container: {name: app, image: seed}", "container: {image: r}", nil},
		"CI's repository":        {"extraContainers: [{name: x, image: 'r:1'}]", "container: {image: 'r:2'}", []string{"warning a.yaml:6:38: containers.x.image: git owns"}},
		"an external field lost": {"container: {secrets: {A: a}}\nexternalFields: [task.executionRoleArn]", "container: {image: r}", []string{"a.yaml:6:15: containers.web.secrets: "}},
	} {
		t.Run(name, func(t *testing.T) {
			s, live := only(t, load(service("web", sized, c.spec))), only(t, load(service("web", sized, c.live))).Definition
			wantProblems(t, s.Check(s.Definition.Adopt(live, s.External, taskdef.Scope{}), live), c.want...)
		})
	}
}

func TestExplain(t *testing.T) {
	s := only(t, load(
		service("web", "templates: [t]", "vars: {v: x}", "container: {environment: {B: own}}"),
		template("t", "task: {cpu: 256}", "container: {environment: {A: $(vars.v), B: b}, command: [a, b]}"),
	))
	var got []string
	for _, o := range s.Explain() {
		got = append(got, fmt.Sprintf("%s = %s at %s in %q", o.Path, o.Value, o.Position, o.Template))
	}
	want := []string{
		`task.cpu = 256 at b.yaml:5:15 in "t"`,
		`containers.web.name = web at a.yaml:3:18 in ""`,
		`containers.web.environment.A = x at b.yaml:6:32 in "t"`,
		`containers.web.environment.B = own at a.yaml:7:32 in ""`,
		`containers.web.command = ["a","b"] at b.yaml:6:50 in "t"`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestIgnoreChecks(t *testing.T) {
	const faults = "task: {memory: 512}\ncontainer: {secrets: {A: 'arn:aws:secretmanager:us-east-1:123456789012:secret:a'}}"
	const role, arn = "…secrets need an execution role; set task.executionRoleArn [execution-role]", "warning …[arn-format]"
	check := func(own, inherited string) []spec.Problem {
		s := only(t, load(service("web", "templates: [t]", "ignoreChecks: "+own), template("t", faults, "ignoreChecks: "+inherited)))
		return append(s.CheckOffline(), s.Problems...)
	}
	wantProblems(t, check("[]", "[]"), role, arn)
	wantProblems(t, check("[execution-role]", "[]"), arn)
	wantProblems(t, check("[execution-role]", "[arn-format]"))
	wantProblems(t, check("[execution-role, arn-fromat]", "[]"), arn, `warning a.yaml:6:34: spec.ignoreChecks: there is no check "arn-fromat"; did you mean "arn-format"?`)
}

func TestTheManualHasEveryCheck(t *testing.T) {
	var documented []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\|").FindAllStringSubmatch(read(t, "../../docs/checks.md"), -1) {
		documented = append(documented, row[1])
	}
	if diff := cmp.Diff(checks.All, documented); diff != "" {
		t.Errorf("docs/checks.md (-defined +documented):\n%s", diff)
	}
}
