package spec_test

import (
	"encoding/binary"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

func TestInputAsPeopleWriteIt(t *testing.T) {
	for name, c := range map[string]struct {
		spec, request string
		warnings      []string
	}{
		"keys in any case, and user keys in their own": {
			spec: `Container: {REPOSITORYCREDENTIALS: {CredentialsParameter: p}, DockerLabels: {Team: a, team: b}, Environment: {Path: c}}`,
			request: `containerDefinitions: [{name: web, repositoryCredentials: {credentialsParameter: p},
			  dockerLabels: {Team: a, team: b}, environment: [{name: Path, value: c}]}]`,
		},
		"null is absent": {
			spec:    "task: {cpu: null, volumes: ~}\ncontainer: {name: null, image: null, Image: i, command: null, healthCheck: }\nextraContainers:",
			request: `containerDefinitions: [{name: web, image: i}]`,
		},
		"entries with no value are dropped": {
			spec:    `container: {environment: [{name: A}, {name: B, value: null}, {name: C, value: ""}], command: [ls, ~], dockerLabels: {d: null}}`,
			request: `containerDefinitions: [{name: web, environment: [{name: C, value: ""}], command: [ls], dockerLabels: {}}]`,
			warnings: []string{
				"warning a.yaml:5:29: containers.web.environment.A: has no value, so it is dropped",
				"warning a.yaml:5:40: containers.web.environment.B: has no value, so it is dropped",
				"warning a.yaml:5:…containers.web.command: …in quotes",
				"warning a.yaml:5:…containers.web.dockerLabels.d: has no value",
			},
		},
		"maps": {
			spec:    "task: {tags: {T: t}}\ncontainer: {environment: {E: e}, secrets: {S: s}}",
			request: `{tags: [{key: T, value: t}], containerDefinitions: [{name: web, environment: [{name: E, value: e}], secrets: [{name: S, valueFrom: s}]}]}`,
		},
		"the API's lists, one entry twice": {
			spec:    "task: {tags: [{key: T, value: t}]}\ncontainer: {environment: [{name: E, value: e}, {name: E, value: e}], secrets: [{name: S, valueFrom: s}]}",
			request: `{tags: [{key: T, value: t}], containerDefinitions: [{name: web, environment: [{name: E, value: e}], secrets: [{name: S, valueFrom: s}]}]}`,
		},
		"extras as one line of JSON": {
			spec:    "vars: {v: '\"}]'}\nextraContainers: '[{\"Name\": \"x\", \"User\": \"$(vars.v)\"}]'",
			request: `containerDefinitions: [{name: web}, {name: x, user: '"}]'}]`,
		},
		"text as typed": {
			spec: `container: {command: [8080, 1.10, no, 0755, 2024-01-02, 1e3, 0x1F, True, 12:30, "null"], environment: {007: 1.10}}`,
			request: `containerDefinitions: [{name: web, environment: [{name: "007", value: "1.10"}],
			  command: ["8080", "1.10", "no", "0755", "2024-01-02", "1e3", "0x1F", "True", "12:30", "null"]}]`,
		},
		"sizes as numbers": {spec: `task: {cpu: 256, memory: "512"}`, request: `{cpu: "256", memory: "512", containerDefinitions: [{name: web}]}`},
		"sizes with units": {spec: `task: {cpu: 0.25 vCPU, memory: 2 GB}`, request: `{cpu: 0.25 vCPU, memory: 2 GB, containerDefinitions: [{name: web}]}`},
		"numbers and booleans as text": {
			spec: `container: {portMappings: [{containerPort: "80"}], cpu: 010, memory: 512.0, essential: "true", privileged: No, interactive: TRUE}`,
			request: `containerDefinitions: [{name: web, portMappings: [{containerPort: 80}], cpu: 10, memory: 512,
			  essential: true, privileged: false, interactive: true}]`,
		},
		"output-only fields": {
			spec: "task:\n  requiresAttributes: [{name: a}]\n  Compatibilities: [EC2]\n  revision: 3\n  deregisteredAt: null\n" +
				"  placementConstraints: [{type: memberOf, expression: e}]",
			request: `{placementConstraints: [{type: memberOf, expression: e}], containerDefinitions: [{name: web}]}`,
			warnings: []string{
				"warning a.yaml:6:5: task.requiresAttributes: is ignored, because ECS infers…placementConstraints",
				"warning a.yaml:7:5: task.Compatibilities: is ignored",
				"warning a.yaml:8:5: task.revision: is ignored",
			},
		},
		"anchors and merges": {
			spec:    "container: &base {user: u, cpu: 1}\nextraContainers: [{<<: *base, name: x, cpu: 2}]",
			request: `containerDefinitions: [{name: web, user: u, cpu: 1}, {name: x, user: u, cpu: 2}]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			set := load(service("web", c.spec))
			wantRequest(t, only(t, set).Definition, strings.ReplaceAll(c.request, "\t", " "))
			wantProblems(t, set.Problems, c.warnings...)
			wantProblems(t, set.Services[0].Problems, c.warnings...)
		})
	}
}

func TestEncodingsGiveTheSameService(t *testing.T) {
	text := read(t, "testdata/atlantis.yaml")
	windows := "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")
	var wide []byte
	for _, unit := range utf16.Encode([]rune(windows)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	want := only(t, load(text)).Explain()
	for name, variant := range map[string]string{"Windows": windows, "UTF-16": string(wide), "empty documents": text + "---\n---\n# end\n"} {
		if diff := cmp.Diff(want, only(t, load(variant, "", "# nothing\n")).Explain()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestPastedContainersKeepTheirOwnShapes(t *testing.T) {
	s := only(t, load(read(t, "testdata/pasted.yaml")))
	wantRequest(t, s.Definition, `
cpu: 0.5 vCPU
memory: 1 GB
networkMode: awsvpc
executionRoleArn: execution
volumes: []
tags: [{key: Team, value: payments}]
containerDefinitions:
  - name: app
    essential: true
    repositoryCredentials: {credentialsParameter: "arn:aws:secretsmanager:us-east-1:123456789012:secret:registry"}
    secrets: [{name: Db_Password, valueFrom: /prod/db}]
    portMappings: [{containerPort: 8080}, {containerPort: 9090, protocol: udp}]
  - {name: proxy, image: "example/proxy:2", environment: [], mountPoints: [], essential: false}
`)
	if want := (spec.Key{Target: "default", Cluster: "prod", Name: "api"}); s.Key != want || s.Mode != spec.Observe {
		t.Errorf("got %s in mode %s", s.Key, s.Mode)
	}
	wantProblems(t, s.CheckOffline())
}

func TestErrorsSayWhereAndWhatToDo(t *testing.T) {
	for text, want := range map[string]string{
		`container: {environmnt: {A: b}}`:                                            `5:15: containers.web.environmnt: unknown field; did you mean "environment"?`,
		`container: {name: app, imgae: null}`:                                        `5:26: containers.app.imgae: unknown field; did you mean "image"?`,
		`container: {portMappings: [{hostprot: 1, containerPort: 80}]}`:              `5:31: containers.web.portMappings.80/tcp.hostprot: unknown field; did you mean "hostPort"?`,
		`extraContainers: [{cpu: x, name: side}]`:                                    `5:27: containers.side.cpu: is not a whole number; write only digits`,
		"extraContainers: |\n  [\n  {\"name\": \"x\", \"cpus\": 1}]":                 `7:1: containers.x.cpus: unknown field; did you mean "cpu"?`,
		`extraContainers: '[{"name": hunter2}]'`:                                     `5:20: spec.extraContainers: is text that is not JSON`,
		`extraContainers: ''`:                                                        `5:20: spec.extraContainers: is text that is not JSON`,
		`extraContainers: '{"name": "x"}'`:                                           `5:20: spec.extraContainers: holds JSON that is not an array`,
		`extraContainers: '[{"name": "x", "name": "y"}]'`:                            `5:20: spec.extraContainers: …"name" is repeated`,
		`extraContainers: {name: x}`:                                                 `5:20: spec.extraContainers: must be a list`,
		`extraContainers: [{image: i}]`:                                              `5:21: spec.extraContainers: a container has no name`,
		`extraContainers: [{name: web}]`:                                             `5:28: containers.web: is the name of the base container`,
		`extraContainers: [{name: x}, {name: x}]`:                                    `5:32: containers.x: is in this list twice`,
		`extraContainers: [{name: "*"}]`:                                             `5:28: containers.*.name: "*" is not allowed as a name`,
		`task: {containerDefinitions: []}`:                                           `5:10: task.containerDefinitions: unknown field; put the first container under spec.container`,
		`task: {environment: {}}`:                                                    `5:10: task.environment: unknown field; it belongs under spec.container`,
		`container: {networkMode: host}`:                                             `5:15: containers.web.networkMode: unknown field; it belongs under spec.task`,
		`container: {cpu: 1, cpu: 2}`:                                                `5:23: the key "cpu" is repeated from line 5`,
		`container: {cpu: 1, Cpu: 2}`:                                                `5:23: containers.web.cpu: is repeated from line 5, in another letter case`,
		`container: {cpu: 4294967296}`:                                               `5:20: containers.web.cpu: is too large`,
		`container: {essential: maybe}`:                                              `5:26: containers.web.essential: is neither true nor false`,
		`container: {imageOwner: CI}`:                                                `5:27: containers.web.imageOwner: unknown value "CI"; did you mean "ci"?`,
		`container: {command: run hunter2}`:                                          `5:24: containers.web.command: must be a list; write it like [a, b]`,
		`container: {command: [[hunter2]]}`:                                          `5:25: containers.web.command: …single value`,
		`container: {environment: {FOO: }}`:                                          `5:29: containers.web.environment.FOO: has no value; give it one, write ""`,
		`container: {environment: {FOO=hunter2}}`:                                    `5:29: containers.web.environment.FOO: an entry has no value`,
		`container: {environment: {FOO: {a: hunter2}}}`:                              `5:34: containers.web.environment.FOO: …put it in quotes`,
		`container: {environment: {"": hunter2}}`:                                    `5:29: containers.web.environment: a name is empty`,
		`container: {environment: [FOO=hunter2]}`:                                    `5:29: containers.web.environment: must be a map of fields`,
		`container: {environment: [{value: hunter2}]}`:                               `5:29: containers.web.environment: an entry has no name`,
		`container: {environment: [{name: A, valueFrom: x}]}`:                        `5:39: containers.web.environment.A.valueFrom: unknown field`,
		`container: {secrets: [{name: A}]}`:                                          `5:25: containers.web.secrets.A: has no valueFrom`,
		`container: {environment: [{name: A, value: hunter2}, {name: A, value: b}]}`: `5:73: containers.web.environment.A: has another value on line 5`,
		`container: {"a\n\e[2Jb": 1}`:                                                `5:15: containers.web.a\n\x1b[2Jb: unknown field`,
		`task: {tags: {"ecsreconciler:paused": x}}`:                                  `5:41: task.tags.ecsreconciler:paused: tags that start with ecsreconciler:`,
		`mode: enforced`:                                                             `5:9: spec.mode: unknown value "enforced"; did you mean "enforce"?`,
		`target: a/b`:                                                                `5:11: spec.target: "a/b" is not allowed as a name`,
		`externalFields: [containers.web.environmnt.A]`:                              `5:20: spec.externalFields: …is not a path…did you mean "environment"?`,
		`vars: {a b: c}`:                                                             `5:10: spec.vars.a b: "a b" is not allowed as a name`,
		`vars: {a: }`:                                                                `5:10: spec.vars.a: has no value`,
		"container:\n  image: [a\n  user: b":                                         `7:9: from line 6, a list lacks`,
		"container:\n  environment:\n    A: !Ref hunter2":                            `7:10: YAML tags`,
	} {
		t.Run(text, func(t *testing.T) {
			set := load(document("Service", "web", text, "Cluster: main"))
			wantProblems(t, set.Problems, "a.yaml:"+want)
			for _, s := range set.Services {
				if !s.Invalid() || len(s.Explain()) > 0 {
					t.Error("the service can be used")
				}
			}
		})
	}
}

func TestErrorsOfTheDocument(t *testing.T) {
	web := service("web")
	edit := func(old, replacement string) string { return strings.Replace(web, old, replacement, 1) }
	for text, want := range map[string]string{
		"":                                  "1:1: there is no Service in this file or any other",
		template("t"):                       "1:1: there is no Service in this file or any other",
		"just text":                         "1:1: this document is not a spec; start it with",
		"services: {web: {image: i}}":       "1:1: this document is not a spec",
		"apiVersion: v1\nkind: Service":     "1:1: this document is not a spec",
		`{"containerDefinitions": []}`:      "1:1: this document is not a spec…import --file",
		edit("/v1", "/v2"):                  `1:13: apiVersion: unknown value…did you mean "ecsreconciler/v1"?`,
		edit("apiVersion", "#"):             "2:1: apiVersion: is required",
		edit("Service", "service"):          `2:7: kind: unknown value "service"; did you mean "Service"?`,
		edit("name: web", ""):               "1:1: metadata.name: is required",
		edit("web", "web.api"):              `3:18: metadata.name: "web.api" is not allowed as a name`,
		edit("cluster: main", "mode: null"): "1:1: spec.cluster: is required",
		edit("main", "arn:aws:ecs:us-east-1:123456789012:cluster/main"): `5:12: spec.cluster: is an ARN; write only the name, "main"`,
		edit("web", "web, labels: {a b: c}"):                            `3:32: metadata.labels.a b: "a b" is not allowed`,
		edit("web", "web, labels: {a.b: c, a-b: d}"):                    `3:45: metadata.labels.a-b: and "a.b" are both label_a_b`,
	} {
		t.Run(text, func(t *testing.T) { wantProblems(t, load(text).Problems, "a.yaml:"+want) })
	}
	wantProblems(t, spec.Load().Problems, "there is no spec; add")
}

func TestAllErrorsComeInOneReport(t *testing.T) {
	set := load(
		service("one", "templates: [t]", "task: {cpus: 1}", "container: {cpu: x, user: $(vars.u)}", "mode: x", "extraContainers: [{}]"),
		service("two", "templates: [t]"),
		template("t", "container: {imgae: i}"),
		"a: [",
		service("sound"),
		service("three", "remove: [task.cpu]", "task: {cpus: 1}"),
	)
	wantProblems(t, set.Problems,
		"a.yaml:6:10: task.cpus: unknown field",
		"a.yaml:7:20: containers.one.cpu: is not a whole number",
		`a.yaml:7:29: containers.one.user: the variable "u" is not defined`,
		"a.yaml:8:9: spec.mode: unknown value",
		"a.yaml:9:21: spec.extraContainers: a container has no name",
		"c.yaml:5:15: containers.*.imgae: unknown field",
		"d.yaml:",
		"f.yaml:5:12: spec.remove: task.cpu matches nothing",
		"f.yaml:6:10: task.cpus: unknown field",
	)
	if got := states(set); got != "one! sound three! two!" {
		t.Errorf("got %s", got)
	}
}

func TestAProblemIsOneLine(t *testing.T) {
	p := spec.Problem{Position: spec.Position{File: "a\n.yaml", Line: 1, Column: 2}, Path: "\u202e", Message: "\x1b[0m é"}
	if got, want := p.String(), `a\n.yaml:1:2: \u202e: \x1b[0m é`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
