package taskdef

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

// Op is what would be done to a live field to make it the desired one.
type Op string

// The operations.
const (
	OpAdd    Op = "add"
	OpRemove Op = "remove"
	OpChange Op = "change"
)

// A Change is one difference in meaning. Its values may be secret.
type Change struct {
	Path string
	Op   Op
	// Live and Desired are a scalar's text, or a list in JSON.
	Live, Desired string
	// Fields stands in for them when a whole container, volume or other list
	// item is added or removed, and has a Change for each of its values.
	Fields []Change
}

// Diff returns what differs between two definitions: the task's changes, then
// each container's.
func Diff(live, desired Canonical) []Change {
	if live == desired {
		return nil
	}
	a, b := live.def.unpack(), desired.def.unpack()
	return slices.Concat(
		diff("task", a.Get("task"), b.Get("task")),
		diff("containers", a.Get("containers"), b.Get("containers")),
	)
}

func diff(path string, live, desired *tree.Node) []Change {
	change, either := Change{Path: path, Op: OpChange}, live
	switch {
	case live == nil && desired == nil:
		return nil
	case live == nil:
		change.Op, either = OpAdd, desired
	case desired == nil:
		change.Op = OpRemove
	}

	switch t := either.Type; {
	case t.Scalar():
		if change.Op == OpChange && live.Str() == desired.Str() {
			return nil
		}
		// Without copies, a change would keep both trees in memory.
		change.Live, change.Desired = strings.Clone(live.Str()), strings.Clone(desired.Str())
	case t.Kind == tree.List && (t.Key == nil || t.Ordered):
		a, b := asJSON(live), asJSON(desired)
		if bytes.Equal(a, b) {
			return nil
		}
		change.Live, change.Desired = string(a), string(b)
	case change.Op != OpChange && (t.Name == "" || t.Marker):
		change.Fields = diffChildren(path, live, desired)
	default:
		return diffChildren(path, live, desired)
	}
	return []Change{change}
}

func diffChildren(path string, live, desired *tree.Node) []Change {
	a, b := live.Index(), desired.Index()
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	var changes []Change
	for _, key := range slices.Compact(keys) {
		changes = append(changes, diff(path+"."+key, a[key], b[key])...)
	}
	return changes
}

func asJSON(n *tree.Node) []byte {
	if n == nil {
		return nil
	}
	return n.AppendJSON(nil)
}
