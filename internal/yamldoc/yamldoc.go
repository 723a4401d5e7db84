// Package yamldoc reads YAML and JSON as people and their tools write it, within
// limits that keep a hostile file cheap. It returns plain nodes, whose text is
// as it was typed, and errors that have a line, a column and a remedy.
package yamldoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"gopkg.in/yaml.v3"
)

// The limits of one file.
const (
	// MaxSize is its size in bytes.
	MaxSize = 4 << 20
	// MaxDepth is how many maps and lists may lie one inside another.
	MaxDepth = 64
	// MaxNodes is how many keys and values it has once aliases are expanded.
	MaxNodes = 1_000_000

	maxText   = 4 * MaxSize // bytes in those keys and values
	maxErrors = 100
)

// An Error is a fault at a line and column, which count from 1. Its message
// quotes no value.
type Error struct {
	Line, Column int
	Message      string
}

func (e Error) Error() string { return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Message) }

// Parse returns the top node of each document in data that is not empty.
//
// Every node is a scalar, a sequence, or a mapping whose keys are distinct
// scalars. Aliases and "<<" are resolved, so nodes may be shared and must not
// be modified. Beside errors it returns what it could read, which is good for
// finding more errors and for nothing else.
func Parse(data []byte) ([]*yaml.Node, []Error) {
	var documents []*yaml.Node
	errs := Each(data, func(document *yaml.Node) { documents = append(documents, document) })
	return documents, errs
}

// Each is Parse for callers that need only one document in memory at a time.
func Each(data []byte, visit func(document *yaml.Node)) []Error {
	text, refusal := readText(data)
	if refusal != nil {
		return []Error{*refusal}
	}
	var r resolver
	text, r.disguised = disguise(text)
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return r.errs
		} else if err != nil {
			return append(r.errs, syntaxError(decoder, err, text))
		}
		top, _ := r.resolve(document.Content[0], 0)
		if r.refused {
			return r.errs
		}
		if !IsNull(top) {
			visit(top)
		}
	}
}

// IsNull reports whether n is absent, empty, "null" or "~".
func IsNull(n *yaml.Node) bool {
	return n == nil || n.Kind == yaml.ScalarNode && n.Tag == "!!null"
}
