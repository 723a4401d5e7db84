package spec_test

import (
	"encoding/json"
	"reflect"
	"strconv"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/google/go-cmp/cmp"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A filler gives every field of the SDK's types a value of its own.
type filler struct {
	t     *testing.T
	count int
}

// fill sets v, and returns how it is written, under the SDK's field names.
func (f *filler) fill(v reflect.Value) any {
	f.count++
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return f.fill(v.Elem())
	case reflect.String:
		v.SetString("v" + strconv.Itoa(f.count))
		if values := v.MethodByName("Values"); values.IsValid() {
			v.Set(values.Call(nil)[0].Index(0))
		}
	case reflect.Int32:
		v.SetInt(int64(f.count))
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{"Key.a": strconv.Itoa(f.count)}))
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		return []any{f.fill(v.Index(0)), f.fill(v.Index(1))}
	case reflect.Struct:
		written := map[string]any{}
		for field, value := range v.Fields() {
			if field.IsExported() {
				written[field.Name] = f.fill(value)
			}
		}
		return written
	default:
		if v.Type() != reflect.TypeFor[types.SharingStrategy]() {
			f.t.Fatalf("the SDK has a type that this test cannot fill: %s", v.Type())
		}
		member := new(types.SharingStrategyMemberNvidiaMps)
		v.Set(reflect.ValueOf(member))
		return map[string]any{"nvidiaMps": f.fill(reflect.ValueOf(&member.Value).Elem())}
	}
	return v.Interface()
}

// everyField returns a request with every field set, as JSON and as a spec.
func everyField(t *testing.T) (in *ecs.RegisterTaskDefinitionInput, request, document string) {
	asJSON := func(v any) string {
		data, err := json.Marshal(v)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	in = new(ecs.RegisterTaskDefinitionInput)
	task := (&filler{t: t}).fill(reflect.ValueOf(in).Elem()).(map[string]any)
	request = asJSON(task)
	containers := task["ContainerDefinitions"].([]any)
	delete(task, "ContainerDefinitions")
	return in, request, service("web", "task: "+asJSON(task), "container: "+asJSON(containers[0]), "extraContainers: "+asJSON(containers[1:]))
}

func TestEveryFieldOfTheSDKSurvives(t *testing.T) {
	want, request, document := everyField(t)
	all := cmp.Exporter(func(reflect.Type) bool { return true })
	if diff := cmp.Diff(want, only(t, load(document)).Definition.Input(), all); diff != "" {
		t.Errorf("from a spec (-want +got):\n%s", diff)
	}
	definition, _ := spec.ReadDefinition(files(request)[0])
	if diff := cmp.Diff(want, definition.Input(), all); diff != "" {
		t.Errorf("from a request (-want +got):\n%s", diff)
	}
}
