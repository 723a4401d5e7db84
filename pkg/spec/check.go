package spec

import (
	"slices"
	"strings"
	"sync"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/checks"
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
// service's name, and whatever git does not own or a lookup will give gets the benefit of the doubt.
func (s *Service) CheckOffline() []Problem {
	desired := s.written()
	if desired.Family() == "" {
		desired = desired.WithFamily(s.Key.Name)
	}
	others, unknown := s.ownedByOthers(), s.unknownFields()
	others.paths = append(others.paths, unknown...)
	problems := s.explainObjections(desired, slices.DeleteFunc(taskdef.Validate(desired), func(p taskdef.Problem) bool {
		switch {
		case len(unknown) > 0 && quotesPlaceholder(p):
			return true
		case p.Check == checks.ImageFormat: // CI's image starts from the one that is written
			return externals{paths: unknown}.cover(p.Path)
		case p.Check == checks.ExecutionRole && others.cover("task.executionRoleArn"):
			return true
		default:
			return others.cover(p.Path) || others.mayMeet(p.Path)
		}
	}))
	return append(problems, s.creationWarnings()...)
}

// explainObjections places objections, and adds what we see wrong ourselves.
func (s *Service) explainObjections(desired taskdef.Definition, objections []taskdef.Problem) []Problem {
	if s.Invalid() {
		return nil
	}
	objections = slices.DeleteFunc(append(objections, s.sharedRepositories(desired)...), func(p taskdef.Problem) bool {
		return slices.Contains(s.IgnoredChecks, p.Check)
	})
	if len(objections) == 0 {
		return nil
	}
	var r report
	root := tree.Unpack(tree.Packed(s.written()), tree.Root)
	for _, o := range objections {
		if o.Refused && r.full() || !o.Refused && r.warnings >= maxProblems {
			continue
		}
		n, rest := nearest(root, o.Path)
		if rest == "image" && strings.HasPrefix(o.Path, "containers.") || rest == "" && n.Key == "image" && n.Text == "" {
			o.Message = s.missingImage(strings.TrimSuffix(strings.TrimPrefix(o.Path, "containers."), ".image"), o.Message)
		}
		r.raise(s.position(n), o.Path, checks.Named(o.Check, o.Message), !o.Refused)
	}
	return sorted(r.problems)
}

func (s *Service) missingImage(container, message string) string {
	switch {
	case !strings.HasPrefix(message, "is required"):
		return message
	case slices.Contains(s.CIOwned, container) && s.Key.IsTask():
		return "no revision of the family has a container of this name, so there is no image to keep; set imageFrom, or image to start it from"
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
	var warnings []taskdef.Problem
	others := sync.OnceValue(s.ownedByOthers)
	for _, extra := range images[1:] {
		path := taskdef.ImagePath(extra.Container).String()
		if !strings.Contains(extra.Ref, placeholder) && extra.Repository() == images[0].Repository() && !others().cover(path) && others().cover(taskdef.ImagePath(images[0].Container).String()) {
			warnings = append(warnings, taskdef.Problem{
				Check:   checks.SharedRepository,
				Path:    path,
				Message: "git owns this image, but it is from the base container's repository, so a deploy of it by CI would be undone; if CI deploys it, set imageOwner: ci",
			})
		}
	}
	return warnings
}
