package spec

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/internal/suggest"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

// maxNesting bounds a chain of variables that use each other.
const maxNesting = 64

// errReported stands for a fault that is the effect of another.
var errReported = errors.New("reported already")

// A scope is the variables of one service.
type scope struct {
	layers []*document
	// key is filled in as its parts are resolved, since they may use variables.
	key        Key
	identified bool
	// doubtful says that a definition may be in something that could not be read.
	doubtful bool
	// budget is how many more bytes templates and variables may add.
	budget int

	vars map[string]*variable // those used so far
	// expanding are the variables whose values are being expanded, outermost first.
	expanding []*variable
	uses      []use
	// varProblems are in those values. They are kept apart from the other problems until
	// the end, since those get the path of the field that is being expanded.
	varProblems []Problem

	// lookUp gives a lookup's value. It is nil on loading.
	lookUp func(Variable) (string, error)
	// lookupsAllowed says that what is being expanded may wait for a lookup.
	lookupsAllowed bool
}

// A variable is an entry of vars that the service uses.
type variable struct {
	name string
	at   tree.Pos
	// parameter is "" unless it is a lookup.
	parameter string
	value     string
	// lookedUp says that it is a lookup or uses one, and broken that it has an error.
	lookedUp, broken bool
}

// A use is a variable in the text at some place.
type use struct {
	at tree.Pos
	*variable
}

// expandText expands the variables in the text that is written at a place.
func (r *resolver) expandText(text string, at tree.Pos) (string, []error) {
	return expand(text, func(namespace, name string) (value string, err error) {
		if namespace == "service" {
			value, err = r.identity(name)
		} else {
			value, err = r.use(name, at)
		}
		if r.budget < 0 {
			return "", errReported
		}
		if r.budget -= len(value); r.budget < 0 {
			return "", errors.New(overBudget)
		}
		return value, err
	})
}

func (s *scope) identity(name string) (string, error) {
	var value string
	switch name {
	case "name":
		value = s.key.Name
	case "cluster":
		value = s.key.Cluster
	case "target":
		value = s.key.Target
	default:
		return "", fmt.Errorf("there is no $(service.%s); %s", name, suggest.For(name, []string{"name", "cluster", "target"}))
	}
	switch {
	case value != "":
		return value, nil
	case s.identified: // and this part had an error
		return "", errReported
	default:
		return "", fmt.Errorf("$(service.%s) is not known here; the name, the target and the cluster may each use only those before it", name)
	}
}

// use returns the value of a variable.
func (r *resolver) use(name string, at tree.Pos) (string, error) {
	v, err := r.variable(name)
	switch {
	case err != nil:
		return "", err
	case v.broken:
		return "", errReported
	case v.lookedUp && len(r.expanding) > 0:
		r.expanding[len(r.expanding)-1].lookedUp = true
	case v.lookedUp && !r.lookupsAllowed:
		return "", fmt.Errorf("the variable %q comes from SSM, and this must be known without AWS; write the value out", name)
	}
	r.uses = append(r.uses, use{at, v})
	return v.value, nil
}

// variable finds a variable, and expands its value if this is its first use.
func (r *resolver) variable(name string) (*variable, error) {
	if v := r.vars[name]; v != nil {
		return v, r.checkCycle(v)
	}
	if len(r.expanding) >= maxNesting {
		return nil, fmt.Errorf("variables use each other over %d deep; use fewer steps", maxNesting)
	}
	for origin, layer := range slices.Backward(r.scope.layers) {
		if i, ok := slices.BinarySearchFunc(layer.vars, name, func(n *tree.Node, name string) int { return strings.Compare(n.Key, name) }); ok {
			return r.evaluate(layer.vars[i], int32(origin)), nil
		}
	}
	if r.doubtful {
		return nil, errReported
	}
	remedy := "set it in spec.vars"
	if known := r.someNames(); len(known) > 0 {
		remedy += ", or " + suggest.For(name, known)
	}
	return nil, fmt.Errorf("the variable %q is not defined for the service %.80q; %s", name, r.doc.name, remedy)
}

func (s *scope) checkCycle(v *variable) error {
	start := slices.Index(s.expanding, v)
	if start < 0 {
		return nil
	}
	var names []string
	for _, link := range s.expanding[start:] {
		names = append(names, link.name)
	}
	return fmt.Errorf("variables use each other (%s); write one of the values out", describeCycle(names))
}

// evaluate expands an entry of a layer's vars.
func (r *resolver) evaluate(entry *tree.Node, origin int32) *variable {
	v := &variable{name: entry.Key, at: entry.Pos}
	v.at.Origin = origin
	r.vars[v.name] = v

	text := entry.Text
	if entry.Type == lookupType {
		text = entry.Str("ssm")
	}
	r.expanding = append(r.expanding, v)
	value, errs := r.expandText(text, v.at)
	r.expanding = r.expanding[:len(r.expanding)-1]
	if v.value = value; entry.Type == lookupType && len(errs) == 0 {
		errs = append(errs, r.evaluateLookup(v))
	}

	for _, err := range errs {
		if v.broken = v.broken || err != nil; err != nil && !errors.Is(err, errReported) {
			r.varProblems = append(r.varProblems, newProblem(position(r.report.layers, v.at), "spec.vars."+v.name, err.Error()))
		}
	}
	if r.looksLikeVariable(text) {
		p := newProblem(position(r.report.layers, v.at), "spec.vars."+v.name, nearMissMessage)
		p.Warning = true
		r.varProblems = append(r.varProblems, p)
	}
	return v
}

// someNames returns enough of the variables' names to suggest from.
func (s *scope) someNames() []string {
	const enough = 100
	var names []string
	for _, layer := range slices.Backward(s.layers) {
		for _, n := range layer.vars[:min(len(layer.vars), enough-len(names))] {
			names = append(names, n.Key)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
