package taskdef_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"pgregory.net/rapid"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/internal/testing/gen"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

var inputs = rapid.OneOf(gen.Accepted(), gen.Any(), gen.Wild())

func canonical(in *ecs.RegisterTaskDefinitionInput) taskdef.Canonical {
	return taskdef.Normalize(taskdef.New(in), scope)
}

func TestNormalizingTwiceChangesNothing(t *testing.T) {
	gen.Check(t, func(t *rapid.T) {
		once := canonical(inputs.Draw(t, "in"))
		if twice := taskdef.Normalize(once.Definition(), scope); twice != once {
			t.Fatalf("%+v", taskdef.Diff(once, twice))
		}
		if once.Without(nil) != once {
			t.Fatal("Without nothing changed it")
		}
	})
}

func TestARequestEqualsItsStoredForm(t *testing.T) {
	gen.Check(t, func(t *rapid.T) {
		in := gen.Accepted().Draw(t, "in")
		quirks := ecssim.RandomQuirks(rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "quirks"), 0)))
		// These two change the meaning, so the reconciler must learn them from ECS's reply.
		quirks.DropEmptyVariables = false
		if len(in.RequiresCompatibilities) != 1 || in.RequiresCompatibilities[0] != types.CompatibilityFargate {
			quirks.FillVersionConsistency = false
		}
		written := taskdef.New(in)
		live, err := store(t.Context(), ecssim.Options{Quirks: quirks}, written)
		if changes := drift(live, written, scope); err != nil || changes != nil {
			t.Fatalf("with %v: %v %+v", quirks, err, changes)
		}
	})
}

// An imported spec is the canonical form, so ECS must take that too.
func TestTheCanonicalFormCanBeRegistered(t *testing.T) {
	gen.Check(t, func(t *rapid.T) {
		in := gen.Accepted().Draw(t, "in")
		want := canonical(in)
		// The generator's names and ARNs are any text, which earns them warnings.
		warned := func(p taskdef.Problem) bool {
			return slices.ContainsFunc(taskdef.Validate(taskdef.New(in)), func(q taskdef.Problem) bool { return !q.Refused && q.Check == p.Check })
		}
		for _, p := range taskdef.Validate(want.Definition()) {
			if p.Refused || !warned(p) {
				t.Fatalf("%+v", p)
			}
		}
		live, err := store(t.Context(), ecssim.Options{}, want.Definition())
		if changes := taskdef.Diff(taskdef.Normalize(live, scope), want); err != nil || changes != nil {
			t.Fatalf("%v %+v", err, changes)
		}
	})
}

func TestInputKeepsTheMeaning(t *testing.T) {
	gen.Check(t, func(t *rapid.T) {
		d := taskdef.New(rapid.OneOf(gen.Accepted(), gen.Any()).Draw(t, "in"))
		again := taskdef.New(d.Input())
		if changes := drift(d, again, scope); changes != nil || asJSON(again) != asJSON(d) {
			t.Fatalf("%+v\n%s\n%s", changes, asJSON(d), asJSON(again))
		}
	})
}

func TestNothingFailsOnWildInput(t *testing.T) {
	gen.Check(t, func(t *rapid.T) {
		d := taskdef.New(gen.Wild().Draw(t, "in"))
		for _, p := range taskdef.Validate(d) {
			if p.Path == "" || strings.Contains(p.Message, "\n") {
				t.Fatalf("malformed problem %+v", p)
			}
		}
		if !json.Valid([]byte(asJSON(d))) {
			t.Fatalf("not JSON: %s", asJSON(d))
		}
	})
}

func TestOrderMeansNothingInASet(t *testing.T) {
	gen.Check(t, func(t *rapid.T) {
		in := inputs.Draw(t, "in")
		root := tree.FromInput(in)
		root.Walk(func(_ tree.Path, n *tree.Node) {
			if !n.Type.Ordered {
				slices.Reverse(n.Items)
			}
		})
		if a, b := canonical(in), canonical(root.Input()); a != b {
			t.Fatalf("%+v", taskdef.Diff(a, b))
		}
	})
}

