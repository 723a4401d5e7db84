package taskdef_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/ecsreconciler/ecsreconciler/internal/testing/gen"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// goodPaths has each path's own spelling, where that is another.
var goodPaths = map[string]string{
	"task.cpu":                                            "",
	"task.volumes.data":                                   "",
	"Task.ExecutionRoleARN":                               "task.executionRoleArn",
	"containers.App.Environment.Log_Level":                "containers.App.environment.Log_Level",
	"containers.*.environment.OTEL_*":                     "",
	"containers.app.dockerLabels.com.example.version":     "",
	"containers.app.portMappings.80/tcp":                  "",
	"containers.app.portMappings.8000-8010/udp#2.name":    "",
	"containers.app.portMappings.*.hostPort":              "",
	"containers.app.mountPoints./etc/conf.d.ReadOnly":     "containers.app.mountPoints./etc/conf.d.readOnly",
	"containers.app.ulimits.nofile.softLimit":             "",
	"containers.app.ulimits.n*":                           "",
	"containers.app.logConfiguration.secretOptions.a.b":   "",
	"containers.app.environmentFiles.arn:aws:s3:::b/.env": "",
}

var badPaths = map[string]string{
	"":                               "is empty",
	"task..cpu":                      "is empty",
	"containers.app.environment.":    "is empty",
	"container.app":                  `did you mean "containers"?`,
	"task.cpus":                      `did you mean "cpu"?`,
	"task.*":                         "unknown field",
	"task.containerDefinitions":      "unknown field",
	"task.cpu.units":                 "cpu is a single value",
	"containers.app.command.0":       "command is one whole list",
	"containers.*-proxy.image":       "can only end a prefix",
	"containers.app.portMappings.80": "write it like 80/tcp",
	"containers.app.ulimits.nofiles": `did you mean "nofile"?`,
}

func TestParsePath(t *testing.T) {
	for text, want := range goodPaths {
		if want == "" {
			want = text
		}
		if got := paths(t, text)[0].String(); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
	for text, want := range badPaths {
		if _, err := taskdef.ParsePath(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	if !reflect.DeepEqual(taskdef.ImagePath("app"), paths(t, "containers.app.image")[0]) {
		t.Error("ImagePath differs from the parsed path")
	}
}

// People copy paths from a plan into externalFields.
func TestEveryPathInADiffNamesItsField(t *testing.T) {
	full := canonical(gen.Full())
	var check func([]taskdef.Change)
	check = func(changes []taskdef.Change) {
		for _, c := range changes {
			if full.Without(paths(t, c.Path)) == full {
				t.Errorf("%s names nothing", c.Path)
			}
			check(c.Fields)
		}
	}
	changes := taskdef.Diff(full, taskdef.Canonical{})
	if len(changes) == 0 {
		t.Fatal("no changes")
	}
	check(changes)
}

func FuzzParsePath(f *testing.F) {
	for _, table := range []map[string]string{goodPaths, badPaths} {
		for text := range table {
			f.Add(text)
		}
	}
	live := taskdef.New(gen.Full())
	written := define(f, "| name: "+live.Images()[0].Container+" |")
	f.Fuzz(func(t *testing.T, text string) {
		path, err := taskdef.ParsePath(text)
		if err != nil {
			if strings.Contains(err.Error(), "\n") {
				t.Errorf("the error has several lines: %q", err)
			}
			return
		}
		external := paths(t, path.String())
		if !strings.EqualFold(path.String(), text) || !reflect.DeepEqual(external[0], path) {
			t.Errorf("%q reads as %q, and that as %q", text, path, external[0])
		}
		once := written.Adopt(live, external, scope)
		if twice := once.Adopt(live, external, scope); twice != once {
			t.Errorf("adopting %q twice changes it again", path)
		}
	})
}
