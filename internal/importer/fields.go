package importer

import (
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// A field is the smallest part of a spec that can move to a template: a single
// value, or a whole list. Its path is one of:
//
//	task, FIELD…
//	container, FIELD…
//	service, FIELD…
//	extraContainers, NAME, FIELD…
//	externalFields, PATH
type field struct {
	path  []string
	value *yaml.Node
}

func (f field) key() string { return keyOf(f.path...) }

func keyOf(path ...string) string {
	var key []byte
	for _, name := range path {
		key = strconv.AppendQuote(key, name)
	}
	return string(key)
}

func (f field) name() string { return f.path[len(f.path)-1] }

// extra returns the name of the extra container that f is part of, if any.
func (f field) extra() (name string, ok bool) {
	if f.path[0] != "extraContainers" {
		return "", false
	}
	return f.path[1], true
}

// within returns the path from f's container, or nil if it is in none.
func (f field) within() []string {
	switch f.path[0] {
	case "container":
		return f.path[1:]
	case "extraContainers":
		return f.path[2:]
	default:
		return nil
	}
}

// under reports whether f is in the given field of its container.
func (f field) under(names ...string) bool {
	return len(f.within()) > 0 && slices.Contains(names, f.within()[0])
}

// sibling returns the key of another field of f's container.
func (f field) sibling(path ...string) string {
	return keyOf(slices.Concat(f.path[:len(f.path)-len(f.within())], path)...)
}

// overridable reports whether a later document can replace f, and nothing with
// it. Lists may merge, and another log driver drops the options.
func (f field) overridable() bool {
	return f.value.Kind == yaml.ScalarNode && !slices.Equal(f.within(), []string{"logConfiguration", "logDriver"})
}

// fieldsOf takes apart the spec of a document, less its vars.
func fieldsOf(body *yaml.Node) []field {
	var fields []field
	var visit func(n *yaml.Node, path ...string)
	visit = func(n *yaml.Node, path ...string) {
		if n.Kind != yaml.MappingNode || len(n.Content) == 0 {
			fields = append(fields, field{slices.Clone(path), n})
			return
		}
		for pair := range slices.Chunk(n.Content, 2) {
			if isName := len(path) == 2 && path[0] == "extraContainers" && pair[0].Value == "name"; !isName {
				visit(pair[1], append(path, pair[0].Value)...)
			}
		}
	}
	for pair := range slices.Chunk(body.Content, 2) {
		switch name, value := pair[0].Value, pair[1]; {
		case name == "vars":
		case name == "extraContainers" && value.Kind == yaml.SequenceNode:
			for _, c := range value.Content {
				visit(c, name, valueAt(c, "name"))
			}
		case name == "externalFields" && value.Kind == yaml.SequenceNode:
			for _, path := range value.Content {
				visit(path, name, path.Value)
			}
		case name == "extraContainers":
			visit(value, name, "")
		default:
			visit(value, name)
		}
	}
	return fields
}

// bodyOf is the reverse of fieldsOf.
func bodyOf(fields []field) *yaml.Node {
	body := mapping()
	for _, f := range fields {
		n, path := body, f.path
		switch path[0] {
		case "externalFields":
			list := ensure(body, path[0], sequence())
			list.Content = append(list.Content, f.value)
			continue
		case "extraContainers":
			list := ensure(body, path[0], sequence())
			if last := len(list.Content) - 1; last < 0 || valueAt(list.Content[last], "name") != path[1] {
				list.Content = append(list.Content, mapping(text("name"), text(path[1])))
			}
			n, path = list.Content[len(list.Content)-1], path[2:]
		}
		for _, name := range path[:len(path)-1] {
			n = ensure(n, name, mapping())
		}
		ensure(n, f.name(), f.value)
	}
	return body
}

// ensure returns n's value for a key, after adding initial if it has none.
func ensure(n *yaml.Node, key string, initial *yaml.Node) *yaml.Node {
	if value := get(n, key); value != nil {
		return value
	}
	n.Content = append(n.Content, text(key), initial)
	return initial
}

// mapText returns n with change applied to each value that is text, or n itself
// if that changes nothing.
func mapText(n *yaml.Node, change func(string) string) *yaml.Node {
	if n.Kind == yaml.ScalarNode {
		if changed := change(n.Value); n.Tag == "!!str" && changed != n.Value {
			return text(changed)
		}
		return n
	}
	result := *n
	result.Content = slices.Clone(n.Content)
	for i, c := range n.Content {
		if n.Kind == yaml.SequenceNode || i%2 == 1 {
			result.Content[i] = mapText(c, change)
		}
	}
	if slices.Equal(result.Content, n.Content) {
		return n
	}
	return &result
}

// mentions reports whether any text in n holds s.
func mentions(n *yaml.Node, s string) bool {
	return strings.Contains(n.Value, s) || slices.ContainsFunc(n.Content, func(c *yaml.Node) bool { return mentions(c, s) })
}

// size counts the values in n.
func size(n *yaml.Node) int {
	total := 0
	for i, c := range n.Content {
		if n.Kind == yaml.SequenceNode || i%2 == 1 {
			total += size(c)
		}
	}
	return max(total, 1)
}
