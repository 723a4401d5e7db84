package taskdef_test

import (
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// ECS has rewritten the request and CI has deployed an image since. Only the
// variable is drift.
func Example() {
	written := taskdef.New(&ecs.RegisterTaskDefinitionInput{
		Memory:      new("1 GB"),
		TaskRoleArn: new("web"),
		ContainerDefinitions: []types.ContainerDefinition{{
			Name:        new("app"),
			Image:       new("example/app:1"),
			Environment: []types.KeyValuePair{{Name: new("LOG_LEVEL"), Value: new("debug")}},
		}},
	})
	revision := &types.TaskDefinition{
		TaskDefinitionArn: new("arn:aws:ecs:us-east-1:123456789012:task-definition/web:7"),
		Family:            new("web"),
		Memory:            new("1024"),
		TaskRoleArn:       new("arn:aws:iam::123456789012:role/web"),
		ContainerDefinitions: []types.ContainerDefinition{{
			Name:         new("app"),
			Image:        new("example/app:2"),
			Essential:    new(true),
			PortMappings: []types.PortMapping{},
			Environment:  []types.KeyValuePair{{Name: new("LOG_LEVEL"), Value: new("info")}},
		}},
	}

	live, scope := taskdef.FromRevision(revision), taskdef.ScopeOf(*revision.TaskDefinitionArn)
	desired := written.Adopt(live, []taskdef.Path{taskdef.ImagePath("app")}, scope)
	for _, c := range taskdef.Diff(taskdef.Normalize(live, scope), taskdef.Normalize(desired, scope)) {
		fmt.Println(c.Op, c.Path, c.Live, "->", c.Desired)
	}
	fmt.Println("would register", desired.Family(), "with", desired.Images()[0].Ref)
	// Output:
	// change containers.app.environment.LOG_LEVEL info -> debug
	// would register web with example/app:2
}
