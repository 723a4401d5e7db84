package spec_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

func from(parameters map[string]string) func(spec.Variable) (string, error) {
	return func(v spec.Variable) (string, error) {
		if value, ok := parameters[v.Parameter]; ok {
			return value, nil
		}
		return "", errors.New("there is no " + v.Parameter)
	}
}

func TestLookups(t *testing.T) {
	s := only(t, load(
		service("web", "templates: [t]", "vars: {stage: prod}", "container: {cpu: $(vars.cpu), environment: {URL: $(vars.url)}}"),
		template("t", "vars:", "  host: {ssm: '/$(vars.stage)/$(service.name)/host'}", "  cpu: {SSM: 'cpu:3'}", "  unused: {ssm: /unused}",
			"  url: https://$(vars.host)/"),
	))
	if diff := cmp.Diff([]spec.Variable{
		{Name: "cpu", Position: spec.Position{File: "b.yaml", Line: 7, Column: 5}, Template: "t", Parameter: "cpu:3"},
		{Name: "host", Position: spec.Position{File: "b.yaml", Line: 6, Column: 5}, Template: "t", Parameter: "/prod/web/host"},
	}, s.Lookups); diff != "" {
		t.Errorf("lookups (-want +got):\n%s", diff)
	}
	if s.Definition != (taskdef.Definition{}) {
		t.Error("there is a definition to register before there are values")
	}

	resolved := s.Resolve(from(map[string]string{"/prod/web/host": "$(vars.stage).example", "cpu:3": "128"}))
	wantProblems(t, resolved.Problems)
	wantRequest(t, resolved.Definition, `containerDefinitions: [{name: web, cpu: 128, environment: [{name: URL, value: "https://$(vars.stage).example/"}]}]`)
	if resolved.Key != s.Key || resolved.Lookups != nil || resolved.Resolve(nil) != resolved {
		t.Errorf("resolved, it is %+v", resolved)
	}

	for want, parameters := range map[string]map[string]string{
		"b.yaml:6:5: spec.vars.host: there is no /prod/web/host":            {"cpu:3": "1"},
		"b.yaml:6:5: spec.vars.host: the value for /prod/web/host is empty": {"cpu:3": "1", "/prod/web/host": " "},
		"a.yaml:7:20: containers.web.cpu: is not a whole number":            {"cpu:3": secret, "/prod/web/host": "h"},
	} {
		broken := s.Resolve(from(parameters))
		if wantProblems(t, broken.Problems, want); broken.Definition != (taskdef.Definition{}) || broken.Key != s.Key {
			t.Errorf("%s: got %+v", want, broken)
		}
	}
}

func TestLookupErrors(t *testing.T) {
	const user, offline = "\ncontainer: {user: $(vars.a)}", "must be known without AWS"
	for text, want := range map[string]string{
		"vars: {a: {smm: /a}}" + user:                                "a.yaml:5:13: spec.vars.a: is a map, and no lookup; write {ssm: /NAME}",
		"vars: {a: {ssm: }}" + user:                                  "a.yaml:5:13: spec.vars.a: is a map, and no lookup",
		"vars: {a: {ssm: null}}" + user:                              "a.yaml:5:13: spec.vars.a: is a map, and no lookup",
		"vars: {a: {ssm: /a, default: hunter2}}" + user:              "a.yaml:5:13: spec.vars.a: is a map, and no lookup",
		"vars: {a: {ssm: /a b}}" + user:                              `a.yaml:5:10: spec.vars.a: "/a b" is not the name or ARN`,
		"vars: {a: {ssm: /$(vars.b)}, b: {ssm: /b}}" + user:          "a.yaml:5:10: spec.vars.a: the parameter's name comes from another",
		"vars: {a: {ssm: /a}}\ntarget: $(vars.a)":                    "a.yaml:6:11: spec.target: …" + offline,
		"vars: {a: {ssm: /a}}\ncontainer: {imageOwner: $(vars.a)}":   "a.yaml:6:27: containers.web.imageOwner: …" + offline,
		"vars: {a: {ssm: /a}}\ncreate: $(vars.a)":                    "a.yaml:6:11: spec.create: …" + offline,
		"vars: {a: {ssm: /a}}\nmode: $(vars.a)":                      "a.yaml:6:9: spec.mode: …" + offline,
		"vars: {a: {ssm: /a}, b: $(vars.a)}\nlabels: {l: $(vars.b)}": "a.yaml:6:15: spec.labels.l: …" + offline,
		"vars: {a: {ssm: /a}}\ncontainer: {name: $(vars.a)}":         "a.yaml:6:21: …" + offline,
		"vars: {a: {ssm: /a}}\nextraContainers: [{name: $(vars.a)}]": "a.yaml:6:28: …" + offline,
	} {
		wantProblems(t, load(service("web", text)).Problems, want)
	}
}

func TestOfflineChecksTakeLookupsOnTrust(t *testing.T) {
	s := only(t, load(service("web", "vars: {x: {ssm: /x}}",
		"task: {cpu: $(vars.x), memory: $(vars.x), networkMode: $(vars.x), executionRoleArn: $(vars.x), requiresCompatibilities: [FARGATE]}",
		"extraContainers: [{name: side, image: '$(vars.x):1', essential: $(vars.x), volumesFrom: [{sourceContainer: gone}]}]",
		"container:",
		"  secrets: {A: '$(vars.x):password::'}",
		"  portMappings: [{containerPort: $(vars.x), hostPort: 80}]",
		"  environmentFiles: [{type: s3, value: $(vars.x)}]",
		"  healthCheck: {command: [CMD, $(vars.x)], retries: $(vars.x)}",
	)))
	wantProblems(t, s.CheckOffline(), `a.yaml:7:92: containers.side.volumesFrom.gone: there is no container "gone"`)
}

