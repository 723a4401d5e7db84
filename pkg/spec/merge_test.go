package spec_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestMerging(t *testing.T) {
	// Each case gives the base container, or the task's volumes, of a template
	// and of its user, and then the result.
	for name, c := range map[string]struct{ template, own, want string }{
		"objects merge deeply": {
			`healthCheck: {command: [CMD, a], retries: 2}`, `healthCheck: {retries: 5}`, `healthCheck: {command: [CMD, a], retries: 5}`,
		},
		"maps merge by key, in either spelling": {
			`environment: {A: a, B: b}`, `environment: [{name: C, value: c}, {name: A, value: ""}]`,
			`environment: [{name: A, value: ""}, {name: B, value: b}, {name: C, value: c}]`,
		},
		"long maps too": {
			`dockerLabels: {a: a, z: z}`, `dockerLabels: {a: b, c: c, d: d, e: e, f: f}`, `dockerLabels: {a: b, c: c, d: d, e: e, f: f, z: z}`,
		},
		"ports merge by number and protocol": {
			`portMappings: [{containerPort: 53, name: a}]`,
			`portMappings: [{containerPort: 53, protocol: udp}, {containerPort: "053", protocol: tcp}]`,
			`portMappings: [{containerPort: 53, name: a, protocol: tcp}, {containerPort: 53, protocol: udp}]`,
		},
		"a port may be published twice": {
			`cpu: 1`, `portMappings: [{containerPort: 80, hostPort: 1}, {containerPort: 80, hostPort: 2}]`,
			`cpu: 1, portMappings: [{containerPort: 80, hostPort: 1}, {containerPort: 80, hostPort: 2}]`,
		},
		"mounts merge by path": {
			`mountPoints: [{containerPath: /a, sourceVolume: v, readOnly: true}]`, `mountPoints: [{containerPath: /a, readOnly: false}]`,
			`mountPoints: [{containerPath: /a, sourceVolume: v, readOnly: false}]`,
		},
		"other lists are replaced":  {`command: [a, b]`, `command: [c]`, `command: [c]`},
		"false and 0 override":      {`essential: true, cpu: 5`, `essential: false, cpu: 0`, `essential: false, cpu: 0`},
		"null and [] never remove":  {`command: [a], user: u, environment: {A: a}`, `command: [], user: null, environment: []`, `command: [a], user: u, environment: [{name: A, value: a}]`},
		"the same driver merges":    {`logConfiguration: {logDriver: awslogs, options: {a: a}}`, `logConfiguration: {logDriver: awslogs, options: {b: b}}`, `logConfiguration: {logDriver: awslogs, options: {a: a, b: b}}`},
		"another driver replaces":   {`logConfiguration: {logDriver: awslogs, options: {a: a}}`, `logConfiguration: {logDriver: splunk}`, `logConfiguration: {logDriver: splunk}`},
		"a secret replaces a value": {`environment: {A: a, B: b}`, `secrets: {A: s}`, `environment: [{name: B, value: b}], secrets: [{name: A, valueFrom: s}]`},
		"a value replaces a secret": {`secrets: {A: s}`, `environment: {A: a}`, `environment: [{name: A, value: a}], secrets: []`},
		"one kind of volume merges": {
			`volumes: [{name: v, efsVolumeConfiguration: {fileSystemId: f}}]`, `volumes: [{name: v, efsVolumeConfiguration: {rootDirectory: /r}}]`,
			`volumes: [{name: v, efsVolumeConfiguration: {fileSystemId: f, rootDirectory: /r}}]`,
		},
		"another kind replaces": {
			`volumes: [{name: v, efsVolumeConfiguration: {fileSystemId: f}}, {name: w, host: {}}]`, `volumes: [{name: v, host: {}}, {name: w, configuredAtLaunch: true}]`,
			`volumes: [{name: v, host: {}}, {name: w, configuredAtLaunch: true}]`,
		},
		"no kind keeps the kind": {
			`volumes: [{name: v, host: {sourcePath: /s}}]`, `volumes: [{name: v, configuredAtLaunch: false}]`,
			`volumes: [{name: v, host: {sourcePath: /s}, configuredAtLaunch: false}]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			part, request := "container: {%s}", "containerDefinitions: [{name: web, %s}]"
			if strings.HasPrefix(c.want, "volumes") {
				part, request = "task: {%s}", "{containerDefinitions: [{name: web}], %s}"
			}
			set := load(service("web", "templates: [t]", fmt.Sprintf(part, c.own)), template("t", fmt.Sprintf(part, c.template)))
			wantRequest(t, only(t, set).Definition, fmt.Sprintf(request, c.want))
			wantProblems(t, set.Problems)
		})
	}
}

func TestATemplateReachedTwiceAppliesAtItsFirstPlace(t *testing.T) {
	s := only(t, load(
		service("web", "templates: [left, right, base]"),
		template("base", "container: {user: base, hostname: base, cpu: 1}"),
		template("left", "templates: [base]", "container: {user: left, hostname: left}"),
		template("right", "templates: [base]", "container: {hostname: right}"),
	))
	wantRequest(t, s.Definition, `containerDefinitions: [{name: web, user: left, hostname: right, cpu: 1}]`)
}

func TestATemplateGivesAnyPartOfASpec(t *testing.T) {
	s := only(t, load(
		document("Service", "web", "templates: [t]", "container: {name: app}", "extraContainers: [{name: y}, {name: x, cpu: 2}]",
			"externalFields: [task.cpu, task.memory]"),
		template("t", "target: prod", "cluster: edge", "mode: observe", "externalFields: [Task.CPU]",
			"container: {name: main, imageOwner: git}", "extraContainers: [{name: x, cpu: 1, imageOwner: ci}]"),
	))
	wantRequest(t, s.Definition, `containerDefinitions: [{name: app}, {name: x, cpu: 2}, {name: "y"}]`)
	got, want := fmt.Sprint(s.Key, " ", s.Mode, s.CIOwned, s.External), "prod/edge/web observe[x] [task.cpu task.memory containers.x.image]"
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

const removable = `task: {cpu: 256}
container: {environment: {OTEL_A: a, OTEL_B: b, KEEP: k}, portMappings: [{containerPort: 80}]}
extraContainers: [{name: x, imageOwner: ci, environment: {OTEL_A: a}}]`

func TestRemove(t *testing.T) {
	for own, want := range map[string]string{
		`remove: [task, containers.*.environment.OTEL_*, containers.web.portMappings.80/tcp]`: `containerDefinitions: [
		  {name: web, environment: [{name: KEEP, value: k}], portMappings: []}, {name: x, environment: []}]`,
		`remove: [task.cpu, containers.*, containers.$(service.name).environment]`: `containerDefinitions: [{name: web, portMappings: [{containerPort: 80}]}]`,
		"remove: [containers.x, containers.web.environment, containers.web.portMappings]\nextraContainers: [{name: x, cpu: 1}]": `{cpu: "256",
		  containerDefinitions: [{name: web}, {name: x, cpu: 1}]}`,
	} {
		s := only(t, load(service("web", "templates: [t]", own), template("t", removable)))
		wantRequest(t, s.Definition, strings.ReplaceAll(want, "\t", " "))
	}
	if s := only(t, load(service("web", "templates: [t]", "remove: [containers.x]"), template("t", removable))); len(s.CIOwned) != 1 {
		t.Errorf("CI owns %v", s.CIOwned)
	}
}

func TestRemoveMustMatch(t *testing.T) {
	for path, want := range map[string]string{
		"containers.web.environment.KEPP": `matches nothing…did you mean "KEEP"?`,
		"containers.web.user":             "matches nothing",
		"containers.y.user":               "matches nothing",
		"containers.w*":                   "matches nothing",
		"containers.web":                  "is the base container",
		"containers.x.name":               "cannot lose its name",
	} {
		set := load(service("web", "templates: [t]", "remove: ["+path+"]", "container: {user: own}"), template("t", removable))
		wantProblems(t, set.Problems, "a.yaml:6:12: spec.remove: …"+want)
	}
}

func TestAFaultyTemplateMakesItsUsersInvalid(t *testing.T) {
	user := service("user", "templates: [base]", "remove: [task.cpu]", "container: {user: $(vars.u)}")
	const sound = "task: {cpu: 256}\nvars: {u: u}"
	for name, c := range map[string]struct{ templates, problems []string }{
		"missing":        {[]string{template("bass")}, []string{`a.yaml:5:15: spec.templates: there is no template "base"; did you mean "bass"?`}},
		"missing deeper": {[]string{template("base", "templates: [gone]")}, []string{`c.yaml:5:15: spec.templates: there is no template "gone"`}},
		"unknown field":  {[]string{template("base", "tsak: {}")}, []string{"c.yaml:5:3: spec.tsak: unknown field"}},
		"cut short":      {[]string{template("base", "mode: observe", "task: 'a")}, []string{"c.yaml:6:9: a quote is never closed"}},
		"unreadable":     {[]string{"\x00\x00\x00"}, []string{`a.yaml:5:15: …if it is in c.yaml, fix that file`, "c.yaml:1:1: "}},
		"twice":          {[]string{template("base", sound), template("base", sound)}, []string{`d.yaml:1:1: metadata.name: …also defined at c.yaml:1:1`}},
		"cycle": {
			[]string{template("base", "templates: [other]"), template("other", "templates: [base]")},
			[]string{"d.yaml:5:15: spec.templates: templates use each other (base -> other -> base)"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			set := load(append([]string{user, service("other")}, c.templates...)...)
			wantProblems(t, set.Problems, c.problems...)
			if got := states(set); got != "other user!" {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestAnUnusedTemplateIsCheckedToo(t *testing.T) {
	set := load(service("web"), template("t", "templates: [t]", "container: {cpu: x, memory: $(vars.m)}"))
	wantProblems(t, set.Problems, "b.yaml:5:15: …(t -> t)", "b.yaml:6:20: containers.*.cpu: is not a whole number")
	only(t, set)
}

func TestWarningsOfASoundService(t *testing.T) {
	set := load(service("web", "task: {volumes: [{name: v}, {name: v}]}", "externalFields: [containers.wbe.cpu, containers.injected, containers.*.user]"))
	wantProblems(t, only(t, set).Problems,
		"warning a.yaml:5:31: task.volumes.v: is in this list twice",
		`warning a.yaml:6:20: spec.externalFields: …no container "wbe"…did you mean "web"?`)
}
