package spec

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/internal/suggest"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/checks"
)

// A targetFamily is a family in one account and region. Clusters share them.
type targetFamily struct{ target, name string }

// family returns where s registers. A Service that names no family most likely has its own name for one.
func (s *Service) family() targetFamily {
	return targetFamily{s.Key.Target, cmp.Or(s.written().Family(), s.Key.Name)}
}

// checkTasks adds to each Task what is wrong with it given the other documents. all is sorted by key.
func (set *Set) checkTasks(all []*Service) {
	if !slices.ContainsFunc(all, func(s *Service) bool { return s.Key.IsTask() }) {
		return
	}
	owners := map[targetFamily][]*Service{}
	for _, s := range all {
		if !s.Invalid() {
			owners[s.family()] = append(owners[s.family()], s)
		}
	}
	for i, s := range all {
		if !s.Key.IsTask() || s.Invalid() {
			continue
		}
		problems := s.familyUsedTwice(owners[s.family()])
		for _, from := range s.Task.ImagesFrom {
			problems = append(problems, s.checkImageFrom(from, all)...)
		}
		if len(problems) == 0 {
			continue
		}
		set.Problems = append(set.Problems, problems...)
		checked := *s
		if checked.Problems = sorted(slices.Concat(s.Problems, problems)); checked.Invalid() {
			checked = *s.invalidated(checked.Problems)
		}
		all[i] = &checked
	}
}

func (s *Service) familyUsedTwice(owners []*Service) []Problem {
	i := slices.IndexFunc(owners, func(other *Service) bool { return other.Key != s.Key })
	if i < 0 {
		return nil
	}
	return []Problem{newProblem(s.Position, "task.family", fmt.Sprintf("the family %.80q is also that of %s, at %s, and each would undo the other's revisions; give this Task its own task.family",
		s.Task.Family, owners[i].Key, owners[i].Position))}
}

func (s *Service) checkImageFrom(from ImageFrom, all []*Service) []Problem {
	path := "containers." + from.Container + ".imageFrom"
	i, found := slices.BinarySearchFunc(all, from.Service, func(s *Service, key Key) int { return s.Key.Compare(key) })
	var known []string
	switch {
	case !found && !slices.Contains(s.IgnoredChecks, checks.UnmanagedService):
		for _, other := range all {
			if other.Key.Target == s.Key.Target && other.Key.Cluster == s.Key.Cluster && !other.Key.IsTask() && len(known) < 100 {
				known = append(known, other.Key.Name)
			}
		}
		message := fmt.Sprintf("no Service in the cluster %q is named %q, so only ECS can say whether it exists", s.Key.Cluster, from.Service.Name)
		if len(known) > 0 {
			message += "; " + suggest.For(from.Service.Name, known)
		}
		p := newProblem(from.Position, path, checks.Named(checks.UnmanagedService, message))
		p.Warning = true
		return []Problem{p}
	case !found, all[i].Invalid():
		return nil
	}
	for _, image := range all[i].written().Images() {
		known = append(known, image.Container)
	}
	if slices.Contains(known, from.ServiceContainer) {
		return nil
	}
	return []Problem{newProblem(from.Position, path, fmt.Sprintf("the service %q has no container %.80q; set imageFrom.container: %s",
		from.Service.Name, from.ServiceContainer, suggest.For(from.ServiceContainer, known)))}
}
