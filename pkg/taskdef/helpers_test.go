package taskdef_test

import (
	"context"
	"reflect"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// scope is the simulator's.
var scope = taskdef.Scope{Partition: "aws", Region: "us-east-1", Account: "123456789012"}

const fargate = "requiresCompatibilities: [FARGATE], networkMode: awsvpc, cpu: 256, memory: 512"

// define reads "task fields | first container's fields | second's …", each in
// YAML's flow style. The containers are named app, side and third unless they
// say otherwise.
func define(t testing.TB, text string) taskdef.Definition {
	t.Helper()
	parts := strings.Split(text, "|")
	in := &ecs.RegisterTaskDefinitionInput{Family: new("web")}
	decode(t, "{"+parts[0]+"}", in)
	for i, part := range parts[1:] {
		c := types.ContainerDefinition{Name: new([]string{"app", "side", "third"}[i%3]), Image: new("app:1")}
		decode(t, "{"+part+"}", &c)
		in.ContainerDefinitions = append(in.ContainerDefinitions, c)
	}
	return taskdef.New(in)
}

// decode fills one of the SDK's structs as leniently as people write: keys in
// any case, numbers as strings and the reverse, nulls and output-only fields.
func decode[T any](t testing.TB, text string, to *T) {
	t.Helper()
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	decodeValue(t, document.Content[0], reflect.ValueOf(to).Elem())
}

func decodeValue(t testing.TB, n *yaml.Node, v reflect.Value) {
	switch kind := v.Kind(); {
	case n.Tag == "!!null":
		v.SetZero()
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		decodeValue(t, n, v.Elem())
	case kind == reflect.Struct:
		for i := 0; i < len(n.Content); i += 2 {
			named := func(name string) bool { return strings.EqualFold(name, n.Content[i].Value) }
			if field := v.FieldByNameFunc(named); field.IsValid() {
				decodeValue(t, n.Content[i+1], field)
			} else if _, outputOnly := reflect.TypeFor[types.TaskDefinition]().FieldByNameFunc(named); !outputOnly {
				t.Fatalf("%s has no field %s", v.Type(), n.Content[i].Value)
			}
		}
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
		for i, item := range n.Content {
			decodeValue(t, item, v.Index(i))
		}
	default:
		n.Tag, n.Style = "", 0
		if err := n.Decode(v.Addr().Interface()); err != nil {
			t.Fatal(err)
		}
	}
}

func paths(t testing.TB, texts ...string) []taskdef.Path {
	t.Helper()
	var parsed []taskdef.Path
	for _, text := range texts {
		path, err := taskdef.ParsePath(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		parsed = append(parsed, path)
	}
	return parsed
}

// drift compares as the reconciler does.
func drift(live, written taskdef.Definition, scope taskdef.Scope) []taskdef.Change {
	return taskdef.Diff(taskdef.Normalize(live, scope), taskdef.Normalize(written.Adopt(live, nil, scope), scope))
}

func client(sim *ecssim.Sim) *ecs.Client {
	return ecs.New(ecs.Options{
		Region:       scope.Region,
		BaseEndpoint: aws.String("http://127.0.0.1"),
		Credentials:  credentials.NewStaticCredentialsProvider("test", "test", ""),
		HTTPClient:   sim.HTTPClient(""),
	})
}

// store returns d as a simulator with these options stores it.
func store(ctx context.Context, opts ecssim.Options, d taskdef.Definition) (taskdef.Definition, error) {
	out, err := client(ecssim.New(opts)).RegisterTaskDefinition(ctx, d.Input())
	if err != nil {
		return taskdef.Definition{}, err
	}
	return taskdef.FromRevision(out.TaskDefinition), nil
}

func asJSON(d taskdef.Definition) string {
	text, _ := d.MarshalJSON() // it has no errors
	return string(text)
}
