package spec

import (
	"cmp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

const (
	// maxReferences bounds the entries of templates, remove, externalFields and ignoreChecks.
	// Each costs a search, for every service that it reaches.
	maxReferences = 1000
	// maxServiceSize spares every later pass a definition that ECS is sure to refuse.
	maxServiceSize = 1 << 20
)

// A document is one Service, Task or Template as written.
type document struct {
	source
	at         tree.Pos
	kind, name string // "" if they could not be read
	templates  []*tree.Node
	vars       []*tree.Node // sorted by key
	body       tree.Packed  // all the rest, of documentType
	problems   []Problem
	partial    bool // some of it may not have been read

	resolved *resolution // a Service's, from the last load
}

func (d *document) position(at tree.Pos) Position {
	return Position{d.file, int(at.Line), int(at.Column)}
}

func (d *document) invalid() bool { return slices.ContainsFunc(d.problems, Problem.IsError) }

func decodeDocument(file string, y *yaml.Node) *document {
	d, doc := newDecoder(file), &document{source: source{file: file}, at: posOf(y)}
	if remedy := notASpec(y); remedy != "" {
		d.errorf(doc.at, "", "this document is not a spec; %s", remedy)
		doc.problems = d.problems
		return doc
	}
	top := d.object(documentType, y)
	d.checkHead(top)
	if doc.kind, doc.name = top.Str("kind"), top.Str("metadata", "name"); doc.kind == kindTemplate {
		doc.template = doc.name
	}

	spec := top.Ensure("spec")
	for _, list := range []string{"templates", "remove", "externalFields", "ignoreChecks"} {
		if n := spec.Get(list); len(n.All()) > maxReferences {
			d.errorf(n.Pos, "spec."+list, "has over %d entries; use fewer", maxReferences)
			n.Items = nil
		}
	}
	d.checkIgnored(spec.All("ignoreChecks"))
	doc.templates, doc.vars = spec.All("templates"), spec.All("vars")
	slices.SortFunc(doc.vars, func(a, b *tree.Node) int { return strings.Compare(a.Key, b.Key) })
	spec.DeleteFunc(func(n *tree.Node) bool { return n.Key == "templates" || n.Key == "vars" })
	if doc.body = tree.Pack(top); doc.kind != kindTemplate && doc.body.Size() > maxServiceSize {
		d.errorf(spec.Pos, "task", "the definition is far over ECS's limit of 64 KiB; move variables to environmentFiles")
		spec.DeleteFunc(func(n *tree.Node) bool { return !n.Type.Scalar() })
		doc.body, doc.partial = tree.Pack(top), true
	}

	base := "*"
	if doc.kind == kindService || doc.kind == kindTask {
		base = cmp.Or(doc.name, base)
	}
	doc.problems = inDefinition(d.problems, cmp.Or(spec.Str("container", "name"), base))
	return doc
}

// notASpec returns the remedy for a document of some other format. One error
// serves better there than one for each field.
func notASpec(y *yaml.Node) string {
	const start = `start it with "apiVersion: ` + apiVersion + `" and "kind: Service" or "kind: Template", or move it out of the specs`
	version := member(y, "apiVersion")
	switch {
	case version != nil && (version.Value == "" || strings.HasPrefix(strings.ToLower(version.Value), "ecs")):
		return ""
	case version == nil && member(y, "kind") != nil && member(y, "metadata") != nil:
		return ""
	case member(member(y, "spec"), "cluster") != nil:
		return ""
	case member(y, "containerDefinitions") != nil || member(y, "taskDefinition") != nil:
		return "it looks like a task definition, which `ecsreconciler import --file` turns into one"
	default:
		return start
	}
}

// member returns the value of a mapping's key, in any letter case, or nil.
func member(y *yaml.Node, key string) *yaml.Node {
	if y != nil && y.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(y.Content, 2) {
			if strings.EqualFold(pair[0].Value, key) {
				return pair[1]
			}
		}
	}
	return nil
}

func (d *decoder) checkHead(top *tree.Node) {
	for _, field := range []struct{ path, remedy string }{
		{"apiVersion", "set it to " + apiVersion},
		{"kind", "set it to Service, Task or Template"},
		{"metadata.name", "set it to the name of the ECS service, or of the template"},
	} {
		if top.Get(strings.Split(field.path, ".")...) == nil && !d.blames(field.path) {
			d.errorf(top.Pos, field.path, "is required; %s", field.remedy)
		}
	}
	if top.Str("kind") != kindTemplate {
		return
	}
	if name := top.Get("metadata", "name"); name != nil {
		if err := ownName.check(name.Text); err != nil {
			d.errorf(name.Pos, "metadata.name", "%v", err)
		}
	}
	if labels := top.Get("metadata", "labels"); len(labels.All()) > 0 {
		d.warnf(labels.Pos, "metadata.labels", "a template's labels do not reach its services; move them to spec.labels")
	}
}

// inDefinition turns paths in a document into the paths of its definition,
// which are the ones that diffs, remove and externalFields use.
func inDefinition(problems []Problem, base string) []Problem {
	places := [][2]string{
		{"spec.task", "task"},
		{"spec.container", "containers." + printable(shorten(base, 256))},
		{"spec.extraContainers.", "containers."},
	}
	for i, p := range problems {
		for _, place := range places {
			rest, ok := strings.CutPrefix(p.Path, place[0])
			if ok && (rest == "" || rest[0] == '.' || strings.HasSuffix(place[0], ".")) {
				problems[i].Path = place[1] + rest
			}
		}
	}
	return problems
}
