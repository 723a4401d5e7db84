package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// DefaultTarget is the target of a spec that names none.
const DefaultTarget = "default"

// A Key identifies an ECS service or, if its name starts with [TaskPrefix], a Task.
type Key struct{ Target, Cluster, Name string }

func (k Key) String() string { return k.Target + "/" + k.Cluster + "/" + k.Name }

// Compare orders keys by target, cluster and name.
func (k Key) Compare(other Key) int {
	return cmp.Or(strings.Compare(k.Target, other.Target), strings.Compare(k.Cluster, other.Cluster), strings.Compare(k.Name, other.Name))
}

// Mode says whether drift is repaired or only reported.
type Mode string

// The modes.
const (
	Enforce Mode = "enforce"
	Observe Mode = "observe"
	// Manual has a change rolled out only when a person names the service.
	Manual Mode = "manual"
)

// A Service is one Service or Task document with its templates and variables resolved.
// It must not be modified.
type Service struct {
	Key    Key
	Labels map[string]string
	Mode   Mode
	// Position is where the document starts.
	Position Position
	// Definition has the base container first. It lacks a family and CI's
	// images where the spec does. It is empty if the service is invalid, or has Lookups.
	Definition taskdef.Definition
	// Settings are those of spec.service, and empty whenever Definition is. ServiceMode is for them.
	Settings    taskdef.Settings
	ServiceMode Mode
	// Create says that the service is created if it has never existed.
	Create bool
	// External is every field that git does not own: spec.externalFields, and
	// the images of CIOwned.
	External []taskdef.Path
	// CIOwned names the containers whose image CI owns.
	CIOwned []string
	// Problems are the errors and warnings from loading it and its templates.
	Problems []Problem
	// Lookups are the variables whose values are in SSM, sorted by name. The service
	// cannot be compared or registered until [Service.Resolve] has given it those.
	Lookups []Variable
	// IgnoredChecks are the names in spec.ignoreChecks, sorted.
	IgnoredChecks []string
	// Task is nil unless the document is a valid Task.
	Task *Task

	// layers says which document each position in Definition is in.
	layers []source
	// uses says which variables went into which values.
	uses []use
	// unresolved is nil unless there are Lookups.
	unresolved *unresolved
}

// A source is a document that gave a service some of its values.
type source struct{ file, template string }

// Invalid reports whether the service could not be resolved.
func (s *Service) Invalid() bool { return slices.ContainsFunc(s.Problems, Problem.IsError) }

// invalidated returns a service with the identity of s and other problems.
func (s *Service) invalidated(problems []Problem) *Service {
	return &Service{Key: s.Key, Labels: s.Labels, Mode: s.Mode, Position: s.Position, Problems: problems}
}
