package revision

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// S8: a rollback stands until the spec changes at a path that was rolled back. The record
// of those paths has to fit into a tag, and to outlast both revisions.

const (
	pathHashLength, valuesHashLength = 5, 12
	// maxRolledBackPaths is as many as fit. Of a larger change, only those can end the hold.
	maxRolledBackPaths = 39
)

// A RolledBackChange is what a rollback undid: one hash of the values that were taken
// back, and then a hash of each path.
type RolledBackChange string

// NewRolledBackChange returns what going from ours to target undid. It returns "" if that is
// nothing that git owns, or the spec has since changed at one of those paths.
func NewRolledBackChange(s *spec.Service, ours *Compared, target *Revision) RolledBackChange {
	wanted := ownedValues(Request(s, ours.Revision), s, ours.ARN)
	had, has := ownedValues(ours.Definition, s, ours.ARN), ownedValues(target.Definition, s, target.ARN)
	either := maps.Clone(had)
	maps.Copy(either, has)

	var paths []string
	for _, path := range slices.Sorted(maps.Keys(either)) {
		switch {
		case had[path] == has[path]:
		case had[path] == wanted[path]:
			paths = append(paths, path)
		case ours.MatchesSpec, wanted[path] == "" && ours.Tags[tagSpecHash] != ours.Tags[tagStoredHash]: // ECS filled it in (S7)
		default:
			return ""
		}
	}
	if len(paths) == 0 {
		return ""
	}
	return changeAt(strings.Join(paths[:min(len(paths), maxRolledBackPaths)], ""), wanted)
}

// IsWantedBy reports whether the spec still has the values that were rolled back.
func (c RolledBackChange) IsWantedBy(s *spec.Service, live *Revision) bool {
	return c.isIn(ownedValues(Request(s, live), s, live.ARN))
}

// IsIn reports whether a revision has the values that were rolled back.
func (c RolledBackChange) IsIn(r *Revision, s *spec.Service) bool {
	return c.isIn(ownedValues(r.Definition, s, r.ARN))
}

func (c RolledBackChange) isIn(values map[string]string) bool {
	return len(c) > valuesHashLength && c == changeAt(string(c[valuesHashLength:]), values)
}

func changeAt(pathHashes string, values map[string]string) RolledBackChange {
	var list []string
	for path := range slices.Chunk([]byte(pathHashes), pathHashLength) {
		list = append(list, values[string(path)])
	}
	return RolledBackChange(shortHash(fmt.Sprintf("%q", list), valuesHashLength) + pathHashes)
}

// ownedValues returns each value that git owns, by the hash of its path. None is "".
// The ARN gives the account and region.
func ownedValues(d taskdef.Definition, s *spec.Service, arn string) map[string]string {
	values := map[string]string{}
	var add func([]taskdef.Change)
	add = func(changes []taskdef.Change) {
		for _, c := range changes {
			values[shortHash(c.Path, pathHashLength)] += "=" + c.Desired
			add(c.Fields)
		}
	}
	add(taskdef.Diff(taskdef.Canonical{}, taskdef.Normalize(d, taskdef.ScopeOf(arn)).Without(s.External)))
	return values
}

func shortHash(text string, length int) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:])[:length]
}
