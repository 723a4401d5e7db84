package deployer

import (
	"errors"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/internal/testing/gen"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

func TestAnEditRenamesNothing(t *testing.T) {
	live := taskdef.New(&ecs.RegisterTaskDefinitionInput{ContainerDefinitions: []types.ContainerDefinition{
		{Name: new("web"), PortMappings: []types.PortMapping{{ContainerPort: new(int32(80))}}},
	}})
	for path, want := range map[string]error{
		"task.Family":         errRenames,
		"containers.web.name": errRenames,
		"containers.web.portMappings.80/tcp.containerPort": errRenames,
		"containers.web.portMappings.80/tcp.hostPort":      nil,
		"containers.web.portMappings.80/tcp.name":          nil,
	} {
		e, err := NewEdit(nil, map[string]string{path: "81"})
		if err == nil {
			_, err = e.Apply(live)
		}
		if !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", path, err, want)
		}
	}
}

// FuzzEdit holds that --set-external is refused without showing its value, or else sets one value
// that `deploy` can find again in the revision that ECS stores. The seeds are every path there is.
func FuzzEdit(f *testing.F) {
	live := taskdef.New(gen.Full())
	tree.Unpack(tree.Packed(live), tree.Root).Walk(func(path tree.Path, n *tree.Node) {
		f.Add(path.String(), map[tree.Kind]string{tree.String: "hunter2", tree.Int: "+07", tree.Bool: "false"}[n.Type.Kind])
	})
	f.Add("task.Family", "other")
	f.Add("task.tags."+revision.TagPrefix+"failed", "x")
	f.Fuzz(func(t *testing.T, path, value string) {
		e, err := NewEdit(nil, map[string]string{path: value})
		var edited taskdef.Definition
		if err == nil {
			edited, err = e.Apply(live)
		}
		if err != nil {
			if strings.Contains(err.Error(), "hunter2") && !strings.Contains(path, "hunter2") {
				t.Errorf("the error has the value: %v", err)
			}
			return
		}
		canonical := func(d taskdef.Definition) taskdef.Canonical { return taskdef.Normalize(d, taskdef.Scope{}) }
		stored := taskdef.New(edited.Input())
		if again, err := e.Apply(stored); err != nil || len(taskdef.Diff(canonical(stored), canonical(again))) > 0 {
			t.Errorf("%s is not found in the revision that has it: %v", path, err)
		}
		if edited.Family() != live.Family() {
			t.Errorf("%s moves the service to another family", path)
		}
		for key := range e.tags() {
			if strings.HasPrefix(key, revision.TagPrefix) {
				t.Errorf("%s sets one of the reconciler's records", path)
			}
		}
	})
}
