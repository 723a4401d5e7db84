package spec

import (
	"encoding/json"
	"errors"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/internal/yamldoc"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

// anyJSON reads a map or a list where the API takes JSON of any shape.
func (d *decoder) anyJSON(t *tree.Type, y *yaml.Node) *tree.Node {
	var value any
	err := y.Decode(&value)
	text, jsonErr := json.Marshal(value)
	if err != nil || jsonErr != nil {
		d.reject(y, "cannot be sent as JSON; put its keys in quotes")
		return nil
	}
	return d.scalar(t, &yaml.Node{Value: string(text), Line: y.Line, Column: y.Column})
}

// jsonList reads a list from a string that holds it as JSON.
func (d *decoder) jsonList(t *tree.Type, y *yaml.Node) *tree.Node {
	text := []byte(strings.TrimLeft(y.Value, "\t"))
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		line := strings.Count(string(text[:max(syntax.Offset-1, 0)]), "\n") + 1
		d.reject(y, "is text that is not JSON (see its line %d); fix it, or write the containers as a list", line)
		return nil
	}
	documents, errs := yamldoc.Parse(text)
	for _, e := range errs {
		d.reject(y, "in line %d of its JSON, %s", e.Line, e.Message)
	}
	if len(documents) == 0 {
		return nil
	}
	if documents[0].Kind != yaml.SequenceNode {
		d.reject(y, "holds JSON that is not an array; put the containers in [ ]")
		return nil
	}
	relocate(documents[0], y)
	return d.list(t, documents[0])
}

// relocate moves y from its place in a string to the string's place in the
// file. Only a literal block keeps its lines, and none keeps its indentation.
func relocate(y, text *yaml.Node) {
	if text.Style&yaml.LiteralStyle != 0 {
		y.Line, y.Column = text.Line+y.Line, 1
	} else {
		y.Line, y.Column = text.Line, text.Column
	}
	for _, c := range y.Content {
		relocate(c, text)
	}
}