func TestEqualityDiffAndHashAgree(t *testing.T) {
	gen.Check(t, func(t *rapid.T) {
		in := inputs.Draw(t, "in")
		// Removing one node gives a near miss, and often the same meaning.
		root := tree.FromInput(in)
		var nodes []*tree.Node
		root.Walk(func(_ tree.Path, n *tree.Node) { nodes = append(nodes, n) })
		gone := nodes[rapid.IntRange(0, 1<<20).Draw(t, "node")*7919%len(nodes)]
		root.Walk(func(_ tree.Path, n *tree.Node) { n.DeleteFunc(func(c *tree.Node) bool { return c == gone }) })

		a, b := canonical(in), canonical(root.Input())
		there, back := taskdef.Diff(a, b), taskdef.Diff(b, a)
		if equal := a == b; equal != (there == nil) || equal != (a.Hash() == b.Hash()) || len(there) != len(back) {
			t.Fatalf("equal: %t, hashes: %s %s, changes: %+v and %+v", equal, a.Hash(), b.Hash(), there, back)
		}
	})
}

func TestChangingAnyFieldIsDriftThere(t *testing.T) {
	for _, l := range leaves(gen.Full()) {
		l.checkChange(t)
	}
	gen.Check(t, func(t *rapid.T) {
		all := leaves(gen.Accepted().Draw(t, "in"))
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, 1<<20), 10, 10).Draw(t, "fields") {
			all[i*7919%len(all)].checkChange(t)
		}
	})
}

// A leaf is a scalar in a definition.
type leaf struct {
	root, node *tree.Node
	path       tree.Path
}

// leaves returns the scalars that have an effect.
func leaves(in *ecs.RegisterTaskDefinitionInput) []leaf {
	var all []leaf
	root := tree.FromInput(in)
	root.Walk(func(path tree.Path, n *tree.Node) {
		if !n.Type.Scalar() {
			return
		}
		parent := root.Get(path[:len(path)-1]...)
		switch {
		case parent == nil:
		case parent.Type.Name == "tags",
			parent.Type.Name == "restartPolicy" && n.Key != "enabled" && parent.Str("enabled") == "false",
			n.Type.Name == "swappiness" && parent.Get("maxSwap") == nil,
			n.Type.Name == "autoprovision" && parent.Str("scope") != "shared":
			return
		}
		all = append(all, leaf{root, n, slices.Clone(path)})
	})
	return all
}

func (l leaf) checkChange(t rapid.TB) {
	before, was := canonical(l.root.Input()), l.node.Text
	defer func() { l.node.Text = was }()
	switch {
	case l.node.Type.Kind == tree.Bool:
		l.node.Text = strconv.FormatBool(was == "false")
	case l.node.Type.Name == "protocol" && was == "tcp":
		l.node.Text = "udp"
	default:
		l.node.Text = "424242"
	}

	// An ordered list changes as a whole, and an item with a new identity is another item.
	want, exact := l.path, true
	for i := len(l.path) - 1; i > 0; i-- {
		if list := l.root.Get(l.path[:i]...); list.Type.Key != nil && (list.Type.Ordered || list.Type.Key(list.Get(l.path[i])) != l.path[i]) {
			want, exact = l.path[:i], list.Type.Ordered
		}
	}
	// These also decide what other fields mean.
	reaches := slices.Contains([]string{"networkMode", "requiresCompatibilities", "scope", "enabled", "attestationPolicy"}, want[len(want)-1])

	changes := taskdef.Diff(before, canonical(l.root.Input()))
	at := func(c taskdef.Change) bool { return c.Path == want.String() }
	there := func(c taskdef.Change) bool {
		// An item that restated a default arrives whole, with the path among its fields.
		return at(c) || slices.ContainsFunc(c.Fields, at) || !exact && strings.HasPrefix(c.Path, want.String()+".")
	}
	if !slices.ContainsFunc(changes, there) || !reaches && slices.ContainsFunc(changes, func(c taskdef.Change) bool { return !there(c) }) {
		t.Errorf("%s from %q to %q: got %+v", l.path, was, l.node.Text, changes)
	}
}
