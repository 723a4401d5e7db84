package taskdef_test

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/google/go-cmp/cmp"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/internal/testing/gen"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// The schema follows the SDK by itself, but what a new field means is for a
// person to decide. testdata/fields.txt records each decision.
func TestEverySDKFieldHasADecision(t *testing.T) {
	recorded, err := os.ReadFile("testdata/fields.txt")
	if err != nil {
		t.Fatal(err)
	}
	got := slices.Concat(decisions("task", tree.Task), decisions("containers", tree.Root.Child("containers")))
	for field := range reflect.TypeFor[types.TaskDefinition]().Fields() {
		if _, sent := reflect.TypeFor[ecs.RegisterTaskDefinitionInput]().FieldByName(field.Name); !sent {
			got = append(got, "TaskDefinition."+field.Name+": output only")
		}
	}
	want := strings.FieldsFunc(string(recorded), func(r rune) bool { return r == '\n' || r == '\r' })
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("testdata/fields.txt (-) differs from the SDK and the rules (+); see docs/normalization.md:\n%s", diff)
	}
}

// decisions returns a line for each field at or under a place.
func decisions(place string, t *tree.Type) []string {
	var how []string
	switch {
	case t.Kind == tree.Map:
		how = append(how, "map")
	case t.Kind == tree.List && t.Ordered:
		how = append(how, "ordered")
	case t.Kind == tree.List:
		how = append(how, "set")
	}
	for _, rule := range taskdef.Rules() {
		if slices.Contains(rule.Places, place) {
			how = append(how, fmt.Sprintf("rule %q", rule.Name))
		}
	}
	if how == nil && t.Scalar() && t.Name != "" {
		how = append(how, "as written")
	}
	var lines []string
	if how != nil {
		lines = append(lines, place+": "+strings.Join(how, ", "))
	}
	if t.Elem != nil {
		lines = append(lines, decisions(place+".*", t.Elem)...)
	}
	for _, f := range t.Fields {
		lines = append(lines, decisions(place+"."+f.Name, f)...)
	}
	return lines
}

func TestEverySDKFieldComesBackFromARevision(t *testing.T) {
	in := gen.Full()
	written := taskdef.New(in)
	if !reflect.DeepEqual(written.Input(), in) {
		t.Errorf("the request lost a field: %s", asJSON(written))
	}
	live, err := store(t.Context(), ecssim.Options{Lenient: true}, written)
	if changes := drift(live, written, scope); err != nil || changes != nil {
		t.Errorf("%v %+v", err, changes)
	}
}

func TestTheManualHasEveryRule(t *testing.T) {
	manual, err := os.ReadFile("../../docs/normalization.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(manual), "\n## Rules")
	table, _, _ = strings.Cut(table, "\n## ")
	var documented, want []string
	for line := range strings.Lines(table) {
		if cells := strings.Split(line, " | "); len(cells) == 3 && cells[0] != "| Rule" {
			documented = append(documented, cells[0][2:]+": "+strings.TrimRight(cells[2], " |\r\n"))
		}
	}
	for _, rule := range taskdef.Rules() {
		want = append(want, rule.Name+": "+rule.Evidence)
	}
	if diff := cmp.Diff(documented, want); diff != "" {
		t.Errorf("docs/normalization.md (-) differs from the rules (+):\n%s", diff)
	}
}
