package spec

import (
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

// An Origin says where one value of a definition was written.
type Origin struct {
	Path string
	// Value is a scalar's text, or a list in JSON. It may be secret.
	Value    string
	Position Position
	// Template is the name of the template, or "" for the service's own document.
	Template string
}

// Explain returns the origin of each value in s.Definition: the task's, then
// each container's. Those of s.Settings follow.
func (s *Service) Explain() []Origin {
	var origins []Origin
	var visit func(path string, n *tree.Node)
	visit = func(path string, n *tree.Node) {
		value := n.Text
		switch t := n.Type; {
		case t.Scalar():
		case t.Kind == tree.List && t.Key == nil && (len(n.Items) > 0 || t.EmptyCounts), t.Marker && len(n.Items) == 0:
			value = string(n.AppendJSON(nil))
		default:
			for _, c := range n.Items {
				visit(path+"."+c.Key, c)
			}
			return
		}
		origins = append(origins, Origin{path, value, s.position(n), s.layers[n.Pos.Origin].template})
	}
	for _, part := range s.parts().Items {
		visit(part.Key, part)
	}
	return origins
}

// parts returns a node in which every path can be followed. It is only to be read.
func (s *Service) parts() *tree.Node {
	root := tree.Unpack(tree.Packed(s.Definition), tree.Root)
	root.Items = append(root.Items, tree.Unpack(tree.Packed(s.Settings), tree.Service))
	return root
}

// A Variable is an entry of vars.
type Variable struct {
	Name string
	// Position and Template say where it is set, as an [Origin]'s do.
	Position Position
	Template string
	// Parameter is the SSM parameter that holds its value, if it is a lookup.
	Parameter string
}

func (v *variable) describe(layers []source) Variable {
	return Variable{v.name, position(layers, v.at), layers[v.at.Origin].template, v.parameter}
}

// VariablesAt returns the variables that went into the value at a path of s.Definition or
// below it, and those that they use in turn.
func (s *Service) VariablesAt(path string) []Variable {
	n, rest := nearest(s.parts(), path)
	if rest != "" {
		return nil
	}
	var found []Variable
	var add func(at tree.Pos)
	add = func(at tree.Pos) {
		for _, u := range s.uses {
			if u.at == at && !slices.Contains(found, u.describe(s.layers)) {
				found = append(found, u.describe(s.layers))
				add(u.variable.at)
			}
		}
	}
	n.Walk(func(_ tree.Path, n *tree.Node) { add(n.Pos) })
	return found
}

func (s *Service) position(n *tree.Node) Position {
	if n.Pos.Line == 0 || int(n.Pos.Origin) >= len(s.layers) {
		return s.Position
	}
	return position(s.layers, n.Pos)
}

// nearest returns the deepest node on a path, and the rest of the path. Keys
// may hold dots, so the longest one that fits is taken.
func nearest(n *tree.Node, path string) (_ *tree.Node, rest string) {
	for path != "" {
		var best *tree.Node
		for _, c := range n.Items {
			after, ok := strings.CutPrefix(path, c.Key)
			if ok && (after == "" || after[0] == '.') && (best == nil || len(c.Key) > len(best.Key)) {
				best = c
			}
		}
		if best == nil {
			break
		}
		n, path = best, strings.TrimPrefix(path[len(best.Key):], ".")
	}
	return n, path
}
