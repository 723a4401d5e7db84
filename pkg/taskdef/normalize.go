package taskdef

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

// A Scope is the account and region in which bare role and parameter names
// are read. In the zero Scope they stay as they are written.
type Scope struct{ Partition, Region, Account string }

// ScopeOf returns the scope of a resource, or the zero Scope if that is no ARN.
func ScopeOf(resource string) Scope {
	a, _ := arn.Parse(resource) // zero on error
	return Scope{Partition: a.Partition, Region: a.Region, Account: a.AccountID}
}

func (s Scope) role(name string) string {
	return "arn:" + s.Partition + ":iam::" + s.Account + ":role/" + strings.TrimPrefix(name, "/")
}

func (s Scope) parameter(name string) string {
	return "arn:" + s.Partition + ":ssm:" + s.Region + ":" + s.Account + ":parameter/" + strings.TrimPrefix(name, "/")
}

// Canonical is the meaning of a definition: sorted, and without its tags or
// anything that restates a default. Two are == exactly when [Diff] finds nothing.
type Canonical struct{ def Definition }

// Normalize returns the meaning of d.
func Normalize(d Definition, scope Scope) Canonical {
	root := d.unpack()
	compatibilities := root.All("task", "requiresCompatibilities")
	task := setting{
		scope:       scope,
		networkMode: root.Str("task", "networkMode"),
		fargateOnly: len(compatibilities) > 0 && !slices.ContainsFunc(compatibilities, func(n *tree.Node) bool { return n.Text != "FARGATE" }),
	}
	normalize(root, task)
	return Canonical{pack(root)}
}

// Definition returns the shortest definition with the meaning c.
func (c Canonical) Definition() Definition { return c.def }

// Without returns c less the fields at paths.
func (c Canonical) Without(paths []Path) Canonical {
	root := c.def.unpack()
	for _, path := range paths {
		if len(path.keys) > 0 {
			root.Remove(path.keys)
		}
	}
	tidy(root)
	return Canonical{pack(root)}
}

// tidy restores the canonical shape after a removal. It applies no rule, since
// what a rule reads may be what was removed.
func tidy(n *tree.Node) {
	for _, c := range n.Items {
		tidy(c)
	}
	n.DeleteFunc(hollow)
	order(n)
}

// Hash returns 32 hexadecimal digits that identify c.
func (c Canonical) Hash() string {
	sum := sha256.Sum256(c.def.unpack().AppendJSON(make([]byte, 0, 8<<10)))
	return hex.EncodeToString(sum[:16])
}

// normalize puts everything under n in canonical form, from the leaves up.
func normalize(n *tree.Node, task setting) {
	n.Pos = tree.Pos{}
	if n.Type.Scalar() {
		return
	}
	for _, c := range n.Items {
		normalize(c, task)
	}
	// Rules read their siblings, so every blank goes before any rule runs.
	n.DeleteFunc(hollow)
	n.DeleteFunc(func(c *tree.Node) bool {
		at := place{setting: task, node: c, parent: n}
		return slices.ContainsFunc(rulesByType[c.Type], func(r rule) bool { return r.apply(at) == drop })
	})
	order(n)
}

// hollow reports whether n is a field that says nothing. ECS echoes an empty
// string, list or object as it was sent, and acts as if it were absent.
func hollow(n *tree.Node) bool {
	switch t := n.Type; {
	case t.Name == "" || t.Marker:
		return false
	case t.Scalar():
		return n.Text == ""
	default:
		return !slices.ContainsFunc(n.Items, func(c *tree.Node) bool { return !hollow(c) })
	}
}

// order sorts n's children unless their order has meaning. ECS returns
// variables in an order of its own, and Terraform sorts containers.
func order(n *tree.Node) {
	if n.Type.Kind != tree.List {
		slices.SortFunc(n.Items, func(a, b *tree.Node) int { return strings.Compare(a.Key, b.Key) })
		return
	}
	if !n.Type.Ordered {
		compare := func(a, b *tree.Node) int {
			if key := n.Type.Key; key != nil && key(a) != key(b) {
				return cmp.Compare(key(a), key(b))
			}
			return bytes.Compare(a.AppendJSON(nil), b.AppendJSON(nil))
		}
		slices.SortFunc(n.Items, compare)
		// A repeated item says nothing new, but a repeated mapping opens another dynamic port.
		if n.Key != "portMappings" {
			n.Items = slices.CompactFunc(n.Items, func(a, b *tree.Node) bool { return compare(a, b) == 0 })
		}
	}
	n.Rekey()
}
