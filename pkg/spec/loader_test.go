package spec_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

func TestServicesAreSortedAndIdentified(t *testing.T) {
	set := load(service("b", "target: prod")+"---\n"+service("b"), strings.Replace(service("a"), "a}", "a, labels: {team: x, cluster: $(service.cluster)}}", 1))
	if got := states(set); got != "a b prod/main/b" {
		t.Fatalf("got %s", got)
	}
	a := set.Services[0]
	got, want := fmt.Sprint(a.Labels, a.Mode, a.CIOwned, a.External, set.Services[1].Position), "map[cluster:main team:x]enforce[a] [containers.a.image] a.yaml:8:1"
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestADuplicateMakesBothInvalid(t *testing.T) {
	var loader spec.Loader
	set := loader.Load(files(service("web"), service("web", "target: default"), service("other")))
	if got := states(set); got != "other web!" {
		t.Errorf("got %s", got)
	}
	wantProblems(t, set.Problems, "a.yaml:1:1: metadata.name: …also defined at b.yaml:1:1", "b.yaml:1:1: metadata.name: …also defined at a.yaml:1:1")
	if got := states(loader.Load(files(service("web"), "", service("other")))); got != "other web" {
		t.Errorf("with one deleted, got %s", got)
	}
}

func TestABrokenFileKeepsItsServices(t *testing.T) {
	const separator = "---\n"
	web := strings.Replace(document("Service", "web", "templates: [prod]"), "web}", "web, labels: {team: x}}", 1)
	api, prod, staging := service("api"), template("prod", "cluster: main", "target: prod"), service("web")
	edit := func(old, replacement string) []spec.File {
		return files(strings.Replace(web, old, replacement, 1)+separator+api, prod, staging)
	}
	unreadable := edit("", "")
	unreadable[0] = spec.File{Name: "a.yaml", Err: errors.New("permission denied")}

	for name, c := range map[string]struct {
		files []spec.File
		want  string
	}{
		"syntax error":     {edit("[prod]", "[prod"), "api! web prod/main/web!"},
		"conflict markers": {edit("apiVersion", "<<<<<<< HEAD\napiVersion"), "api! web prod/main/web!"},
		"unreadable":       {unreadable, "api! web prod/main/web!"},
		"misspelt kind":    {edit("Service", "Servcie"), "api web prod/main/web!"},
		"misspelt name":    {edit("name:", "nme:"), "api web prod/main/web!"},
		"misspelt key":     {edit("templates:", "cluster: main\n  uses:"), "api web prod/main/web!"},
		"no template":      {files(web+separator+api, "", staging), "api web prod/main/web!"},
		"broken template":  {files(web+separator+api, strings.Replace(prod, "target: ", "target: '", 1), staging), "api web prod/main/web!"},
		"emptied":          {files("", prod, staging), "web"},
		"one removed":      {files(web+"  mode: x\n", prod, staging), "web prod/main/web!"},
		"moved":            {files("[", prod, staging, api), "api web prod/main/web!"},
	} {
		t.Run(name, func(t *testing.T) {
			var loader spec.Loader
			loader.Load(edit("", ""))
			// The memory must outlast later commits.
			for _, later := range []string{"# one", "# two"} {
				set := loader.Load(append(c.files, spec.File{Name: "z.yaml", Data: []byte(later)}))
				if got := states(set); got != c.want {
					t.Fatalf("got %s, want %s; problems: %v", got, c.want, set.Problems)
				}
				if last := set.Services[len(set.Services)-1]; last.Invalid() && last.Labels["team"] != "x" {
					t.Error("the labels are lost, so a selector would drop it")
				}
			}
			if got := states(loader.Load(edit("", ""))); got != "api web prod/main/web" {
				t.Errorf("once fixed, got %s", got)
			}
		})
	}
}

func TestWithNoMemoryABrokenFileKeepsWhatCanBeRead(t *testing.T) {
	set := load(service("one") + "---\n" + service("two") + "  container:\n    command: [a,\n      b\n    user: u\n")
	if got := states(set); got != "one! two!" || len(set.Problems) != 1 {
		t.Errorf("got %s with %v", got, set.Problems)
	}
}

func TestOnlyWhatChangedIsNew(t *testing.T) {
	texts := []string{
		service("a", "templates: [x]"), service("b", "templates: [y]"), service("c") + "---\n" + service("d", "task: {cpu: 1}"),
		service("e", "templates: [gone]"),
		template("x", "task: {cpu: 1}") + "---\n" + template("y", "task: {cpu: 2}"),
	}
	var loader spec.Loader
	before := loader.Load(files(texts...))
	if loader.Load(files(texts...)) != before {
		t.Error("the same bytes gave another set")
	}
	for _, step := range []struct {
		file                      int
		old, replacement, changed string
	}{
		{2, "cpu: 1", "cpu: 3", "d"},
		{4, "cpu: 2", "cpu: 4", "b"},
		{4, "cpu: 1", "cpu: 5", "a"},
		{4, "name: y", "name: gone", "be"},
		{0, "[x]", "[x] # why", ""},
	} {
		texts[step.file] = strings.Replace(texts[step.file], step.old, step.replacement, 1)
		after, changed := loader.Load(files(texts...)), ""
		for i, s := range after.Services {
			if s != before.Services[i] {
				changed += s.Key.Name
			}
		}
		if changed != step.changed {
			t.Errorf("%s changed %q, want %q", step.replacement, changed, step.changed)
		}
		before = after
	}
}

func TestASidecarStillGetsAFixToTheTemplate(t *testing.T) {
	text := read(t, "testdata/atlantis.yaml")
	var loader spec.Loader
	loader.Load(files(text))
	s := only(t, loader.Load(files(strings.Replace(text, "prefix: ecs", "prefix: fixed", 1))))
	wantRequest(t, s.Definition, `
networkMode: awsvpc
requiresCompatibilities: [FARGATE]
executionRoleArn: ecsTaskExecutionRole
cpu: "1024"
memory: "2048"
containerDefinitions:
  - name: atlantis
    cpu: 768
    logConfiguration:
      logDriver: awslogs
      options: {awslogs-group: /ecs/atlantis, awslogs-region: us-east-2, awslogs-stream-prefix: fixed}
    environment: [{name: ATLANTIS_PORT, value: "4141"}]
    volumesFrom: [{sourceContainer: config, readOnly: true}]
    dependsOn: [{containerName: config, condition: SUCCESS}]
  - {name: config, image: "example/config-writer:1.4", essential: false}
`)
	wantProblems(t, s.CheckOffline())
}
