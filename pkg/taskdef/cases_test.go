package taskdef_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

func TestCases(t *testing.T) {
	files, err := filepath.Glob("../../testdata/cases/*.json")
	if err != nil || len(files) == 0 {
		t.Fatalf("found no cases: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			var c struct {
				Verdict, Why  string
				Written, Live json.RawMessage
			}
			data, err := os.ReadFile(file)
			if err == nil {
				err = json.Unmarshal(data, &c)
			}
			if err != nil {
				t.Fatal(err)
			}
			var in ecs.RegisterTaskDefinitionInput
			decode(t, string(c.Written), &in)
			written := taskdef.New(&in)
			live, scope := describe(t, c.Live)

			changes := drift(live, written, scope)
			if got := map[bool]string{true: "same", false: "different"}[changes == nil]; got != c.Verdict {
				t.Errorf("got %s, want %s: %s\n%+v", got, c.Verdict, c.Why, changes)
			}
			for _, p := range append(taskdef.Validate(written), taskdef.Validate(live)...) {
				if p.Refused {
					t.Errorf("refused: %+v", p)
				}
			}
		})
	}
}

// describe returns a revision as the SDK reads it off the wire.
func describe(t *testing.T, revision json.RawMessage) (taskdef.Definition, taskdef.Scope) {
	t.Helper()
	sim := ecssim.New(ecssim.Options{})
	loaded, err := sim.Load(revision, nil)
	if err != nil {
		t.Fatal(err)
	}
	out, err := client(sim).DescribeTaskDefinition(t.Context(), &ecs.DescribeTaskDefinitionInput{TaskDefinition: &loaded.ARN})
	if err != nil {
		t.Fatal(err)
	}
	return taskdef.FromRevision(out.TaskDefinition), taskdef.ScopeOf(*out.TaskDefinition.TaskDefinitionArn)
}
