package cause

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

func TestDescribe(t *testing.T) {
	const value = "postgres://app:hunter2@db.internal/app"
	definition := taskdef.FromRevision(&types.TaskDefinition{Family: new("web"), ContainerDefinitions: []types.ContainerDefinition{
		{Name: new("init"), Essential: new(false)},
		{Name: new("proxy")},
		{Name: new("web"), Environment: []types.KeyValuePair{{Name: new("DB"), Value: new(value)}}},
	}})
	type containers = []ecsapi.StoppedContainer
	exited := func(list containers) ecsapi.StoppedTask {
		return ecsapi.StoppedTask{StopCode: "EssentialContainerExited", Reason: "Essential container in task exited", Containers: list}
	}
	notStarted := func(reason string) ecsapi.StoppedTask {
		return ecsapi.StoppedTask{StopCode: "TaskFailedToStart", Reason: reason, Containers: containers{{Name: "web"}}}
	}
	padding := strings.Repeat("x", cutByECS)
	for name, c := range map[string]struct {
		task ecsapi.StoppedTask
		want string
	}{
		"not the sidecar that was killed, nor one that is not essential": {
			exited(containers{{Name: "init", ExitCode: new(2)}, {Name: "proxy", ExitCode: new(137)}, {Name: "web", ExitCode: new(1)}}),
			`container "web" exited with code 1`,
		},
		"out of memory": {
			exited(containers{{Name: "proxy", ExitCode: new(1)}, {Name: "web", ExitCode: new(137), Reason: "OutOfMemoryError: Container killed."}}),
			`container "web" exited with code 137: OutOfMemoryError: Container killed`,
		},
		"a container that never ran": {
			ecsapi.StoppedTask{StopCode: "TaskFailedToStart", Containers: containers{{Name: "proxy"}, {Name: "web", Reason: "CannotPullContainerError:\n not found"}}},
			`container "web" did not start: CannotPullContainerError: not found`,
		},
		"an unknown stop code": {
			ecsapi.StoppedTask{StopCode: "New", Reason: "Task failed ELB health checks", Containers: containers{{Name: "web", ExitCode: new(143)}}},
			"a task was stopped: Task failed ELB health checks",
		},
		"a value":                  {notStarted("bad " + value), "a task did not start: bad <containers.web.environment.DB>"},
		"a value that ECS cut off": {notStarted(padding + " " + value[:22]), "a task did not start: " + padding + " <containers.web.environment.DB>"},
		"a secret's value":         {notStarted("invalid environment variable KEY=s3cret\nand more"), "a task did not start: invalid environment variable KEY=…"},
	} {
		if got := describe(c.task, &definition); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	if got := describe(notStarted("bad "+value), nil); got != "a task did not start" {
		t.Errorf("without the definition: got %q", got)
	}
}
