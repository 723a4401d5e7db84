package spec

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/internal/yamldoc"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// A lookup is a variable whose value is in an SSM parameter. Loading never calls AWS: it
// puts a placeholder where the value belongs, which is enough to check the rest.

// placeholder cannot occur in a working definition. The variable's name follows it, so that two
// list items that are named by two lookups are not taken for one.
const placeholder = "\x00ssm\x00"

// parameterName matches a name or an ARN, with or without a version or a label.
var parameterName = regexp.MustCompile(`^(arn:[\w-]+:ssm:[\w-]+:\d{12}:parameter/)?[\w./-]+(:[\w.-]+)?$`)

// maxParameterName is SSM's limit, which includes the start of an ARN.
const maxParameterName = 2048

// unresolved is what a service with lookups keeps until they have values.
type unresolved struct {
	layers []*document
	// draft is the definition, and it and settings have placeholders.
	draft    taskdef.Definition
	settings taskdef.Settings
}

// Resolve returns the service that s is with the values of its Lookups, or s if it has none.
// An error from value makes that service invalid, with the error's text as the message,
// and so does a value that is empty or does not fit its field. A value is never expanded.
func (s *Service) Resolve(value func(Variable) (string, error)) *Service {
	if s.unresolved == nil {
		return s
	}
	layers := s.unresolved.layers
	r := newResolver(layers[len(layers)-1])
	r.lookUp = value
	for _, layer := range layers {
		r.addLayer(layer)
	}
	return r.service()
}

// lookup reads an entry of vars that is a map.
func (d *decoder) lookup(y *yaml.Node) *tree.Node {
	if name := member(y, "ssm"); len(y.Content) != 2 || name == nil || name.Kind != yaml.ScalarNode || yamldoc.IsNull(name) {
		d.reject(y, "is a map, and no lookup; write {ssm: /NAME} for an SSM parameter, or put text in quotes")
		return nil
	}
	return d.object(lookupType, y)
}

// evaluateLookup replaces v's value, which is the parameter's name so far, with the parameter's.
func (r *resolver) evaluateLookup(v *variable) (err error) {
	switch {
	case v.lookedUp:
		return errors.New("the parameter's name comes from another parameter; write the name out")
	case len(v.value) > maxParameterName || !parameterName.MatchString(v.value):
		return fmt.Errorf("%.200q is not the name or ARN of an SSM parameter; use letters, digits and _.-/", v.value)
	}
	v.parameter, v.value, v.lookedUp = v.value, placeholder+v.name, true
	if r.lookUp == nil {
		return nil
	}
	if v.value, err = r.lookUp(v.describe(r.report.layers)); err == nil && strings.TrimSpace(v.value) == "" {
		return fmt.Errorf("the value for %s is empty; give it one", v.parameter)
	}
	return err
}

// isLookedUp reports whether a value has a lookup in it.
func (r *resolver) isLookedUp(n *tree.Node) bool {
	return r.lookUp == nil && strings.Contains(n.Text, placeholder)
}

// awaitLookups takes the definition from a service that lacks values, so that nothing can register it.
func (r *resolver) awaitLookups(s *Service) {
	if r.lookUp != nil || r.errors > 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(r.vars)) {
		if v := r.vars[name]; v.parameter != "" {
			s.Lookups = append(s.Lookups, v.describe(s.layers))
		}
	}
	if len(s.Lookups) > 0 {
		s.unresolved = &unresolved{r.scope.layers, s.Definition, s.Settings}
		s.Definition, s.Settings = taskdef.Definition{}, taskdef.Settings{}
	}
}

// written returns as much of the definition as is known.
func (s *Service) written() taskdef.Definition {
	if s.unresolved != nil {
		return s.unresolved.draft
	}
	return s.Definition
}

// unknownFields returns the paths of the values that are waiting for a lookup.
func (s *Service) unknownFields() []tree.Path {
	if s.unresolved == nil {
		return nil
	}
	var paths []tree.Path
	tree.Unpack(tree.Packed(s.unresolved.draft), tree.Root).Walk(func(path tree.Path, n *tree.Node) {
		if strings.Contains(n.Key, placeholder) || strings.Contains(n.Text, placeholder) {
			paths = append(paths, slices.Clone(path))
		}
	})
	return paths
}

// quotesPlaceholder reports whether a problem is with a value that is not known yet.
func quotesPlaceholder(p taskdef.Problem) bool {
	return strings.Contains(printable(p.Path+p.Message), printable(placeholder))
}
