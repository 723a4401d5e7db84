package spec

import (
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// externals are the fields of a service that git does not own.
type externals struct {
	images map[string]bool // the paths of CI's images
	paths  []tree.Path     // the rest
}

func (s *Service) ownedByOthers() externals {
	e := externals{images: map[string]bool{}}
	for _, container := range s.CIOwned {
		e.images[taskdef.ImagePath(container).String()] = true
	}
	for _, path := range s.External {
		if !e.images[path.String()] {
			e.paths = append(e.paths, keysOf(path.String()))
		}
	}
	return e
}

// keysOf splits a path, even one through an item whose identity is malformed.
func keysOf(path string) tree.Path {
	if keys, err := tree.ParsePath(path); err == nil {
		return keys
	}
	return strings.Split(path, ".")
}

// cover reports whether the field at a path is external.
func (e externals) cover(at string) bool {
	if e.images[at] || len(e.paths) == 0 {
		return e.images[at]
	}
	keys := keysOf(at)
	return slices.ContainsFunc(e.paths, func(path tree.Path) bool { return path.Covers(keys...) })
}

// restsOn lists, for the places at which ECS's rules object, the other fields
// whose live values could meet the objection.
var restsOn = []struct{ place, fields string }{
	{"containers", "containers.* containers.*.essential"},
	{"containers.*.mountPoints.*", "task.volumes.*"},
	{"containers.*.dependsOn.*", "containers.* containers.*.essential containers.*.healthCheck"},
	{"containers.*.volumesFrom.*", "containers.*"},
	{"containers.*.links", "containers.* task.networkMode"},
	{"containers.*.logConfiguration.logDriver", "containers.* containers.*.firelensConfiguration"},
	{"containers.*.environmentFiles", "containers.*.environmentFiles.*"},
	{"containers.*.memory", "task.memory containers.*.memoryReservation"},
	{"containers.*.firelensConfiguration", "containers.* containers.*.logConfiguration.logDriver"},
	{"containers.*.portMappings.*", "task.networkMode"},
	{"task.proxyConfiguration.containerName", "containers.*"},
	{"task.memory", "task.cpu containers.*.memoryReservation"},
	{"task.cpu", "containers.*.cpu"},
}

// mayMeet reports whether the live value of some other external field may meet
// an objection at a path.
func (e externals) mayMeet(at string) bool {
	if len(e.paths) == 0 {
		return false
	}
	keys := keysOf(at)
	for _, rule := range restsOn {
		if place := tree.Path(strings.Split(rule.place, ".")); len(place) != len(keys) || !place.Covers(keys...) {
			continue
		}
		for field := range strings.FieldsSeq(rule.fields) {
			pattern := tree.Path(strings.Split(field, "."))
			if slices.ContainsFunc(e.paths, func(path tree.Path) bool { return len(path) <= len(pattern) && pattern[:len(path)].Covers(path...) }) {
				return true
			}
		}
	}
	return false
}
