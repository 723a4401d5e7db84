// Package tree is the one in-memory form of a task definition: a tree of
// nodes, typed by a schema that is read off the ECS SDK. Merging, paths,
// normalizing and diffing are each written once against it, so none of them
// holds a list of fields that could fall behind the SDK.
//
// A root has two children, "task" and "containers", which makes a node's
// place in the tree the same as its path.
package tree

import (
	"slices"
	"strconv"
)

// A Node is one value. Methods that only read accept a nil node, which stands
// for an absent value, so lookups can be chained.
type Node struct {
	Type *Type
	// Key is the node's name in its parent: a field name, a map key, or the
	// identity of an item in a keyed list. Items of other lists have none.
	Key string
	// Text is a scalar's value. Numbers are decimal; booleans are "true" or "false".
	Text  string
	Items []*Node
	Pos   Pos
}

// Pos is where a value was written. Origin numbers a document, in a way that
// is up to whoever built the tree.
type Pos struct{ Origin, Line, Column int32 }

// Get follows keys down from n, and returns nil if one is absent.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		i := slices.IndexFunc(n.All(), func(c *Node) bool { return c.Key == key })
		if i < 0 {
			return nil
		}
		n = n.Items[i]
	}
	return n
}

// All returns the children of the node at keys.
func (n *Node) All(keys ...string) []*Node {
	if len(keys) > 0 {
		n = n.Get(keys...)
	}
	if n == nil {
		return nil
	}
	return n.Items
}

// Str returns the text at keys, or "" if it is absent.
func (n *Node) Str(keys ...string) string {
	if n = n.Get(keys...); n == nil {
		return ""
	}
	return n.Text
}

// Int returns the number at keys, or 0 if it is absent.
func (n *Node) Int(keys ...string) int {
	text := n.Str(keys...)
	if text == "" {
		return 0
	}
	i, _ := strconv.Atoi(text) // Int nodes hold nothing else
	return i
}

// Index returns n's children by key, for callers that look up many.
func (n *Node) Index() map[string]*Node {
	index := make(map[string]*Node, len(n.All()))
	for _, c := range n.All() {
		index[c.Key] = c
	}
	return index
}

// Ensure returns the child of an object or map at key, adding an empty one if
// there is none.
func (n *Node) Ensure(key string) *Node {
	c := n.Get(key)
	if c == nil {
		c = &Node{Type: n.Type.Child(key), Key: key}
		n.Items = append(n.Items, c)
	}
	return c
}

// DeleteFunc removes the children that match, and returns how many there were.
func (n *Node) DeleteFunc(match func(*Node) bool) int {
	before := len(n.Items)
	n.Items = slices.DeleteFunc(n.Items, match)
	return before - len(n.Items)
}

// Clone returns a deep copy.
func (n *Node) Clone() *Node {
	c := *n
	c.Items = make([]*Node, len(n.Items))
	for i, item := range n.Items {
		c.Items[i] = item.Clone()
	}
	return &c
}

// Rekey gives each item of a keyed list its identity. ECS allows some
// identities to repeat (one container port published twice), so the second
// and later ones end in "#2", "#3" and so on.
func (n *Node) Rekey() {
	if n.Type.Key == nil {
		return
	}
	seen := make(map[string]int, len(n.Items))
	for _, item := range n.Items {
		key := n.Type.Key(item)
		for seen[key]++; seen[key] > 1; seen[key]++ { // an identity may itself end in "#2"
			key += "#" + strconv.Itoa(seen[key])
		}
		item.Key = key
	}
}

// Walk calls visit for n and everything under it, parents first. The path
// holds the keys below n and is valid only during the call.
func (n *Node) Walk(visit func(path Path, n *Node)) {
	n.walk(make(Path, 0, 8), visit)
}

func (n *Node) walk(path Path, visit func(Path, *Node)) {
	visit(path, n)
	for _, c := range n.Items {
		if c.Key == "" && n.Type.Kind == List {
			c.walk(path, visit)
		} else {
			c.walk(append(path, c.Key), visit)
		}
	}
}
