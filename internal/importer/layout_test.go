package importer_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	agent    = `{"name": "agent", "image": "datadog/agent:7", "essential": false}`
	newAgent = `{"name": "agent", "image": "datadog/agent:8", "essential": false}`
)

func wantPaths(t *testing.T, f *fixture, want ...string) {
	t.Helper()
	if got := slices.Sorted(maps.Keys(f.files())); !slices.Equal(got, want) {
		t.Errorf("the files are %q, want %q", got, want)
	}
}

// wantRefusal checks that an import fails and leaves the folder as it was.
func wantRefusal(t *testing.T, f *fixture, parts ...string) {
	t.Helper()
	before := f.files()
	wantError(t, f.live(), parts...)
	if diff := cmp.Diff(before, f.files()); diff != "" {
		t.Errorf("the folder changed:\n%s", diff)
	}
}

func TestSidecarIsWrittenOnce(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.add("a", agent, `{"name": "jobs", "image": "`+ecr+`a-jobs:1"}`)
	f.add("b", agent, `{"name": "jobs", "image": "`+ecr+`b-jobs:1"}`)
	f.add("c", newAgent)
	f.check(f.live())
	wantPaths(t, f, "main/a.yaml", "main/b.yaml", "main/c.yaml", "templates/agent.yaml")
	wantText(t, f.files()["main/a.yaml"], "templates: [agent]", "!datadog", "name: jobs")
	wantText(t, f.files()["main/c.yaml"], "templates: [agent]", "datadog/agent:8", "!essential")
	if base := f.load().Services[0].Definition.Images()[0]; base.Container != "a" {
		t.Errorf("%s is registered first, want the base", base.Container)
	}
	f.wantInSync(3)

	f.Out, f.NoTemplates = t.TempDir(), true
	f.check(f.live())
	wantPaths(t, f, "main/a.yaml", "main/b.yaml", "main/c.yaml")
	f.wantInSync(3)
}

func TestLaterImportsFitIn(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.add("api", agent)
	f.add("web", agent)
	f.check(f.live())
	f.add("Web", agent)
	f.check(f.live("Web"))
	f.Target = "prod"
	f.check(f.live("web"))
	f.Target, f.Clusters[0] = "default", "templates"
	f.add("agent", strings.Replace(newAgent, "agent", "Agent", 1))
	f.add("web", strings.Replace(newAgent, "agent", "Agent", 1))
	f.check(f.live())

	wantPaths(t, f, "main/Web-2.yaml", "main/api.yaml", "main/web.yaml", "prod/main/web.yaml",
		"templates/Agent-2-2.yaml", "templates/agent-2.yaml", "templates/agent.yaml", "templates/web.yaml")
	wantText(t, f.files()["prod/main/web.yaml"], "target: prod", "templates: [agent]")
	f.wantInSync(6)
}

func TestSiblingFoldersDoNotClash(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.Specs = f.Out
	for _, cluster := range []string{"staging", "production"} {
		f.Clusters[0], f.Out = cluster, filepath.Join(f.Specs, cluster)
		f.add("api", agent)
		f.add("web", agent)
		f.check(f.live())
		f.wantInSync(2)
	}
	f.Out, f.Force = filepath.Join(f.Specs, "again"), true
	wantRefusal(t, f, "there is already a spec for api")
	f.Out = f.Specs
	f.wantInSync(4)
}

func TestNothingIsOverwrittenWithoutForce(t *testing.T) {
	for name, path := range map[string]string{"in its place": "main/web.yaml", "moved": "team/site.yml", "broken": ""} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, t.TempDir())
			f.add("api")
			f.add("web")
			content := "{apiVersion: ecsreconciler/v1, kind: Service, metadata: {name: web}, spec: {cluster: main, task: {cpu: 256}}}"
			if path == "" {
				path, content = "main/web.yaml", "precious: ["
			}
			f.put(path, content)
			wantRefusal(t, f, "would overwrite", path, "name them: api")
			f.Force = true
			f.check(f.live())
			wantPaths(t, f, "main/api.yaml", path)
			f.wantInSync(2)
		})
	}
}

func TestForceSparesOtherSpecs(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.add("api", agent)
	f.add("web", agent)
	f.check(f.live())
	edited := strings.Replace(f.files()["templates/agent.yaml"], "agent:7", "agent:9", 1)
	f.put("templates/agent.yaml", edited)
	f.Force = true
	f.check(f.live())
	wantText(t, f.files()["templates/agent.yaml"], edited)
	f.wantInSync(2)

	f.put("main/web.yaml", f.files()["main/web.yaml"]+"---\n"+f.files()["main/api.yaml"])
	f.check(os.Remove(filepath.Join(f.Out, "main/api.yaml")))
	wantRefusal(t, f, "holds nothing else")
}

func TestBrokenFileMayHideADuplicate(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.add("web")
	f.put("site.yaml", "kind: [")
	f.check(f.live())
	wantText(t, f.output.String(), "site.yaml:1:1: warning: cannot be read")
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.add("api", agent)
	f.add("web", agent)
	f.put("main", "a file where a folder must go")
	wantRefusal(t, f, "cannot write the specs")
}

func TestLongestNamesFitAFile(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.add(strings.Repeat("a", 255))
	f.add(strings.Repeat("a", 254))
	f.check(f.live())
	f.wantInSync(2)
}
