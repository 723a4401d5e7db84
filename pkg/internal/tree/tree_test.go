package tree_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"pgregory.net/rapid"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/internal/testing/gen"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

func client(sim *ecssim.Sim) *ecs.Client {
	return ecs.New(ecs.Options{
		Region:       "us-east-1",
		BaseEndpoint: aws.String("http://127.0.0.1"),
		Credentials:  credentials.NewStaticCredentialsProvider("test", "test", ""),
		HTTPClient:   sim.HTTPClient(""),
	})
}

func sameTree(a, b *tree.Node) bool {
	return a.Type == b.Type && a.Key == b.Key && a.Text == b.Text && a.Pos == b.Pos && slices.EqualFunc(a.Items, b.Items, sameTree)
}

func TestPackRoundTrip(t *testing.T) {
	gen.Check(t, func(t *rapid.T) {
		root := tree.FromInput(gen.Wild().Draw(t, "in"))
		var line int32
		step := rapid.Int32Range(0, 10_000).Draw(t, "step")
		root.Walk(func(_ tree.Path, n *tree.Node) {
			line += step
			n.Pos = tree.Pos{Origin: line / 7, Line: line, Column: line / 3}
		})
		packed := tree.Pack(root)
		got := tree.Unpack(packed, tree.Root)
		if !sameTree(got, root) || !sameTree(got.Clone(), root) || tree.Pack(got) != packed {
			t.Fatalf("got %s", got.AppendJSON(nil))
		}

		if !sameTree(tree.Select(packed, tree.Root), root) {
			t.Fatal("selecting everything lost something")
		}
		want := root.Clone()
		want.DeleteFunc(func(n *tree.Node) bool { return n.Key != "containers" })
		for _, container := range want.All("containers") {
			container.DeleteFunc(func(n *tree.Node) bool { return n.Key != "logConfiguration" })
		}
		if some := tree.Select(packed, tree.Root, "containers", "*", "logConfiguration"); !sameTree(some, want) {
			t.Fatalf("selected %s", some.AppendJSON(nil))
		}

		// Unpacked nodes share slabs, yet growing one must not touch its neighbour.
		for _, n := range []*tree.Node{got, root} {
			n.Ensure("task").Ensure("runtimePlatform").Ensure("cpuArchitecture").Text = "ARM64"
		}
		if !sameTree(got, root) {
			t.Fatalf("after an edit, got %s", got.AppendJSON(nil))
		}
	})
}

func TestInputRoundTrip(t *testing.T) {
	gen.Check(t, func(t *rapid.T) {
		in := rapid.OneOf(gen.Any(), gen.Accepted()).Draw(t, "in")
		if root := tree.FromInput(in); !reflect.DeepEqual(root.Input(), in) {
			t.Fatalf("got %s", root.AppendJSON(nil))
		}
	})
}

// The names are derived from Go's, so only the wire can say that they are right.
func TestJSONIsWhatTheSDKSends(t *testing.T) {
	ctx := t.Context()
	check := func(t rapid.TB, in *ecs.RegisterTaskDefinitionInput) {
		sim := ecssim.New(ecssim.Options{Lenient: true})
		if _, err := client(sim).RegisterTaskDefinition(ctx, in); err != nil {
			t.Fatal(err)
		}
		var got, want any
		ours, sent := tree.FromInput(in).AppendJSON(nil), sim.Writes()[0].Body
		if err := errors.Join(json.Unmarshal(ours, &got), json.Unmarshal(sent, &want)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%v\n got %s\nwant %s", err, ours, sent)
		}
	}
	check(t, gen.Full())
	gen.Check(t, func(t *rapid.T) { check(t, gen.Any().Draw(t, "in")) })
}

// Otherwise a spec would pass validation, and fail when it is registered.
func TestWhatTheSDKRequiresIsMarked(t *testing.T) {
	api := client(ecssim.New(ecssim.Options{Lenient: true}))
	root, tried := tree.FromInput(gen.Full()), map[*tree.Type]bool{}
	root.Walk(func(path tree.Path, n *tree.Node) {
		all := n.Items
		for i, c := range all {
			if n == root || n.Type.Kind != tree.Object || tried[c.Type] || c.Key == "family" { // a service supplies that
				continue
			}
			tried[c.Type] = true
			n.Items = slices.Delete(slices.Clone(all), i, i+1)
			if _, err := api.RegisterTaskDefinition(t.Context(), root.Input()); err != nil && !c.Type.Required {
				t.Errorf("%s.%s is not marked as required: %v", path, c.Key, err)
			}
			n.Items = all
		}
	})
}

// Reflection cannot list a union's members, so this reads the SDK's source.
func TestEveryUnionMemberIsKnown(t *testing.T) {
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Dir}}", "github.com/aws/aws-sdk-go-v2/service/ecs/types").Output()
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile(filepath.Join(string(bytes.TrimSpace(dir)), "types.go"))
	if err != nil {
		t.Fatal(err)
	}
	var members []string
	for _, m := range regexp.MustCompile(`(?m)^type SharingStrategyMember(\w+) struct`).FindAllSubmatch(source, -1) {
		members = append(members, string(m[1]))
	}
	if known := tree.Container.At("resourceRequirements.*.sharingStrategy").FieldNames(); !slices.EqualFunc(members, known, strings.EqualFold) {
		t.Errorf("the SDK has %v and the schema %v; add the rest to unions", members, known)
	}
}

func TestKeysAreDistinct(t *testing.T) {
	gen.Check(t, func(t *rapid.T) {
		list := &tree.Node{Type: tree.Root.Child("containers")}
		for _, name := range rapid.SliceOf(rapid.SampledFrom([]string{"a", "a#2", "a#3", "a#2#2", ""})).Draw(t, "names") {
			item := &tree.Node{Type: tree.Container}
			item.Ensure("name").Text = name
			list.Items = append(list.Items, item)
		}
		if list.Rekey(); len(list.Index()) != len(list.Items) {
			t.Fatalf("%d items have %d keys", len(list.Items), len(list.Index()))
		}
	})
}

func TestRemoveCounts(t *testing.T) {
	for text, want := range map[string]int{"task.cpu": 1, "containers.*.environment.*": 4, "containers.*.dockerLabels.dotted.key": 2, "containers.none.image": 0} {
		path, err := tree.ParsePath(text)
		if err != nil {
			t.Fatal(err)
		}
		if root := tree.FromInput(gen.Full()); root.Remove(path) != want || root.Remove(path) != 0 {
			t.Errorf("%s: want %d removed, and then none", text, want)
		}
	}
}
