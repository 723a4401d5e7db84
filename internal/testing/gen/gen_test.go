package gen_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"pgregory.net/rapid"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/internal/testing/gen"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

func client(opts ecssim.Options) *ecs.Client {
	return ecs.New(ecs.Options{
		Region:       "us-east-1",
		BaseEndpoint: aws.String("http://127.0.0.1"),
		Credentials:  credentials.NewStaticCredentialsProvider("test", "test", ""),
		HTTPClient:   ecssim.New(opts).HTTPClient(""),
	})
}

// unmended are the checks whose warnings the generator may earn, since its names, ARNs and
// options are any text, and its containers know little of each other.
var unmended = []string{"arn-format", "parameter-name", "image-format", "awslogs-options", "execution-role", "log-router", "host-port", "container-size", "volume-settings"}

func TestAcceptedIsAccepted(t *testing.T) {
	gen.Check(t, func(t *rapid.T) {
		in := gen.Accepted().Draw(t, "in")
		for _, p := range taskdef.Validate(taskdef.New(in)) {
			if p.Refused || !slices.Contains(unmended, p.Check) {
				t.Fatalf("Validate: %+v", p)
			}
		}
		if _, err := client(ecssim.Options{}).RegisterTaskDefinition(t.Context(), in); err != nil {
			t.Fatal(err)
		}
	})
}

func TestAnyAndFullCanBeSent(t *testing.T) {
	lenient := client(ecssim.Options{Lenient: true})
	if _, err := lenient.RegisterTaskDefinition(t.Context(), gen.Full()); err != nil {
		t.Error(err)
	}
	gen.Check(t, func(t *rapid.T) {
		if _, err := lenient.RegisterTaskDefinition(t.Context(), gen.Any().Draw(t, "in")); err != nil {
			t.Fatal(err)
		}
	})
}

func TestEveryFieldIsGenerated(t *testing.T) {
	full := map[string]bool{}
	noteFields(reflect.ValueOf(gen.Full()), "", full)
	for name, g := range map[string]*rapid.Generator[*ecs.RegisterTaskDefinitionInput]{"Accepted": gen.Accepted(), "Any": gen.Any(), "Wild": gen.Wild()} {
		seen := map[string]bool{}
		for seed := range 500 {
			noteFields(reflect.ValueOf(g.Example(seed)), "", seen)
		}
		for path, set := range full {
			if !set || !seen[path] {
				t.Errorf("%s: set by Full: %t, by %s: %t", path, set, name, seen[path])
			}
		}
	}
}

// noteFields records, for each field under v, whether it was ever set.
func noteFields(v reflect.Value, path string, set map[string]bool) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		noteFields(v.Elem(), path, set)
	case reflect.Slice:
		for _, item := range v.Seq2() {
			noteFields(item, path, set)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if at := path + "." + field.Name; field.IsExported() {
				set[at] = set[at] || !value.IsZero()
				noteFields(value, at, set)
			}
		}
	}
}
