package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"
)

// ambiguous is what some version of YAML takes for more than text. Our loader
// mostly would not, but editors and linters read these files too.
var ambiguous = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null|~|<<|=|[-+.]?\d[\d_.:e+-]*|)$`)

// text returns a scalar that reads back as exactly s.
func text(s string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s}
	invisible := strings.ContainsFunc(s, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) })
	switch {
	case invisible, ambiguous.MatchString(s), strings.TrimSpace(s) != strings.TrimSuffix(s, "\n"), s == "\n":
		n.Style = yaml.DoubleQuotedStyle
	case strings.Contains(s, "\n"):
		n.Style = yaml.LiteralStyle
	}
	return n
}

// literal returns a number or a boolean.
func literal(s string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: s} }

func mapping(keysAndValues ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: keysAndValues}
}

func sequence() *yaml.Node { return &yaml.Node{Kind: yaml.SequenceNode} }

// index returns the place of a key in n.Content, or -1.
func index(n *yaml.Node, key string) int {
	for i := 0; n != nil && n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		if n.Content[i].Value == key {
			return i
		}
	}
	return -1
}

func get(n *yaml.Node, key string) *yaml.Node {
	if i := index(n, key); i >= 0 {
		return n.Content[i+1]
	}
	return nil
}

func valueAt(n *yaml.Node, key string) string {
	if value := get(n, key); value != nil {
		return value.Value
	}
	return ""
}

// take removes a field, and returns its value.
func take(n *yaml.Node, key string) *yaml.Node {
	value := get(n, key)
	if i := index(n, key); i >= 0 {
		n.Content = slices.Delete(n.Content, i, i+2)
	}
	return value
}

// put adds a field in its place, unless it would hold nothing.
func put(n *yaml.Node, key string, value *yaml.Node) {
	if value != nil && (value.Kind == yaml.ScalarNode || len(value.Content) > 0) {
		n.Content = append(n.Content, text(key), value)
		sortFields(n)
	}
}

func fromMap(values map[string]string) *yaml.Node {
	n := mapping()
	for _, key := range slices.Sorted(maps.Keys(values)) {
		n.Content = append(n.Content, text(key), text(values[key]))
	}
	return n
}

// fieldOrder is what a thing is, then its size, what it runs and what it is
// tied to. Other fields go at the *, in alphabetical order.
var fieldOrder = strings.Fields(`target cluster templates vars task container extraContainers service externalFields
	family name image imageFrom imageOwner essential type enabled logDriver containerName hostname fileSystemId
	sourceVolume sourceContainer hostPath containerPath containerPort containerPortRange hostPort protocol softLimit
	cpu memory memoryReservation networkMode requiresCompatibilities runtimePlatform executionRoleArn taskRoleArn
	entryPoint command workingDirectory user portMappings environment environmentFiles secrets
	* volumes mountPoints volumesFrom dependsOn healthCheck logConfiguration tags`)

func sortFields(n *yaml.Node) {
	rank := func(field []*yaml.Node) int {
		if i := slices.Index(fieldOrder, field[0].Value); i >= 0 {
			return i
		}
		return slices.Index(fieldOrder, "*")
	}
	fields := slices.SortedStableFunc(slices.Chunk(n.Content, 2), func(a, b []*yaml.Node) int { return cmp.Compare(rank(a), rank(b)) })
	n.Content = slices.Concat(fields...)
}

// fingerprint is the same for two nodes that differ only in style, comments and
// the order of keys.
func fingerprint(n *yaml.Node) string {
	var parts []string
	switch n.Kind {
	case yaml.MappingNode:
		for field := range slices.Chunk(n.Content, 2) {
			parts = append(parts, fingerprint(field[0])+":"+fingerprint(field[1]))
		}
		slices.Sort(parts)
		return "{" + strings.Join(parts, ",") + "}"
	case yaml.SequenceNode:
		for _, item := range n.Content {
			parts = append(parts, fingerprint(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	default:
		return fmt.Sprintf("%q", n.Value)
	}
}

// lineRoom is how long a list or an item may be, to go on one line.
const lineRoom = 70

// compact puts short lists of scalars, and short items of lists, on one line.
func compact(n *yaml.Node) {
	for _, c := range n.Content {
		compact(c)
		container := get(c, "image") != nil || get(c, "imageOwner") != nil // which people will add to
		if (c.Kind == yaml.SequenceNode || n.Kind == yaml.SequenceNode && c.Kind == yaml.MappingNode) && !container && fitsLine(c) {
			c.Style = yaml.FlowStyle
		}
	}
}

func fitsLine(n *yaml.Node) bool {
	width := 0
	for _, c := range n.Content {
		if c.Kind != yaml.ScalarNode || strings.Contains(c.Value, "\n") {
			return false
		}
		width += len(c.Value) + len(", ")
	}
	return width <= lineRoom
}

func encode(document *yaml.Node) ([]byte, error) {
	compact(document)
	var b bytes.Buffer
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(document), encoder.Close())
	return b.Bytes(), err
}
