package spec

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/internal/yamldoc"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

// opening matches the start of a variable, with every $ before it. Each pair of
// them stands for one $, and an odd one starts the variable.
var opening = regexp.MustCompile(`\$+\((vars|service)\.`)

func hasVariable(text string) bool {
	return strings.Contains(text, "$(vars.") || strings.Contains(text, "$(service.")
}

// Escape returns what to write as a value in a spec so that it expands to text.
// Keys of maps are not expanded, and need no escaping.
func Escape(text string) string {
	return opening.ReplaceAllStringFunc(text, func(match string) string {
		return match[:strings.IndexByte(match, '(')] + match
	})
}

// expand replaces each variable in text with what lookup returns for its
// namespace and name. It never reads the replacements.
func expand(text string, lookup func(namespace, name string) (string, error)) (string, []error) {
	var b strings.Builder
	var errs []error
	for len(errs) < maxProblems {
		match := opening.FindStringSubmatchIndex(text)
		if match == nil {
			break
		}
		dollars, namespace, rest := match[2]-1-match[0], text[match[2]:match[3]], text[match[1]:]
		b.WriteString(text[:match[0]+dollars/2])
		if dollars%2 == 0 {
			text = text[match[2]-1:]
			continue
		}
		name, after, closed := strings.Cut(rest, ")")
		if !closed || !ownName.allows(name) {
			errs = append(errs, fmt.Errorf("a variable is malformed; write $(%s.NAME), or $$(%[1]s. for the text itself", namespace))
			break
		}
		value, err := lookup(namespace, name)
		if err != nil {
			errs = append(errs, err)
		}
		b.WriteString(value)
		text = after
	}
	return b.String() + text, errs
}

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
	vars   map[string]string // those looked up so far
}

func (s *scope) lookup(namespace, name string) (string, error) {
	find := s.variable
	if namespace == "service" {
		find = s.identity
	}
	value, err := find(name)
	if s.budget < 0 {
		return "", errReported
	}
	if s.budget -= len(value); s.budget < 0 {
		return "", errors.New(overBudget)
	}
	return value, err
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
		return "", fmt.Errorf("there is no $(service.%s); %s", name, yamldoc.Suggest(name, []string{"name", "cluster", "target"}))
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

func (s *scope) variable(name string) (string, error) {
	if value, ok := s.vars[name]; ok {
		return value, nil
	}
	for _, layer := range slices.Backward(s.layers) {
		i, ok := slices.BinarySearchFunc(layer.vars, name, func(n *tree.Node, name string) int { return strings.Compare(n.Key, name) })
		if ok {
			s.vars[name] = layer.vars[i].Text
			return layer.vars[i].Text, nil
		}
	}
	if s.doubtful {
		return "", errReported
	}
	remedy := "set it in spec.vars"
	if known := s.someNames(); len(known) > 0 {
		remedy += ", or " + yamldoc.Suggest(name, known)
	}
	return "", fmt.Errorf("the variable %q is not defined for the service %.80q; %s", name, s.layers[len(s.layers)-1].name, remedy)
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
