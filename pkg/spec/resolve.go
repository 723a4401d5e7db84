package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

// A resolution is a Service document resolved against some templates.
type resolution struct {
	// service has the zero Key if its identity could not be read.
	service   *Service
	name      string // even then, if that much could
	templates []*document
	// unlinked says that a template was missing, so that any other may change the result.
	unlinked bool
	// guessed says that what could not be read may give it another identity.
	guessed bool
}

// A resolver makes one service from its layers.
type resolver struct {
	report
	scope
	doc *document
	// unlinked says that a layer is missing or cut short, and incomplete that
	// some value of the layers so far is. Errors that may be only their effects are not reported.
	unlinked, incomplete bool
	ignoredChecks        []string
}

func newResolver(doc *document) *resolver {
	return &resolver{doc: doc, scope: scope{budget: budget, vars: map[string]*variable{}}}
}

func resolve(doc *document, lib *library) *resolution {
	r := newResolver(doc)
	r.linearize(lib, doc, map[*document]bool{})
	if r.budget < 0 {
		r.add(newProblem(doc.position(doc.at), "spec.templates", overBudget))
		r.unlinked = true
	}
	s := r.service()
	return &resolution{service: s, name: r.keyName(), templates: r.templates(), unlinked: r.unlinked, guessed: r.doubtful}
}

func (r *resolver) templates() []*document { return r.scope.layers[:len(r.scope.layers)-1] }

// service merges the layers.
func (r *resolver) service() *Service {
	r.doubtful = r.unlinked || slices.ContainsFunc(r.problems, mayHideSettings)
	r.incomplete = r.doubtful || slices.ContainsFunc(r.templates(), (*document).invalid)

	layers := make([]*tree.Node, len(r.scope.layers))
	for i, d := range r.scope.layers {
		layers[i] = tree.Unpack(d.body, documentType)
		setOrigin(layers[i], int32(i))
	}
	r.ignoredChecks = ignoredChecks(layers)
	s := &Service{Position: r.doc.position(r.doc.at), IgnoredChecks: r.ignoredChecks}
	r.identify(layers)
	s.Labels = r.labels(layers)
	s.Mode = Mode(r.setting(layers, "mode", string(Enforce)))
	r.define(s, layers)
	r.awaitLookups(s)
	if r.key.Target != "" && r.key.Cluster != "" && r.key.Name != "" {
		s.Key = Key{r.key.Target, r.key.Cluster, r.keyName()}
	}
	s.Problems = sorted(r.problems)
	return s
}

// keyName returns the name as a [Key] has it, or "" if it could not be read.
func (r *resolver) keyName() string {
	if r.doc.kind == kindTask && r.key.Name != "" {
		return TaskPrefix + r.key.Name
	}
	return r.key.Name
}

// mayHideSettings reports whether an error may have cost the service a
// template, a variable, a label or its target.
func mayHideSettings(p Problem) bool {
	path := strings.SplitN(p.Path, ".", 3)
	return p.IsError() && path[0] == "spec" && (len(path) == 1 || !slices.Contains([]string{"mode", "serviceMode", "create", "service", "remove", "externalFields", "ignoreChecks", "extraContainers", "schedules"}, path[1]))
}

func setOrigin(n *tree.Node, origin int32) {
	n.Pos.Origin = origin
	for _, c := range n.Items {
		setOrigin(c, origin)
	}
}

// expandAt expands a node that may be absent, and reports its problems at path.
func (r *resolver) expandAt(path string, n *tree.Node) bool {
	mark := r.mark()
	valid := n != nil && r.expandTree(n)
	r.under(mark, path)
	return valid
}

// last returns the value at keys in the spec of the last layer that has one.
func last(layers []*tree.Node, keys ...string) *tree.Node {
	for _, layer := range slices.Backward(layers) {
		if n := layer.Get("spec").Get(keys...); n != nil {
			return n
		}
	}
	return nil
}

// setting returns a single value of the spec, or "" if it has an error.
func (r *resolver) setting(layers []*tree.Node, field, fallback string) string {
	switch n := last(layers, field); {
	case n == nil:
		return fallback
	case r.expandAt("spec."+field, n):
		return n.Text
	default:
		return ""
	}
}

// identify fills in the key. Each part may use the variables and the parts before it.
func (r *resolver) identify(layers []*tree.Node) {
	top := layers[len(layers)-1]
	if name := top.Get("metadata", "name"); r.expandAt("metadata.name", name) {
		if err := ecsName.check(name.Text); err != nil {
			r.errorf(name.Pos, "metadata.name", "%v", err)
		} else {
			r.key.Name = name.Text
		}
	}
	r.key.Target = r.setting(layers, "target", DefaultTarget)
	r.key.Cluster = r.setting(layers, "cluster", "")
	if r.key.Cluster == "" && !r.unlinked && !r.blames("spec.cluster") && last(layers, "cluster") == nil {
		r.errorf(top.Pos, "spec.cluster", "is required; set it to the name of the ECS cluster, here or in a template")
	}
	r.identified = true
}

// baseName returns the name of the base container. Every layer's container is
// that one, whatever an earlier layer called it.
func (r *resolver) baseName(layers []*tree.Node) *tree.Node {
	name := last(layers, "container", "name")
	if !r.expandAt("containers.*.name", name) || name.Text == "" {
		top := layers[len(layers)-1]
		name = &tree.Node{Type: containerType.Child("name"), Key: "name", Text: cmp.Or(r.key.Name, "*"), Pos: cmp.Or(top.Get("metadata", "name"), top).Pos}
	}
	return name
}
