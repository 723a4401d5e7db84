package spec

import (
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// Check returns ECS's objections to desired, which is s.Definition after it
// adopted live, each at the place where the field was written. One that live
// shares is only a warning, since ECS has accepted it. An invalid service has
// no definition to check.
func (s *Service) Check(desired, live taskdef.Definition) []Problem {
	objections := taskdef.Validate(desired)
	if len(objections) > 0 && live != (taskdef.Definition{}) {
		accepted := map[taskdef.Problem]bool{}
		for _, p := range taskdef.Validate(live) {
			accepted[p] = true
		}
		for i, p := range objections {
			if p.Refused && accepted[p] {
				objections[i].Refused, objections[i].Message = false, p.Message+" (the live revision does the same)"
			}
		}
	}
	return s.explainObjections(desired, objections)
}

// CheckOffline is Check with no live revision. The family defaults to the
// service's name, and whatever git does not own gets the benefit of the doubt.
func (s *Service) CheckOffline() []Problem {
	desired := s.Definition
	if desired.Family() == "" {
		desired = desired.WithFamily(s.Key.Name)
	}
	external := s.externalPaths()
	return s.explainObjections(desired, slices.DeleteFunc(taskdef.Validate(desired), func(p taskdef.Problem) bool {
		return mayBeExternal(p.Path, external)
	}))
}

func (s *Service) externalPaths() []tree.Path {
	var paths []tree.Path
	for _, path := range s.External {
		keys, err := tree.ParsePath(path.String())
		if err != nil { // the image of a container with a dot in its name
			keys = strings.Split(path.String(), ".")
		}
		paths = append(paths, keys)
	}
	return paths
}

// restsOn lists, for the places at which ECS's rules object, the other fields
// whose live values could meet the objection.
var restsOn = []struct{ place, fields string }{
	{"containers", "containers.* containers.*.essential"},
	{"containers.*.secrets", "task.executionRoleArn"},
	{"containers.*.mountPoints.*", "task.volumes.*"},
	{"containers.*.dependsOn.*", "containers.* containers.*.essential containers.*.healthCheck"},
	{"containers.*.volumesFrom.*", "containers.*"},
	{"containers.*.links", "containers.* task.networkMode"},
	{"containers.*.logConfiguration.logDriver", "containers.* containers.*.firelensConfiguration"},
	{"containers.*.memory", "task.memory containers.*.memoryReservation"},
	{"task.proxyConfiguration.containerName", "containers.*"},
	{"task.memory", "task.cpu containers.*.memoryReservation"},
	{"task.cpu", "containers.*.cpu"},
}

// mayBeExternal reports whether an objection at a path may be met by a field
// that only the live revision has.
func mayBeExternal(at string, external []tree.Path) bool {
	keys, err := tree.ParsePath(at)
	if err != nil {
		keys = strings.Split(at, ".")
	}
	if slices.ContainsFunc(external, func(path tree.Path) bool { return path.Covers(keys...) }) {
		return true
	}
	for _, rule := range restsOn {
		if place := tree.Path(strings.Split(rule.place, ".")); len(place) != len(keys) || !place.Covers(keys...) {
			continue
		}
		for field := range strings.FieldsSeq(rule.fields) {
			pattern := tree.Path(strings.Split(field, "."))
			if slices.ContainsFunc(external, func(path tree.Path) bool { return len(path) <= len(pattern) && pattern[:len(path)].Covers(path...) }) {
				return true
			}
		}
	}
	return false
}

// explainObjections places objections, and adds what we see wrong ourselves.
func (s *Service) explainObjections(desired taskdef.Definition, objections []taskdef.Problem) []Problem {
	if s.Invalid() {
		return nil
	}
	objections = append(objections, s.sharedRepositories(desired)...)
	if len(objections) == 0 {
		return nil
	}
	var r report
	root := tree.Unpack(tree.Packed(s.Definition), tree.Root)
	for _, o := range objections {
		if o.Refused && r.full() || !o.Refused && r.warnings >= maxProblems {
			continue
		}
		n, rest := nearest(root, o.Path)
		if rest == "image" && strings.HasPrefix(o.Path, "containers.") || rest == "" && n.Key == "image" && n.Text == "" {
			o.Message = s.missingImage(strings.TrimSuffix(strings.TrimPrefix(o.Path, "containers."), ".image"), o.Message)
		}
		p := newProblem(s.position(n), o.Path, o.Message)
		p.Warning = !o.Refused
		r.add(p)
	}
	return sorted(r.problems)
}

func (s *Service) missingImage(container, message string) string {
	switch {
	case !strings.HasPrefix(message, "is required"):
		return message
	case slices.Contains(s.CIOwned, container):
		return "the service runs no container of this name, so there is no image to keep; set image to start it from, or give it the live container's name"
	default:
		return "is required where git owns the image; set it, or set imageOwner: ci"
	}
}

// sharedRepositories finds extras that CI is likely to deploy along with the
// base container, and that we would then set back.
func (s *Service) sharedRepositories(desired taskdef.Definition) []taskdef.Problem {
	images := desired.Images()
	if len(images) < 2 || images[0].Ref == "" {
		return nil
	}
	var external []tree.Path
	var warnings []taskdef.Problem
	for _, extra := range images[1:] {
		if extra.Repository() != images[0].Repository() || len(warnings) == maxProblems {
			continue
		}
		if external == nil {
			external = s.externalPaths()
		}
		if !slices.ContainsFunc(external, func(path tree.Path) bool { return path.Covers("containers", extra.Container, "image") }) &&
			slices.Contains(s.CIOwned, images[0].Container) {
			warnings = append(warnings, taskdef.Problem{
				Path:    taskdef.ImagePath(extra.Container).String(),
				Message: "git owns this image, but it is from the base container's repository, so a deploy of it by CI would be undone; if CI deploys it, set imageOwner: ci",
			})
		}
	}
	return warnings
}
