package catalog

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/source"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// documents is a source with a file for each.
type documents []string

func (documents) String() string { return "specs" }

func (d documents) Fetch(context.Context) (snapshot source.Snapshot, _ error) {
	for i, text := range d {
		snapshot.Files = append(snapshot.Files, spec.File{Name: fmt.Sprint(i, ".yaml"), Data: []byte(text)})
	}
	return snapshot, nil
}

func service(key, labels, container string) string {
	parts := strings.Split(key, "/")
	return fmt.Sprintf("apiVersion: ecsreconciler/v1\nkind: Service\nspec:\n  target: %s\n  cluster: %s\n  container: %s\nmetadata:\n  name: %s\n  %s\n",
		parts[0], parts[1], container, parts[2], labels)
}

func reader(t *testing.T, selector string, src documents) *Reader {
	t.Helper()
	parsed, err := config.ParseSelector(selector)
	if err != nil {
		t.Fatal(err)
	}
	return NewReader(src, config.Config{Selector: parsed})
}

func read(t *testing.T, r *Reader) Catalog {
	t.Helper()
	c, err := r.Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func keys(c Catalog) string {
	var names []string
	for _, s := range c.Services {
		names = append(names, s.Key.String())
	}
	return strings.Join(names, " ")
}

func TestSelector(t *testing.T) {
	const valid, invalid = "{memory: 64}", "{memroy: 64}"
	for name, tt := range map[string]struct {
		labels, container string
		kept, errors      bool
	}{
		"ours":                    {"labels: {team: a}", valid, true, false},
		"theirs":                  {"labels: {team: b}", valid, false, false},
		"nobody's":                {"", valid, false, false},
		"ours and invalid":        {"labels: {team: a}", invalid, true, true},
		"theirs and invalid":      {"labels: {team: b}", invalid, false, false},
		"nobody's and invalid":    {"labels: {tier: web}", invalid, false, false},
		"a template missing":      {"labels: {tier: web}", valid + "\n  templates: [gone]", true, true},
		"theirs, and no template": {"labels: {team: b}", valid + "\n  templates: [gone]", false, false},
		"labels misspelt":         {"lables: {team: a}", valid, true, true},
		"labels of a wrong type":  {"labels: [team]", valid, true, true},
		"one label unreadable":    {"labels: {team: [a], tier: web}", valid, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			c := read(t, reader(t, "team=a", documents{service("t/c/web", tt.labels, tt.container)}))
			if kept := len(c.Services) == 1; kept != tt.kept || c.HasErrors() != tt.errors {
				t.Errorf("kept %v with problems %v; want kept %v, errors %v", kept, c.Source.Problems, tt.kept, tt.errors)
			}
		})
	}
}

func TestServiceOutlivesItsFileBreaking(t *testing.T) {
	src := documents{service("t/c/web", "labels: {team: a}", "{memory: 64}")}
	r := reader(t, "team=a", src)
	read(t, r)
	src[0] = "{{{"
	if c := read(t, r); keys(c) != "t/c/web" || !c.Services[0].Invalid() {
		t.Errorf("services are %q; want t/c/web, invalid", keys(c))
	}
}

func fleet(t *testing.T) Catalog {
	t.Helper()
	var src documents
	for _, key := range []string{"prod/main/web", "test/main/web", "prod/edge/web", "prod/main/worker"} {
		src = append(src, service(key, "", "{memory: 64}"))
	}
	return read(t, reader(t, "", src))
}

