package spec_test

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"
	"testing"
	"unicode"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

var definitions = map[string]struct {
	text, request string
	problems      []string
}{
	"a request, with no variables": {
		text:    `{"Family": "f", "Cpu": 256, "ContainerDefinitions": [{"Name": "a", "User": "$(vars.x) $$(vars.x)", "DockerLabels": {"$(vars.x)": "y"}}]}`,
		request: `{family: f, cpu: "256", containerDefinitions: [{name: a, user: $(vars.x) $$(vars.x), dockerLabels: {$(vars.x): "y"}}]}`,
	},
	"a console export": {
		text:    `{"ipcMode": null, "statusString": null, "revision": 3, "requiresAttributes": [{"name": "a"}], "containerDefinitions": [{"name": "a", "links": null}]}`,
		request: `containerDefinitions: [{name: a}]`,
	},
	"a dump": {
		text:    `{"taskDefinition": {"registeredAt": 1.7e9, "containerDefinitions": [{"name": "a"}]}, "tags": [{"key": "k", "value": "v"}], "ResponseMetadata": {}}`,
		request: `{tags: [{key: k, value: v}], containerDefinitions: [{name: a}]}`,
	},
	"a dump in YAML":  {text: "taskDefinition:\n  containerDefinitions:\n  - name: a\n", request: `containerDefinitions: [{name: a}]`},
	"bare containers": {text: `[{"name": "a"}, {"name": "b"}]`, request: `containerDefinitions: [{name: a}, {name: b}]`},
	"misfits": {
		text:    `{"novel": 1, "containerDefinitions": [{"name": "a", "cpu": "<CPU>", "environment": [{"name": "A", "value": "hunter2"}, {"name": "A", "value": "b"}]}]}`,
		request: `containerDefinitions: [{name: a, environment: [{name: A, value: b}]}]`,
		problems: []string{
			"warning a.yaml:1:2: task.novel: left out: unknown field",
			"warning a.yaml:1:60: containers.a.cpu: left out: is not a whole number",
			"warning a.yaml:1:…containers.a.environment.A: has another value",
		},
	},
	"empty":         {text: "", problems: []string{"a.yaml:1:1: this is not a task definition"}},
	"a spec":        {text: service("web"), problems: []string{"a.yaml:1:1: this is not a task definition"}},
	"other data":    {text: "[1, 2]", problems: []string{"a.yaml:1:1: this is not a task definition"}},
	"other records": {text: `[{"id": 1}]`, problems: []string{"a.yaml:1:2: containers.*.name: is required"}},
	"namesakes":     {text: `[{"name": "a"}, {"name": "a"}]`, problems: []string{"a.yaml:1:17: containers.a: is in this list twice"}},
	"two":           {text: "[{name: a}]\n---\n[{name: b}]", problems: []string{"a.yaml:3:1: there is a second document"}},
	"broken":        {text: "{\"a\": 1\n\"b\": 2}", problems: []string{`a.yaml:2:…a map lacks a ","`}},
}

func TestReadDefinition(t *testing.T) {
	for name, c := range definitions {
		t.Run(name, func(t *testing.T) {
			d, problems := spec.ReadDefinition(files(c.text)[0])
			wantProblems(t, problems, c.problems...)
			if c.request != "" {
				wantRequest(t, d, c.request)
			} else if d != (taskdef.Definition{}) {
				t.Error("there is a definition in spite of the error")
			}
		})
	}
}

func TestReadPublicDefinitions(t *testing.T) {
	names, _ := filepath.Glob("../../../shared/wild/*.json")
	if len(names) == 0 {
		t.Skip("the public samples are not beside the repository")
	}
	for _, name := range names {
		d, problems := spec.ReadDefinition(spec.File{Name: name, Data: []byte(read(t, name))})
		if len(d.Images()) == 0 || slices.ContainsFunc(problems, spec.Problem.IsError) {
			t.Errorf("%s: %d containers, with %v", name, len(d.Images()), problems)
		}
	}
}

func FuzzReadDefinition(f *testing.F) {
	for _, c := range definitions {
		f.Add([]byte(c.text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		d, problems := spec.ReadDefinition(spec.File{Name: "a.yaml", Data: data})
		wantWellFormed(t, problems)
		if slices.ContainsFunc(problems, spec.Problem.IsError) {
			return
		}
		taskdef.Validate(d)
		request, err := json.Marshal(d)
		if err != nil {
			t.Fatal(err)
		}
		if bytes.ContainsFunc(request, func(r rune) bool { return !unicode.IsPrint(r) }) {
			return // YAML refuses some characters that JSON leaves bare
		}
		again, problems := spec.ReadDefinition(spec.File{Name: "b.yaml", Data: request})
		if second, _ := json.Marshal(again); string(second) != string(request) {
			t.Errorf("%s read back as %s, with %v", request, second, problems)
		}
	})
}
