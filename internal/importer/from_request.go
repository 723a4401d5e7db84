package importer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

var (
	// pairs are the API's lists that a spec spells as maps, with the fields
	// that hold an entry's name and value.
	pairs = map[string][2]string{
		"environment": {"name", "value"}, "properties": {"name", "value"}, "systemControls": {"namespace", "value"},
		"secrets": {"name", "valueFrom"}, "secretOptions": {"name", "valueFrom"},
	}
	// userMaps have keys that are not the API's.
	userMaps = []string{"dockerLabels", "driverOpts", "labels", "options", "tags"}
)

// fromRequest returns a definition or settings as a spec spells them.
func fromRequest(d json.Marshaler) (*yaml.Node, error) {
	data, err := d.MarshalJSON()
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var request any
	err = decoder.Decode(&request)
	return fromJSON("", request), err
}

// fromJSON converts the value of a field. The items of a list have no field.
func fromJSON(field string, value any) *yaml.Node {
	switch value := value.(type) {
	case string:
		return text(spec.Escape(value))
	case map[string]any:
		if field == "hookDetails" { // one value, which templates must not take apart
			data, _ := json.Marshal(value)
			return text(spec.Escape(string(data)))
		}
		n := mapping()
		for _, key := range slices.Sorted(maps.Keys(value)) {
			n.Content = append(n.Content, text(key), fromJSON(key, value[key]))
		}
		if !slices.Contains(userMaps, field) {
			sortFields(n)
		}
		return n
	case []any:
		n := sequence()
		for _, item := range value {
			n.Content = append(n.Content, fromJSON("", item))
		}
		if pair, ok := pairs[field]; ok {
			return asMap(n, pair[0], pair[1])
		}
		return n
	default:
		return literal(fmt.Sprint(value))
	}
}

// asMap leaves a list as it is if a name reads like a variable, since a key
// cannot be escaped and would get a warning.
func asMap(list *yaml.Node, nameField, valueField string) *yaml.Node {
	n := mapping()
	for _, item := range list.Content {
		name := valueAt(item, nameField)
		if spec.Escape(name) != name {
			return list
		}
		n.Content = append(n.Content, text(name), text(valueAt(item, valueField)))
	}
	return n
}
