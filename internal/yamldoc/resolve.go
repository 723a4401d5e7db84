package yamldoc

import (
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"
)

const (
	tooManyNodes = "the file has over 1,000,000 keys and values, counting what aliases expand to; split it, or use fewer aliases"
	tooMuchText  = "aliases expand to over 16 MiB of text; use fewer of them"
	tooDeep      = "maps and lists are nested over 64 deep; flatten them"
)

var plainTags = []string{"!!str", "!!map", "!!seq", "!!int", "!!bool", "!!null", "!!float", "!!timestamp", "!!merge"}

// A resolver replaces aliases and merges in place. It visits each node once,
// and adds up what the file would be if every alias were written out.
type resolver struct {
	disguised   bool
	nodes, text int
	anchors     map[*yaml.Node]extent // those that are complete
	errs        []Error
	refused     bool // a limit was passed, and the nodes are unfit for use
}

type extent struct{ nodes, text, height int }

func (r *resolver) fail(n *yaml.Node, message string) {
	if len(r.errs) < maxErrors {
		r.errs = append(r.errs, Error{n.Line, n.Column, message})
	}
}

func (r *resolver) refuse(n *yaml.Node, message string) {
	if !r.refused {
		r.errs = append(r.errs, Error{n.Line, n.Column, message})
	}
	r.refused = true
}

// count adds n, which lies inside depth maps and lists, to the totals.
func (r *resolver) count(n *yaml.Node, depth int, e extent) {
	r.nodes += e.nodes
	r.text += e.text
	switch {
	case depth+e.height > MaxDepth:
		r.refuse(n, tooDeep)
	case r.nodes > MaxNodes:
		r.refuse(n, tooManyNodes)
	case r.text > maxText:
		r.refuse(n, tooMuchText)
	}
}

// resolve returns the node that n stands for, and how deep that nests.
func (r *resolver) resolve(n *yaml.Node, depth int) (_ *yaml.Node, height int) {
	if n.Kind == yaml.AliasNode {
		e, complete := r.anchors[n.Alias]
		if !complete {
			r.refuse(n, "an alias is inside its own anchor; move it out")
		}
		r.count(n, depth, e)
		return n.Alias, e.height
	}
	if !slices.Contains(plainTags, n.Tag) {
		r.fail(n, "YAML tags such as !Ref are not supported; if this is text that starts with !, put it in quotes")
	}
	if n.Kind != yaml.ScalarNode {
		height = 1
	} else if r.disguised {
		reveal(n)
	}
	nodes, text := r.nodes, r.text
	r.count(n, depth, extent{1, len(n.Value), height})
	for i := 0; i < len(n.Content) && !r.refused; i++ {
		child, below := r.resolve(n.Content[i], depth+1)
		n.Content[i], height = child, max(height, below+1)
	}
	if n.Kind == yaml.MappingNode && !r.refused {
		markAfterComma(n)
		r.flatten(n)
	}
	if n.Anchor != "" {
		if r.anchors == nil {
			r.anchors = map[*yaml.Node]extent{}
		}
		r.anchors[n] = extent{r.nodes - nodes, r.text - text, height}
	}
	return n, height
}

// flatten leaves a mapping with distinct scalar keys. Its own keys win over
// merged ones, and an earlier merge wins over a later.
func (r *resolver) flatten(n *yaml.Node) {
	var sources []*yaml.Node
	lines := map[string]int{}
	kept := n.Content[:0]
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		switch line := lines[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			r.fail(key, "a key must be text; if this is a placeholder such as {{name}}, fill it in or put it in quotes")
		case line != 0 && SafeKey(key.Value, value) != key.Value:
			r.fail(key, fmt.Sprintf("this key is repeated from line %d; keep one of the two, or if it is part of a value, put that in quotes", line))
		case line != 0:
			r.fail(key, fmt.Sprintf("the key %.80q is repeated from line %d; keep one of the two", key.Value, line))
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			sources = append(sources, value.Content...)
		case key.Tag == "!!merge":
			sources = append(sources, value)
		default:
			lines[key.Value] = key.Line
			kept = append(kept, key, value)
		}
	}
	for _, source := range sources {
		if source.Kind != yaml.MappingNode {
			r.fail(source, "<< merges only maps; give it an alias of a map, or a list of them")
			continue
		}
		for pair := range slices.Chunk(source.Content, 2) {
			if key := pair[0]; lines[key.Value] == 0 {
				lines[key.Value] = key.Line
				kept = append(kept, pair...)
			}
		}
	}
	n.Content = kept
}
