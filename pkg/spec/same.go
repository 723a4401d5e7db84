package spec

import (
	"bytes"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// SameAs reports whether two services ask for the same thing, wherever it is written: the
// definition and settings, the parameters in them, what git does not own, the mode and the checks to ignore.
// Labels do not count, and it is false if either is invalid.
func (s *Service) SameAs(other *Service) bool {
	samePath := func(a, b taskdef.Path) bool { return a.String() == b.String() }
	return !s.Invalid() && !other.Invalid() && s.Key == other.Key && s.Mode == other.Mode && s.Task.sameAs(other.Task) &&
		s.ServiceMode == other.ServiceMode && s.Create == other.Create &&
		slices.EqualFunc(s.External, other.External, samePath) && slices.Equal(s.IgnoredChecks, other.IgnoredChecks) &&
		slices.Equal(s.parametersInOrder(), other.parametersInOrder()) && bytes.Equal(s.writtenJSON(), other.writtenJSON())
}

func (s *Service) writtenJSON() []byte {
	return s.writtenSettings().AppendJSON(tree.Unpack(tree.Packed(s.written()), tree.Root).AppendJSON(nil))
}

// parametersInOrder names each use of a variable that is looked up, with its parameter.
// A placeholder does not name its parameter.
func (s *Service) parametersInOrder() []string {
	var parameters []string
	for _, u := range s.uses {
		if u.lookedUp {
			parameters = append(parameters, u.name+"="+u.parameter)
		}
	}
	return parameters
}
