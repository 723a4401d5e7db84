package taskdef_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

func TestAdopt(t *testing.T) {
	const (
		pathRole = "'arn:aws:iam::123456789012:role/team/app'"
		fileA    = "{type: s3, value: a.env}"
		fileB    = "{type: s3, value: b.env}"
	)
	for name, c := range map[string]struct{ written, live, external, want string }{
		"nothing":         {"cpu: 256 | user: a", "cpu: 512 | image: ci", "", "cpu: 256 | user: a"},
		"an image":        {"| |", "| image: ci | image: other", "containers.app.image", "| image: ci |"},
		"by name":         {"| |", "| name: side, image: s | name: app, image: a", "containers.*.image", "| image: a | image: s"},
		"a new container": {"| | image: seed", "| image: ci", "containers.*.image", "| image: ci | image: seed"},
		"an old one":      {"|", "| | image: old", "containers.*.image", "|"},
		"a whole one":     {"|", "| | image: injected", "containers.side", "| | image: injected"},
		"absence":         {"cpu: 256 | environment: [{name: SHA, value: 1}]", "|", "task.cpu containers.app.environment.SHA", "|"},
		"a variable":      {"|", "| environment: [{name: SHA, value: 2}, {name: B, value: 1}]", "containers.app.environment.SHA", "| environment: [{name: SHA, value: 2}]"},
		"a prefix": {"| dockerLabels: {ci.a: 1, ci.b: 1, git: 1}", "| dockerLabels: {ci.b: 2, ci.c: 2, git: 2}", "containers.app.dockerLabels.ci.*",
			"| dockerLabels: {ci.b: 2, ci.c: 2, git: 1}"},
		"no half of a health check": {"|", "| healthCheck: {command: [CMD, ok], retries: 5}", "containers.app.healthCheck.retries", "|"},
		"no Docker volume":          {"volumes: [{name: v}] |", "volumes: [{name: v, dockerVolumeConfiguration: {driver: d}}] |", "task.volumes.v.dockerVolumeConfiguration.driver", "volumes: [{name: v}] |"},
		"a position": {"| environmentFiles: [" + fileB + "]", "| environmentFiles: [" + fileA + "," + fileB + "]", "containers.app.environmentFiles.a.env",
			"| environmentFiles: [" + fileA + "," + fileB + "]"},
		"the family":     {"family: null |", "family: live |", "", "family: live |"},
		"another family": {"family: new |", "family: live |", "", "family: new |"},
		"a role's path":  {"taskRoleArn: app |", "taskRoleArn: " + pathRole + "|", "", "taskRoleArn: " + pathRole + "|"},
		"another role":   {"taskRoleArn: team |", "taskRoleArn: " + pathRole + ", executionRoleArn: " + pathRole + "|", "", "taskRoleArn: team |"},
	} {
		got := define(t, c.written).Adopt(define(t, c.live), append(paths(t, strings.Fields(c.external)...), taskdef.Path{}), scope)
		if taskdef.Normalize(got, taskdef.Scope{}) != taskdef.Normalize(define(t, c.want), taskdef.Scope{}) || got.Images()[0].Container != "app" {
			t.Errorf("%s: got %s", name, asJSON(got))
		}
	}
}

func TestTheRequestIsAsWrittenLessBlanks(t *testing.T) {
	d := define(t, `memory: 1 GB, taskRoleArn: '', tags: [],
		volumes: [{name: a, host: {sourcePath: ''}}, {name: b, host: {}, configuredAtLaunch: true}]
		| name: z, essential: true, environment: [{name: B, value: ''}, {name: A, value: "<\t\">"}], repositoryCredentials: {credentialsParameter: ''} |`)
	const want = `{"family":"web","memory":"1 GB","volumes":[{"host":{},"name":"a"},{"configuredAtLaunch":true,"name":"b"}],"containerDefinitions":[` +
		`{"environment":[{"name":"B","value":""},{"name":"A","value":"<\u0009\">"}],"essential":true,"image":"app:1","name":"z"},{"image":"app:1","name":"side"}]}`
	if got := asJSON(d); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if _, err := store(t.Context(), ecssim.Options{}, d); err != nil {
		t.Error(err)
	}
}

func TestAccessors(t *testing.T) {
	d := define(t, "tags: [{key: team, value: a}, {key: bare}] | |")
	changed, found := d.WithFamily("other").WithImage(taskdef.Image{Container: "side", Ref: "side:2"})
	if want := []taskdef.Image{{Container: "app", Ref: "app:1"}, {Container: "side", Ref: "side:2"}}; !found || !slices.Equal(changed.Images(), want) {
		t.Errorf("images: %v", changed.Images())
	}
	if changed.Family() != "other" || d.Family() != "web" || (taskdef.Definition{}).WithFamily("f").Family() != "f" {
		t.Errorf("families: %s and %s", changed.Family(), d.Family())
	}
	if same, found := d.WithImage(taskdef.Image{Container: "none"}); found || same != d {
		t.Error("an image was set on a container that does not exist")
	}
	if !maps.Equal(d.Tags(), map[string]string{"team": "a", "bare": ""}) {
		t.Errorf("tags: %v", d.Tags())
	}
}

func TestRepository(t *testing.T) {
	for ref, want := range map[string]string{
		"nginx": "nginx", "nginx:1": "nginx", "host:5000/app": "host:5000/app", "host:5000/app:1@sha256:ff": "host:5000/app",
	} {
		if got := (taskdef.Image{Ref: ref}).Repository(); got != want {
			t.Errorf("%s: got %s, want %s", ref, got, want)
		}
	}
}

func TestDiffValues(t *testing.T) {
	live := define(t, "cpu: 256 | command: [a], environment: [{name: A, value: 1}] | user: u")
	got := drift(live, define(t, "cpu: 0.5 vCPU | command: [a, b], environment: [{name: B, value: 2}]"), scope)
	want := []taskdef.Change{
		{Path: "task.cpu", Op: taskdef.OpChange, Live: "256", Desired: "512"},
		{Path: "containers.app.command", Op: taskdef.OpChange, Live: `["a"]`, Desired: `["a","b"]`},
		{Path: "containers.app.environment.A", Op: taskdef.OpRemove, Live: "1"},
		{Path: "containers.app.environment.B", Op: taskdef.OpAdd, Desired: "2"},
		{Path: "containers.side", Op: taskdef.OpRemove, Fields: []taskdef.Change{
			{Path: "containers.side.image", Op: taskdef.OpRemove, Live: "app:1"},
			{Path: "containers.side.name", Op: taskdef.OpRemove, Live: "side"},
			{Path: "containers.side.user", Op: taskdef.OpRemove, Live: "u"},
		}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
