package spec

import (
	"errors"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/internal/suggest"
	"github.com/ecsreconciler/ecsreconciler/internal/yamldoc"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

// A decoder turns YAML into a typed tree. It reports what does not fit, leaves
// that out and goes on. Text with a variable in it stays as written, whatever
// its type, until a service gives the variable a value.
type decoder struct {
	report
	// raw says that the input is no spec: it has no variables, and a bad value is
	// only a warning.
	raw bool
}

func newDecoder(file string) *decoder {
	return &decoder{report: report{layers: []source{{file: file}}}}
}

func posOf(y *yaml.Node) tree.Pos { return tree.Pos{Line: int32(y.Line), Column: int32(y.Column)} }

// reject reports a value that is left out.
func (d *decoder) reject(y *yaml.Node, format string, args ...any) {
	if d.raw {
		d.warnf(posOf(y), "", "left out: "+format, args...)
	} else {
		d.errorf(posOf(y), "", format, args...)
	}
}

// value returns nil for a null or a bad value.
func (d *decoder) value(t *tree.Type, y *yaml.Node) *tree.Node {
	switch {
	case yamldoc.IsNull(y):
	case t.Scalar() && y.Kind == yaml.ScalarNode:
		return d.scalar(t, y)
	case t.Kind == tree.Object && y.Kind == yaml.MappingNode:
		return d.object(t, y)
	case t.Kind == tree.Map && y.Kind == yaml.MappingNode:
		return d.mapping(t, y)
	case t.Pair != nil && y.Kind == yaml.SequenceNode:
		return d.pairs(t, y)
	case t.Kind == tree.List && y.Kind == yaml.SequenceNode:
		return d.list(t, y)
	case t == extrasType && y.Kind == yaml.ScalarNode:
		return d.jsonList(t, y)
	case t.Document:
		return d.anyJSON(t, y)
	case t == varsType.Elem && y.Kind == yaml.MappingNode:
		return d.lookup(y)
	case t.Scalar():
		d.reject(y, "is a list or a map, and must be a single value; if it is text, put it in quotes")
	case t.Kind == tree.List && t.Elem.Scalar():
		d.reject(y, "must be a list; write it like [a, b]")
	case t.Kind == tree.List:
		d.reject(y, `must be a list; start each entry with "- "`)
	case t.Kind == tree.Map:
		d.reject(y, `must be a map; write each entry as "NAME: value"`)
	default:
		d.reject(y, `must be a map of fields; write each as "field: value", such as %s`, t.Fields[0].Name)
	}
	return nil
}

func (d *decoder) scalar(t *tree.Type, y *yaml.Node) *tree.Node {
	n := &tree.Node{Type: t, Text: y.Value, Pos: posOf(y)}
	if !d.raw && hasVariable(y.Value) && !slices.Contains(literalTypes, t) {
		return n
	}
	var err error
	if n.Text, err = coerce(t, y.Value); err != nil {
		d.reject(y, "%v", err)
		return nil
	}
	return n
}

// adopt adds child, if there is one, to n. A map or a list is placed at its
// key, since its own first line is that of its first entry.
func adopt(n, child *tree.Node, name string, key *yaml.Node) {
	if child == nil {
		return
	}
	if child.Key = name; !child.Type.Scalar() {
		child.Pos = posOf(key)
	}
	n.Items = append(n.Items, child)
}

func (d *decoder) object(t *tree.Type, y *yaml.Node) *tree.Node {
	n := &tree.Node{Type: t, Pos: posOf(y), Items: make([]*tree.Node, 0, min(len(y.Content)/2, len(t.Fields)))}
	for pair := range slices.Chunk(y.Content, 2) {
		key, value := pair[0], pair[1]
		mark, name := d.mark(), key.Value
		switch field := t.Child(name); {
		case field == nil:
			d.unknown(t, key, value)
			name = yamldoc.SafeKey(name, value)
		case n.Get(field.Name) != nil && !yamldoc.IsNull(value):
			name = field.Name
			d.reject(key, "is repeated from line %d, in another letter case; keep one of the two", n.Get(name).Pos.Line)
		default:
			name = field.Name
			adopt(n, d.value(field, value), name, key)
		}
		d.under(mark, name)
	}
	return n
}

func (d *decoder) unknown(t *tree.Type, key, value *yaml.Node) {
	is := func(name string) bool { return strings.EqualFold(name, key.Value) }
	ignored := slices.ContainsFunc(ignoredIn(t), is)
	switch {
	case ignored && yamldoc.IsNull(value), d.raw && (ignored || yamldoc.IsNull(value) || d.warnings >= maxProblems), d.full():
	case ignored && is("requiresAttributes"):
		d.warnf(posOf(key), "", "is ignored, because ECS infers these attributes from the definition; remove it, and steer placement with task.placementConstraints")
	case ignored:
		d.warnf(posOf(key), "", "is ignored, because ECS sets it and no request can; remove it")
	case yamldoc.SafeKey(key.Value, value) != key.Value:
		d.reject(key, "unknown field; %s", punctuationRemedy)
	default:
		d.reject(key, "unknown field; %s", fieldRemedy(t, key.Value))
	}
}

// punctuationRemedy is for a key that may be a mistyped value, and so is not quoted.
const punctuationRemedy = `write "name: value", with a space after the colon and quotes around a value that holds a comma or is empty`

// fieldRemedy tells a field in the wrong place from a misspelt one.
func fieldRemedy(t *tree.Type, name string) string {
	if t == serviceType && slices.ContainsFunc(tree.NotSettings, func(other string) bool { return strings.EqualFold(other, name) }) {
		return "a service's name, cluster and task definition come from the rest of the spec, and its tags are left alone; remove it"
	}
	if t == documentType || t == specType || t == serviceType || t == taskType || t == containerType {
		switch {
		case strings.EqualFold(name, "containerDefinitions"), strings.EqualFold(name, "containers"):
			return "put the first container under spec.container, and the others under spec.extraContainers"
		case specType.Child(name) != nil:
			return "it belongs directly under spec"
		case taskType.Child(name) != nil:
			return "it belongs under spec.task"
		case serviceType.Child(name) != nil:
			return "it belongs under spec.service"
		case t == serviceType && tree.Service.At("deploymentConfiguration").Child(name) != nil:
			return "it belongs under spec.service.deploymentConfiguration"
		case (t == serviceType || t == specType) && tree.Service.At("networkConfiguration.awsvpcConfiguration").Child(name) != nil:
			return "it belongs under spec.service.networkConfiguration.awsvpcConfiguration"
		case containerType.Child(name) != nil && t != documentType:
			return "it belongs under spec.container"
		}
	}
	return suggest.For(name, t.FieldNames())
}

func (d *decoder) mapping(t *tree.Type, y *yaml.Node) *tree.Node {
	n := &tree.Node{Type: t, Pos: posOf(y), Items: make([]*tree.Node, 0, len(y.Content)/2)}
	for pair := range slices.Chunk(y.Content, 2) {
		key, value := pair[0], pair[1]
		mark, name := d.mark(), yamldoc.SafeKey(key.Value, value)
		mistyped, required := name != key.Value, slices.Contains(valueRequired, t)
		switch err := checkKey(t, key.Value); {
		case err != nil && mistyped:
			d.reject(key, "a name is not allowed; %s", punctuationRemedy)
		case err != nil:
			d.reject(key, "%v", err)
		case !yamldoc.IsNull(value):
			adopt(n, d.value(t.Elem, value), d.literalKey(key), key)
		case mistyped && required:
			d.reject(key, "an entry has no value; %s", punctuationRemedy)
		case mistyped:
			d.warnf(posOf(key), "", "an entry has no value, so it is dropped; %s", punctuationRemedy)
		case required:
			d.reject(key, `has no value; give it one, write "" for an empty one, or delete the line`)
		default:
			d.warnf(posOf(key), "", `has no value, so it is dropped; write "" for an empty one`)
		}
		d.under(mark, name)
	}
	return n
}

func checkKey(t *tree.Type, key string) error {
	if key == "" {
		return errors.New("a name is empty; give it one")
	}
	if rule, ok := keyNames[t]; ok {
		return rule.check(key)
	}
	return nil
}

// literalKey escapes a key, so that expanding a map's keys changes only the
// names that were values in the API's list form.
func (d *decoder) literalKey(key *yaml.Node) string {
	if d.raw || !hasVariable(key.Value) {
		return key.Value
	}
	d.warnf(posOf(key), "", "variables do not expand in keys, so this one is kept as written; write the name out")
	return Escape(key.Value)
}

func entryType(t *tree.Type) *tree.Type {
	return objectType("", textType(t.Pair[0]), textType(t.Pair[1]))
}

// pairs reads a map that is spelt as the API's list of names and values.
func (d *decoder) pairs(t *tree.Type, y *yaml.Node) *tree.Node {
	n, entries := &tree.Node{Type: t, Pos: posOf(y)}, entryType(t)
	for _, item := range y.Content {
		mark, errorsBefore := d.mark(), d.errors
		entry := d.entry(entries, item)
		name, value := entry.Str(t.Pair[0]), entry.Get(t.Pair[1])
		switch {
		case entry == nil || d.errors > errorsBefore:
		case name == "":
			d.reject(item, "an entry has no %s; give it one", t.Pair[0])
		case value == nil && t.Pair[1] == "valueFrom":
			d.reject(item, "has no valueFrom; give it one, or delete the entry")
		case value == nil:
			d.warnf(posOf(item), "", `has no value, so it is dropped, as ECS drops it; write "" for an empty one`)
		default:
			value.Type = t.Elem
			adopt(n, value, name, item)
		}
		d.under(mark, yamldoc.SafeKey(name, member(item, t.Pair[1])))
	}
	return n
}

// entry is value for an item of a list.
func (d *decoder) entry(t *tree.Type, y *yaml.Node) *tree.Node {
	if yamldoc.IsNull(y) {
		d.warnf(posOf(y), "", "an entry has no value, so it is dropped; delete it, or put text such as ~ or null in quotes")
	}
	return d.value(t, y)
}

func (d *decoder) list(t *tree.Type, y *yaml.Node) *tree.Node {
	n := &tree.Node{Type: t, Pos: posOf(y), Items: make([]*tree.Node, 0, len(y.Content))}
	for _, item := range y.Content {
		mark := d.mark()
		child := d.entry(t.Elem, item)
		if adopt(n, child, "", item); t.Key != nil && d.mark() > mark {
			d.under(mark, itemKey(t, child))
		}
	}
	return n
}

// itemKey names an item of a keyed list in a path, even if it has no identity.
func itemKey(list *tree.Type, item *tree.Node) string {
	if key := list.Key(item); strings.Trim(key, "=") != "" && key != "/tcp" && key != "/udp" {
		return key
	}
	return "*"
}