func TestNames(t *testing.T) {
	all := fleet(t)
	for _, tt := range []struct{ names, matches, exactError string }{
		{"worker", "prod/main/worker", ""},
		{"worker main/worker edge/web", "prod/edge/web prod/main/worker", ""},
		{"test/main/web", "test/main/web", ""},
		{"main/web", "prod/main/web test/main/web", "name one of prod/main/web, test/main/web"},
		{"web", "prod/edge/web prod/main/web test/main/web", "matches 3 services"},
		{"wroker", "", `did you mean "worker"?`},
		{"elsewhere/worker", "", "use one of main/worker"},
		{"a/b/c/d", "", "write it as [[target/]cluster/]name"},
		{"main/", "", "write it as [[target/]cluster/]name"},
	} {
		found, err := all.Matching(strings.Fields(tt.names))
		if keys(found) != tt.matches || (err != nil) != (tt.matches == "") {
			t.Errorf("Matching(%s) = %q, %v; want %q", tt.names, keys(found), err, tt.matches)
		}
		_, err = all.Exactly(strings.Fields(tt.names))
		if (err != nil) != (tt.exactError != "") || !strings.Contains(fmt.Sprint(err), tt.exactError) {
			t.Errorf("Exactly(%s) fails with %v; want %q", tt.names, err, tt.exactError)
		}
	}
}

func TestCompleteOffersNamesThatAWriteAccepts(t *testing.T) {
	all := fleet(t)
	for prefix, want := range map[string]string{
		"":       "edge/web prod/main/web worker test/main/web",
		"prod/m": "prod/main/web prod/main/worker",
		"x":      "",
	} {
		names := all.Complete(prefix)
		if _, err := all.Exactly(names); strings.Join(names, " ") != want || err != nil {
			t.Errorf("Complete(%q) = %q (%v); want %q", prefix, names, err, want)
		}
	}
}

func TestWhatHoldsAShard(t *testing.T) {
	parse := func(text string) config.Selector { s, _ := config.ParseSelector(text); return s }
	cfg := config.Config{Selector: parse("team=a"), Waves: config.Waves{{Selector: parse("env=dev")}, {Selector: parse("env=staging")}}}
	var src documents
	for _, name := range []string{"a-staging", "b-dev", "b-staging", "b-prod"} {
		team, env, _ := strings.Cut(name, "-")
		src = append(src, service("t/c/"+name, fmt.Sprintf("labels: {team: %s, env: %s}", team, env), "{memory: 64}"))
	}
	src[3] = strings.Replace(src[3], "memory", "memroy", 1)
	c := read(t, NewReader(src, cfg))
	if specs := c.Specs(); keys(c) != "t/c/a-staging" || keys(Catalog{Services: specs.EarlierWaves}) != "t/c/b-dev" || specs.SourceError != "" {
		t.Errorf("got %+v", specs)
	}
	if named, _ := c.Exactly([]string{"a-staging"}); len(named.Specs().EarlierWaves) > 0 {
		t.Error("a named service looks at others")
	}
	if c := read(t, NewReader(append(src, "{{{"), cfg)); !strings.HasPrefix(c.Specs().SourceError, "4.yaml:") {
		t.Errorf("with a broken file, the source error is %q", c.Specs().SourceError)
	}
}

func TestASelectorOfTheSettingsThatMatchesNothing(t *testing.T) {
	parse := func(text string) config.Selector { s, _ := config.ParseSelector(text); return s }
	cfg := config.Config{
		Selector:      parse("env=prod"),
		Waves:         config.Waves{{Name: "dev", Selector: parse("env=dev")}, {Name: "staging", Selector: parse("env=stagign")}, {Name: "prod", Selector: parse("env=prod")}, {Name: "rest"}},
		Notifications: []config.Notification{{}, {Selector: parse("env=production")}},
	}
	src := documents{service("t/c/a", "labels: {env: dev}", "{memory: 64}"), service("t/c/b", "labels: {env: prod}", "{memory: 64}")}
	c := read(t, NewReader(src, cfg))
	var paths []string
	for _, p := range c.Source.Problems {
		paths = append(paths, p.Path)
	}
	if got := strings.Join(paths, " "); got != "rollouts.waves[1] notifications[1]" || c.HasErrors() {
		t.Errorf("got %v; want warnings of the wave staging and the second notification", c.Source.Problems)
	}
}
