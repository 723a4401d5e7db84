package spec_test

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// schemaChecker returns what an editor would say of a file's documents.
func schemaChecker(t *testing.T) func(text string) error {
	source, err := jsonschema.UnmarshalJSON(bytes.NewReader(spec.Schema()))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("spec.json", source); err != nil {
		t.Fatal(err)
	}
	schema, err := compiler.Compile("spec.json")
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) error {
		for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
			var document any
			if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				t.Fatal(err)
			}
			if err := schema.Validate(document); err != nil {
				return err
			}
		}
	}
}

// loaderErrors returns the errors that validate would report.
func loaderErrors(set *spec.Set) []spec.Problem {
	problems := slices.Clone(set.Problems)
	for _, s := range set.Services {
		problems = append(problems, s.CheckOffline()...)
	}
	return slices.DeleteFunc(problems, func(p spec.Problem) bool { return p.Warning })
}

func TestSchemaAndLoaderAcceptTheExamples(t *testing.T) {
	check := schemaChecker(t)
	for _, root := range []string{"testdata", "../../examples/specs", "../../deploy/self"} {
		var found []spec.File
		err := filepath.WalkDir(root, func(name string, _ fs.DirEntry, err error) error {
			if ext := filepath.Ext(name); ext == ".yaml" || ext == ".yml" {
				found = append(found, spec.File{Name: name, Data: []byte(read(t, name))})
			}
			return err
		})
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		for _, f := range found {
			if err := check(string(f.Data)); err != nil {
				t.Errorf("%s: %v", f.Name, err)
			}
		}
		wantProblems(t, loaderErrors(spec.Load(found...)))
	}
	_, _, document := everyField(t)
	if err := check(document); err != nil {
		t.Error(err)
	}
}

func TestSchemaAndLoaderAgree(t *testing.T) {
	check := schemaChecker(t)
	sound := read(t, "testdata/atlantis.yaml")
	const cpu, port, sha = "cpu: 768", "{ATLANTIS_PORT: 4141}", "containers.atlantis.environment.GIT_SHA"
	for _, c := range []struct {
		old        string
		good, typo []string
	}{
		{"apiVersion: ecsreconciler/v1", []string{"APIVersion: ecsreconciler/v1"}, []string{"", "apiVersion: ecsreconciler/v2", "apiVersion:"}},
		{"kind: Service", []string{"Kind: Service"}, []string{"", "kind: service", "kind: $(vars.region)", "knid: Service"}},
		{"name: atlantis", []string{"Name: atlantis", "name: 007", "name: a-$(vars.region)"}, []string{"", "name:", "name: a b", "name: [a]"}},
		{"{team: platform}", []string{"{a.b/c: 1}", "null"}, []string{"{a b: c}", "[a]", "{a: [b]}"}},
		{"cluster: tools", []string{"cluster: $(vars.region)", "cluster: a\n  mode: observe"}, []string{"cluster: 'arn:aws:ecs:::cluster/a'", "cluster: a\n  mode: watch", "cluster: a\n  mode: ''", "cluster: a\n  replicas: 2"}},
		{"templates: [fargate]", []string{"templates: [fargate, fargate]"}, []string{"templates: fargate", "template: [fargate]", "templates: [fargate, $(vars.region)]"}},
		{"{region: us-east-2}", []string{"{region: 1, on: true}", "{region: {ssm: /a}}", "{region: a}\n  labels: {a: b}\n  ignoreChecks: [tags]"}, []string{"{region: {}}", "{region: {smm: /a}}", "{region: {ssm: }}", "{region: }", "{region: [a]}", "[region]"}},
		{"cpu: 1024", []string{"cpu: 1 vCPU", "Cpu: '1024'", "cpu: 1024, revision: 1, RequiresAttributes: [{name: a}]", "cpu: 1024, pidMode: ''", "cpu: 1024, tags: {a: }"}, []string{"cpus: 1024", "cpu: [1024]", "cpu: 1024, containerDefinitions: []", "cpu: 1024, pidMode: tsak"}},
		{"[FARGATE]", []string{"[FARGATE, EC2]"}, []string{"[fargate]", "FARGATE", "[FARGATE, '']"}},
		{cpu, []string{"cpu: '768'", "cpu: 768.0", "cpu:", "CPU: 768"}, []string{"cpu: 0.5", "cpu: 1 vCPU", "cpu: true", "cpu: 4294967296", "cpu: ''", "cpuu:"}},
		{cpu, []string{"imageOwner: ci", "command: [a, 1, true]", "portMappings: [{containerPort: '80', protocol: TCP}]"}, []string{"imageOwner: us", "command: a b", "portMappings: [80]", "portMappings: [{port: 80}]"}},
		{"essential: false", []string{"essential: 'false'", "essential: no", "Essential: OFF"}, []string{"essential: 0", "essential: flase"}},
		{port, []string{"[{Name: A, Value: 1}, {name: B}]", "[]", "null"}, []string{"{A: }", "{A: [b]}", "[A=b]", "[{value: b}]", "[{name: A, vaule: b}]", "A"}},
		{"environment: " + port, []string{"secrets: {A: a}", "secrets: [{name: A, valueFrom: a}]"}, []string{"secrets: [{name: A}]", "secrets: {A: }", "dockerLabels: [{name: a, value: b}]"}},
		{"condition: SUCCESS", []string{"condition: START"}, []string{"condition: SUCCEEDED"}},
		{"- name: config\n      image: example/config-writer:1.4\n      essential: false", []string{`'[{"Name": "config", "Image": "i", "Essential": false}]'`}, []string{"config", "name: config"}},
		{sha, []string{"Task.Cpu", "containers.*.dockerLabels.a.b*", "containers.a.portMappings.80/tcp.name", "containers.a.mountPoints./a.b", "containers.$(service.name).user"}, []string{"cpu", "task.cpu.x", "containers.a.env.A", "containers.a.portMappings.80", "containers.a*b", "containers.a.command.0"}},
	} {
		if !strings.Contains(sound, c.old) {
			t.Fatalf("the sample has no %q", c.old)
		}
		for _, edit := range slices.Concat(c.good, c.typo) {
			text := strings.Replace(sound, c.old, edit, 1)
			bySchema, byLoader := check(text), loaderErrors(load(text))
			if want := slices.Contains(c.good, edit); (bySchema == nil) != want || (len(byLoader) == 0) != want {
				t.Errorf("%q for %q: want valid %t, but the schema says %v and the loader %v", edit, c.old, want, bySchema, byLoader)
			}
		}
	}
}

func TestTheReferenceHasSoundExamples(t *testing.T) {
	var examples []string
	for _, block := range strings.Split(read(t, "../../docs/specs.md"), "```") {
		if text, ok := strings.CutPrefix(block, "yaml\n"); ok {
			examples = append(examples, text)
		}
	}
	set := load(examples...)
	wantProblems(t, loaderErrors(set))
	if got := states(set); got != "default/prod/orders default/tools/atlantis default/tools/batch" {
		t.Errorf("got %s", got)
	}
}
