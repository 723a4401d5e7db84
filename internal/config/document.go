package config

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/internal/suggest"
	"github.com/ecsreconciler/ecsreconciler/internal/yamldoc"
)

// maxFaults keeps the report of a file that is no configuration readable.
const maxFaults = 50

// A document is YAML from a file or a variable, and the faults found in it.
type document struct {
	name   string
	faults []fault
}

type fault struct {
	line, column  int
	path, message string
}

// decode gives the one document in data to read, and reports its faults in order.
func (l *loader) decode(name string, data []byte, read func(*document, *yaml.Node)) {
	d := &document{name: name}
	tops, errs := yamldoc.Parse(data)
	for _, e := range errs {
		d.faults = append(d.faults, fault{e.Line, e.Column, "", quotedURL.ReplaceAllString(e.Message, "here")})
	}
	if len(tops) > 0 {
		read(d, tops[0])
	}
	if len(tops) > 1 {
		d.fail(tops[1], "", `there is a second document; remove the "---" to make them one`)
	}
	slices.SortStableFunc(d.faults, func(a, b fault) int { return cmp.Or(a.line-b.line, a.column-b.column) })
	for _, f := range d.faults[:min(len(d.faults), maxFaults)] {
		l.report(d.place(f.line, f.column, f.path), errors.New(f.message))
	}
	if more := len(d.faults) - maxFaults; more > 0 {
		l.report(name, fmt.Errorf("%d more errors are not shown", more))
	}
}

// For want of a space after a colon, a value becomes part of its key, so a key
// is repeated in an error only if it cannot be a URL or a token.
var (
	looksLikeKey = regexp.MustCompile(`^[A-Za-z_.-]{1,32}$`)
	quotedURL    = regexp.MustCompile(`"[^ ]*://.*"`)
)

func (d *document) place(line, column int, path string) string {
	return strings.TrimSuffix(fmt.Sprintf("%s:%d:%d: %s", d.name, line, column, path), ": ")
}

func (d *document) fail(n *yaml.Node, path, message string) {
	d.faults = append(d.faults, fault{n.Line, n.Column, path, message})
}

func (d *document) scalar(n *yaml.Node, path string) bool {
	if n.Kind != yaml.ScalarNode {
		d.fail(n, path, "is a list or a map; write one value, in quotes if it starts with a bracket or holds \": \"")
	}
	return n.Kind == yaml.ScalarNode
}

// fields yields the values of a map that are not null, each with its key as
// known spells it. Keys match in any letter case.
func (d *document) fields(n *yaml.Node, path string, known []string) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		if n.Kind != yaml.MappingNode {
			d.fail(n, path, `is not a map; write "key: value" lines with a plain space after the colon, and `+suggest.For("", known))
			return
		}
		lines := make([]int, len(known))
		for pair := range slices.Chunk(n.Content, 2) {
			key, value := pair[0], pair[1]
			switch i := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, key.Value) }); {
			case i < 0 && looksLikeKey.MatchString(key.Value) && yamldoc.SafeKey(key.Value, value) != "":
				d.fail(key, below(path, key.Value), "unknown field; "+remedyFor(path, key.Value, known))
			case i < 0:
				d.fail(key, path, "unknown field; "+suggest.For(key.Value, known))
			case lines[i] != 0:
				d.fail(key, below(path, known[i]), fmt.Sprintf("is repeated from line %d; keep one of the two", lines[i]))
			default:
				lines[i] = key.Line
				if !yamldoc.IsNull(value) && !yield(known[i], value) {
					return
				}
			}
		}
	}
}

// remedyFor knows that a real setting is often written at the wrong depth, or
// by the name of its flag.
func remedyFor(path, word string, known []string) string {
	// Of two settings with one name, such as interval and source.interval, the shallower is meant.
	settings := append(new(Config).settings(), setting{key: wavesKey})
	slices.SortStableFunc(settings, func(a, b setting) int { return strings.Count(a.key, ".") - strings.Count(b.key, ".") })
	for _, s := range settings {
		parent, name := "the top level", s.key
		if i := strings.LastIndexByte(s.key, '.'); i >= 0 {
			parent, name = s.key[:i], s.key[i+1:]
		}
		named := strings.EqualFold(word, name) || word == s.flag || word == s.key
		if named && parent != cmp.Or(path, "the top level") && !strings.HasPrefix(path, targetsKey) && !strings.Contains(path, "[") {
			return fmt.Sprintf("did you mean %q, in %s?", name, parent)
		}
	}
	return suggest.For(word, known)
}

func below(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }
