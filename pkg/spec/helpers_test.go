package spec_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// secret stands wherever a test has a value that no message may hold.
const secret = "hunter2"

// document returns a document whose spec starts on its line 5, in column 3.
func document(kind, name string, lines ...string) string {
	body := strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n  ")
	return "apiVersion: ecsreconciler/v1\nkind: " + kind + "\nmetadata: {name: " + name + "}\nspec:\n  " + body + "\n"
}

func template(name string, lines ...string) string { return document("Template", name, lines...) }

// service returns the document of a service in the cluster "main".
func service(name string, lines ...string) string {
	return document("Service", name, append(lines, "cluster: main")...)
}

// files names texts a.yaml, b.yaml and so on.
func files(texts ...string) []spec.File {
	var files []spec.File
	for i, text := range texts {
		files = append(files, spec.File{Name: string(rune('a'+i)) + ".yaml", Data: []byte(text)})
	}
	return files
}

func load(texts ...string) *spec.Set { return spec.Load(files(texts...)...) }

func read(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// only returns the one service of a set, which must be valid.
func only(t *testing.T, set *spec.Set) *spec.Service {
	t.Helper()
	if len(set.Services) != 1 || set.Services[0].Invalid() {
		t.Fatalf("want one valid service, got %s with problems %v", states(set), set.Problems)
	}
	return set.Services[0]
}

// states lists a set's keys, with a "!" after each that is invalid.
func states(set *spec.Set) string {
	var keys []string
	for _, s := range set.Services {
		key := strings.TrimPrefix(s.Key.String(), "default/main/")
		if s.Invalid() {
			key += "!"
		}
		keys = append(keys, key)
	}
	return strings.Join(keys, " ")
}

// wantRequest compares a definition with a request that is written in YAML.
func wantRequest(t *testing.T, d taskdef.Definition, request string) {
	t.Helper()
	var got, want any
	data, err := json.Marshal(d)
	if err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal(data, &got); err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal([]byte(request), &want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("request (-want +got):\n%s", diff)
	}
}

// wantProblems compares problems with patterns, in which "…" stands for any
// text. A warning's starts with "warning ".
func wantProblems(t *testing.T, problems []spec.Problem, patterns ...string) {
	t.Helper()
	var lines []string
	ok := len(problems) == len(patterns)
	for i, p := range problems {
		line := p.String()
		if p.Warning {
			line = "warning " + line
		}
		lines = append(lines, line)
		ok = ok && matches(line, patterns[i]) && !strings.Contains(line, secret)
	}
	if !ok {
		t.Errorf("got problems:\n%s\nwant:\n%s", strings.Join(lines, "\n"), strings.Join(patterns, "\n"))
	}
}

func matches(line, pattern string) bool {
	parts := strings.Split(pattern, "…")
	line, ok := strings.CutPrefix(line, parts[0])
	for _, part := range parts[1:] {
		var found bool
		_, line, found = strings.Cut(line, part)
		ok = ok && found
	}
	return ok
}
