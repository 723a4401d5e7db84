package report

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsreconciler/ecsreconciler/internal/sourcestatus"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

type format func(io.Writer, Fleet, Options) error

var formats = map[string]format{"txt": Text, "json": JSON, "md": Markdown}

func render(t *testing.T, write format, f Fleet, opts Options) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out, f, opts); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

var usualCode = map[reconcile.State]reconcile.Code{
	reconcile.InSync: reconcile.CodeMatchesSpec, reconcile.Drifted: reconcile.CodeChangePending,
	reconcile.Invalid: reconcile.CodeInvalidSpec, reconcile.Error: reconcile.CodeAccessDenied,
}

func service(name string, state reconcile.State, reason string, changes ...taskdef.Change) reconcile.Status {
	s := reconcile.Status{
		Key:   spec.Key{Target: spec.DefaultTarget, Cluster: "prod", Name: name},
		State: state, Code: usualCode[state], Reason: reason, Changes: changes,
	}
	if state != reconcile.Invalid && state != reconcile.Error && state != reconcile.Missing {
		s.Compared, s.Revision = true, name+":7"
	}
	return s
}

// many returns n services named s0, s1 and so on.
func many(n int, state reconcile.State, reason string, changes ...taskdef.Change) Fleet {
	var f Fleet
	for i := range n {
		f.Services = append(f.Services, service(fmt.Sprint("s", i), state, reason, changes...))
	}
	return f
}

func changed(path, live, desired string) taskdef.Change {
	return taskdef.Change{Path: path, Op: taskdef.OpChange, Live: live, Desired: desired}
}

func added(path, value string, fields ...taskdef.Change) taskdef.Change {
	return taskdef.Change{Path: path, Op: taskdef.OpAdd, Desired: value, Fields: fields}
}

// mixed has one of everything that a plan can say.
func mixed() Fleet {
	api := service("api", reconcile.Drifted, "api:7 differs from the spec in 6 fields; `apply` or the daemon rolls the spec out",
		changed("task.cpu", "256", "512"),
		changed("containers.api.command", `["serve"]`, `["serve","--port","80"]`),
		changed("containers.api.environment.DB_PASSWORD", "old-one", "new-one"),
		added("containers.api.environment.EMPTY", ""),
		taskdef.Change{Path: "containers.api.environment.MOTD", Op: taskdef.OpRemove, Live: "two\nlines"},
		added("containers.otel", "",
			added("containers.otel.environment.API_KEY", "abc"),
			added("containers.otel.image", "example/otel:1.4"),
			added("containers.otel.portMappings.4317/tcp", "", added("containers.otel.portMappings.4317/tcp.containerPort", "4317"))),
	)
	api.Warnings = []string{"The circuit breaker is off, so a bad rollout is not rolled back."}

	web := service("web", reconcile.InSync, "It matches the spec.")
	web.Key.Target = "eu"
	web.Images = []reconcile.Image{
		{Container: "web", Live: "example/web:42", Declared: "example/web:1", CIOwned: true},
		{Container: "proxy", Live: "example/proxy:2", Declared: "example/proxy:2"},
	}

	typo := spec.Problem{Position: spec.Position{File: "templates/job.yaml", Line: 9, Column: 5}, Path: "task.cpus", Message: `unknown field; did you mean "cpu"?`}
	invalid := "the service is left alone until its spec is fixed: " + typo.String()
	cron, mailer := service("cron", reconcile.Invalid, invalid), service("mailer", reconcile.Invalid, invalid)
	cron.Problems, mailer.Problems = []spec.Problem{typo}, []spec.Problem{typo}

	const denied = "AWS denied ecs:DescribeServices. Check the role's policy."
	return Fleet{
		Source: sourcestatus.Status{Problems: []spec.Problem{
			{Position: spec.Position{File: "api.yaml", Line: 4, Column: 3}, Path: "task.revision", Message: "ignored, since ECS sets it", Warning: true},
			typo,
		}},
		Services: []reconcile.Status{
			api, cron, service("docs", reconcile.InSync, "It matches the spec."), mailer,
			service("queue", reconcile.Error, denied), service("search", reconcile.Error, denied), web,
		},
	}
}

func TestPlans(t *testing.T) {
	for extension, write := range formats {
		t.Run(extension, func(t *testing.T) {
			file, got := filepath.Join("testdata", "plan."+extension), render(t, write, mixed(), Options{})
			if *update {
				if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			equal(t, got, string(want))
		})
	}
}

func TestFailedWriteIsReported(t *testing.T) {
	r, closed := io.Pipe()
	r.Close()
	for extension, write := range formats {
		if write(closed, Fleet{}, Options{}) == nil {
			t.Errorf("%s: no error", extension)
		}
	}
}

func TestReportsLeaveTheFleetAlone(t *testing.T) {
	f := mixed()
	for _, write := range formats {
		render(t, write, f, Options{})
	}
	if diff := cmp.Diff(mixed(), f); diff != "" {
		t.Error(diff)
	}
}
