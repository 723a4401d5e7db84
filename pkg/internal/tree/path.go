package tree

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/internal/suggest"
)

// A Path is the keys from a root down to a node. A key that ends in "*"
// matches every key with that prefix.
type Path []string

func (p Path) String() string { return strings.Join(p, ".") }

var portKeyPattern = regexp.MustCompile(`^\d+(-\d+)?/(tcp|udp)(#\d+)?$`)

// ParsePath reads a path, and refuses one that no definition can have.
func ParsePath(text string) (Path, error) { return parsePath(Root, text) }

// ParseAnyPath is ParsePath that also takes the path of a service's setting.
func ParseAnyPath(text string) (Path, error) {
	if first, _, _ := strings.Cut(text, "."); ServiceRoot.Child(first) != nil {
		return parsePath(ServiceRoot, text)
	}
	return ParsePath(text)
}

func parsePath(t *Type, text string) (Path, error) {
	key, rest, more := cutKey(t, text)
	child := t.Child(key)
	switch {
	case key == "":
		return nil, errors.New("a part of the path is empty; write it like containers.app.environment.NAME")
	case t.Scalar():
		return nil, fmt.Errorf("%s is a single value; end the path there", t.Name)
	case t.Kind == List && t.Key == nil:
		return nil, fmt.Errorf("%s is one whole list; end the path there", t.Name)
	case child == nil:
		return nil, fmt.Errorf("unknown field %q; %s", key, suggest.For(key, t.FieldNames()))
	case t.Kind == Object:
		key = child.Name
	case strings.Contains(key[:len(key)-1], "*"):
		return nil, fmt.Errorf("the * in %q is not at its end; it can only end a prefix", key)
	case t.Name == "portMappings" && !strings.HasSuffix(key, "*") && !portKeyPattern.MatchString(key):
		return nil, fmt.Errorf("%q is not a port; write it like 80/tcp", key)
	case t.KeyEnum != nil && !slices.ContainsFunc(t.KeyEnum, func(known string) bool { return matches(key, known) }):
		return nil, fmt.Errorf("%s can have no %q; %s", t.Name, key, suggest.For(key, t.KeyEnum))
	}
	if !more {
		return Path{key}, nil
	}
	below, err := parsePath(child, rest)
	if err != nil {
		return nil, err
	}
	return append(Path{key}, below...), nil
}

// cutKey splits off the first key of a path inside a value of type t.
func cutKey(t *Type, text string) (key, rest string, more bool) {
	switch {
	case t.Kind == Map:
		return text, "", false
	case t.DottedKeys:
		// These items are flat, so only the last part can be a field.
		if i := strings.LastIndexByte(text, '.'); i > 0 && t.Elem.Child(text[i+1:]) != nil {
			return text[:i], text[i+1:], true
		}
		return text, "", false
	default:
		return strings.Cut(text, ".")
	}
}

func matches(pattern, key string) bool {
	if prefix, ok := strings.CutSuffix(pattern, "*"); ok {
		return strings.HasPrefix(key, prefix)
	}
	return pattern == key
}

// Covers reports whether p names the node at keys, or one above it.
func (p Path) Covers(keys ...string) bool {
	return len(p) <= len(keys) && slices.EqualFunc(p, keys[:len(p)], matches)
}

// Remove deletes the nodes at path, and returns how many there were.
func (n *Node) Remove(path Path) int {
	if len(path) == 1 {
		return n.DeleteFunc(func(c *Node) bool { return matches(path[0], c.Key) })
	}
	removed := 0
	for _, c := range n.Items {
		if matches(path[0], c.Key) {
			removed += c.Remove(path[1:])
		}
	}
	return removed
}

// Overlay makes the nodes at path what they are in src, absence included.
//
// It changes nothing in a list item that src lacks: a new container starts
// from its own values. Nor does it bring back a list item or a whole
// healthCheck that n lacks for the sake of one field inside it.
func (n *Node) Overlay(src *Node, path Path) {
	if len(path) == 1 {
		n.replace(src, path[0])
		return
	}
	if from := src.Get(path[0]); from != nil && n.Type.Kind == Object && !from.Type.HasRequired() && !from.Type.Marker {
		n.Ensure(path[0])
	}
	for _, c := range n.Items {
		if !matches(path[0], c.Key) {
			continue
		}
		if from := src.Get(c.Key); from != nil || n.Type.Kind != List {
			c.Overlay(from, path[1:])
		}
	}
}

// replace swaps the children that match for those of src, keeping their order.
func (n *Node) replace(src *Node, pattern string) {
	n.DeleteFunc(func(c *Node) bool { return matches(pattern, c.Key) && src.Get(c.Key) == nil })
	for at, from := range src.All() {
		if !matches(pattern, from.Key) {
			continue
		}
		if i := slices.IndexFunc(n.Items, func(c *Node) bool { return c.Key == from.Key }); i >= 0 {
			n.Items[i] = from.Clone()
		} else if n.Type.Ordered { // its position is part of its value
			n.Items = slices.Insert(n.Items, min(at, len(n.Items)), from.Clone())
		} else {
			n.Items = append(n.Items, from.Clone())
		}
	}
}