func TestAServiceWithLookupsIsReusedUntilItChanges(t *testing.T) {
	var loader spec.Loader
	web := service("web", "vars: {a: {ssm: /a}}", "container: {user: $(vars.a)}")
	first := loader.Load(files(web)).Services[0]
	if loader.Load(files(web + "# a comment\n")).Services[0] != first {
		t.Error("a comment made it a new service")
	}
	if loader.Load(files(service("web", "vars: {a: {ssm: /b}}", "container: {user: $(vars.a)}"))).Services[0] == first {
		t.Error("another parameter did not")
	}
}

// FuzzLookups holds that a spec with lookups means what it would with their values written out, and
// that nothing is held against it offline that is right with those. The seeds look up each value of one spec.
func FuzzLookups(f *testing.F) {
	const whole = `task: {family: web, cpu: 256, memory: 512, networkMode: awsvpc, requiresCompatibilities: [FARGATE], executionRoleArn: role, volumes: [{name: data}]}
container:
  cpu: 128
  memory: 256
  memoryReservation: 128
  essential: true
  portMappings: [{containerPort: 80, hostPort: 80, protocol: tcp}, {containerPort: 81}]
  secrets: [{name: A, valueFrom: /a}, {name: B, valueFrom: /b}]
  environmentFiles: [{type: s3, value: arn:aws:s3:::b/a.env}, {type: s3, value: arn:aws:s3:::b/b.env}]
  mountPoints: [{sourceVolume: data, containerPath: /data}]
  dependsOn: [{containerName: side, condition: HEALTHY}]
  logConfiguration: {logDriver: awslogs, options: {awslogs-group: g, awslogs-region: eu-west-1, awslogs-stream-prefix: p}}
extraContainers: [{name: side, image: side:1, essential: false, healthCheck: {command: [CMD, ok], interval: 30}}]
service: {enableExecuteCommand: true, networkConfiguration: {awsvpcConfiguration: {subnets: [subnet-a, subnet-b]}}}`
	for _, at := range regexp.MustCompile(`(?m)[ \[]([\w/:.-]*\w)(?:[,}\]]|$)`).FindAllStringSubmatchIndex(whole, -1) {
		f.Add("/a", whole[at[2]:at[3]], "other", whole[:at[2]]+"$(vars.a)"+whole[at[3]:])
	}
	for _, pair := range [][2]string{{"arn:aws:s3:::b/a.env", "arn:aws:s3:::b/b.env"}, {" A", " B"}, {"subnet-a", "subnet-b"}} {
		f.Add("a:3", strings.TrimSpace(pair[0]), strings.TrimSpace(pair[1]), strings.NewReplacer(pair[0], " $(vars.a)", pair[1], " $(vars.b)").Replace(whole))
	}
	f.Add("arn:aws:ssm:eu-west-1:123456789012:parameter/$(service.name)", "$(vars.b)", "x", "container: {environment: {A: $(vars.both)}}")
	f.Fuzz(func(t *testing.T, parameter, a, b, fields string) {
		if !utf8.ValidString(a+" "+b) || strings.TrimSpace(a) == "" || strings.TrimSpace(b) == "" {
			return
		}
		with := func(a, b string) *spec.Set {
			return load(service("web", "vars: {a: "+a+", b: "+b+", both: $(vars.a)-$(vars.b)}", fields))
		}
		quote := func(value string) string { return strconv.QuoteToASCII(spec.Escape(value)) }
		lookedUp, written := with("{ssm: "+strconv.QuoteToASCII(parameter)+"}", "{ssm: /b}"), with(quote(a), quote(b))
		if wantWellFormed(t, lookedUp.Problems); len(lookedUp.Services) != 1 || len(written.Services) != 1 {
			return
		}
		unresolved, literal := lookedUp.Services[0], written.Services[0]
		if len(literal.Problems)+len(literal.CheckOffline()) == 0 {
			for _, p := range slices.Concat(unresolved.Problems, unresolved.CheckOffline()) {
				if !unresolved.Invalid() || strings.Contains(p.String(), `\x00ssm\x00`) { // else the name is bad, or the field takes no lookup
					t.Errorf("offline it has a problem that its values do not: %s", p)
				}
			}
		}
		if len(unresolved.Lookups) == 0 {
			return
		}
		if unresolved.Definition != (taskdef.Definition{}) || !unresolved.Settings.IsZero() {
			t.Error("there is something to send before there are values")
		}
		resolved := unresolved.Resolve(func(v spec.Variable) (string, error) { return map[string]string{"a": a, "b": b}[v.Name], nil })
		meaning := func(s *spec.Service) string {
			data, _ := json.Marshal([]json.Marshaler{s.Definition, s.Settings})
			return fmt.Sprint(s.Key, s.Invalid(), string(data))
		}
		if meaning(resolved) != meaning(literal) {
			t.Errorf("looked up, it is %s with %v; written out, %s with %v", meaning(resolved), resolved.Problems, meaning(literal), literal.Problems)
		}
	})
}
