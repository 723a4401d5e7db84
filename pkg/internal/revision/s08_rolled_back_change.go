package revision

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// S8: a rollback stands until the spec changes at a path that was rolled back. The record
// of those paths has to fit into a tag, and to outlast both revisions.

const (
	pathHashLength, valuesHashLength = 5, 12
	// maxRolledBackPaths is as many as fit. Of a larger change, only those can end the hold.
	maxRolledBackPaths = 39
	separator          = "+"
	// didNotFit stands for the changes of earlier rollbacks that the tag has no room for. Nothing
	// says when the spec has dropped those, so it is taken to have them still.
	didNotFit RolledBackChange = "."
)

// A RolledBackChange is what a rollback undid: one hash of the values that were taken
// back, and then a hash of each path. Those of several rollbacks have a + between them.
type RolledBackChange string

// NewRolledBackChange returns what going from ours to target undid, or "" if the spec would send
// none of that again. It also returns "" if the spec has changed at one of those paths, since that
// is a decision about the rollback, unless the spec is known to be older than the rollback.
func NewRolledBackChange(s *spec.Service, specIsOlder bool, ours *Compared, target *Revision) RolledBackChange {
	inSpec := ownedValues(Request(s, ours.Revision), s, ours.ARN)
	inOurs, inTarget := ownedValues(ours.Definition, s, ours.ARN), ownedValues(target.Definition, s, target.ARN)
	for _, path := range target.unknownAt {
		inTarget[path] = "something else"
	}
	all := maps.Clone(inOurs)
	maps.Copy(all, inTarget)

	var kept, changed []string // in the spec, among the paths that were rolled back
	for _, path := range slices.Sorted(maps.Keys(all)) {
		filledInByECS := ours.MatchesSpec || inSpec[path] == "" && ours.Tags[tagSpecHash] != ours.Tags[tagStoredHash] // S7
		switch {
		case inOurs[path] == inTarget[path]:
		case inOurs[path] == inSpec[path]:
			kept = append(kept, path)
		case !filledInByECS:
			changed = append(changed, path)
		}
	}
	if len(kept) == 0 || len(changed) > 0 && !specIsOlder {
		return ""
	}
	return changeAtFirst(append(kept, changed...), inSpec)
}

// changedPaths returns the hashes of the paths at which a request differs from the revision that it is built on.
func changedPaths(in Registration, request taskdef.Definition) string {
	if in.From.ARN == "" {
		return ""
	}
	before, after := ownedValues(in.From.Definition, in.Spec, in.From.ARN), ownedValues(request, in.Spec, in.From.ARN)
	all := maps.Clone(before)
	maps.Copy(all, after)
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(path string) bool { return before[path] == after[path] })
	return strings.Join(paths[:min(len(paths), maxRolledBackPaths)], "")
}

// StandInForBase returns what the tags of a revision of ours say of the one that it was built on, or nil if
// they say nothing. That is enough for the target of [NewRolledBackChange], and for nothing else.
func (c *Compared) StandInForBase() *Revision {
	if c.Tags[tagChanged] == "" {
		return nil
	}
	return &Revision{Revision: &ecsapi.Revision{ARN: ecsapi.RevisionARN(c.Base.Revision, c.ARN), Definition: c.Definition}, unknownAt: splitPaths(c.Tags[tagChanged])}
}

// With adds the changes of earlier rollbacks to c. Either may be "".
func (c RolledBackChange) With(earlier RolledBackChange) RolledBackChange {
	if c == "" || earlier == "" {
		return c + earlier
	}
	for _, change := range earlier.each() {
		switch both := c + separator + change; {
		case slices.Contains(c.each(), change):
		case len(both) <= valuesHashLength+maxRolledBackPaths*pathHashLength:
			c = both
		case !slices.Contains(c.each(), didNotFit):
			c += separator + didNotFit
		}
	}
	return c
}

// WithIfItFits adds another account of the same rollback to c. That needs no decision of its own, so no mark is left if there is no room.
func (c RolledBackChange) WithIfItFits(other RolledBackChange) RolledBackChange {
	if both := c.With(other); !slices.Contains(both.each(), didNotFit) {
		return both
	}
	return c
}

func (c RolledBackChange) each() (changes []RolledBackChange) {
	for change := range strings.SplitSeq(string(c), separator) {
		changes = append(changes, RolledBackChange(change))
	}
	return changes
}

func (c RolledBackChange) paths() []string {
	return splitPaths(string(c[min(len(c), valuesHashLength):]))
}

func splitPaths(hashes string) (paths []string) {
	for path := range slices.Chunk([]byte(hashes), pathHashLength) {
		paths = append(paths, string(path))
	}
	return paths
}

// IsWantedBy reports whether the spec still has the values that any of the rollbacks took back.
func (c RolledBackChange) IsWantedBy(s *spec.Service, live *Revision) bool {
	return c.WantedBy(s, live) != ""
}

// WantedBy returns c without the changes that the spec no longer has.
func (c RolledBackChange) WantedBy(s *spec.Service, live *Revision) (wanted RolledBackChange) {
	values := ownedValues(Request(s, live), s, live.ARN)
	for _, change := range c.each() {
		if change == didNotFit || change.isIn(values) {
			wanted = wanted.With(change)
		}
	}
	return wanted
}

// IsIn reports whether a revision has the values that all of the rollbacks took back.
func (c RolledBackChange) IsIn(r *Revision, s *spec.Service) bool {
	values := ownedValues(r.Definition, s, r.ARN)
	return !slices.ContainsFunc(c.each(), func(change RolledBackChange) bool { return !change.isIn(values) })
}

func (c RolledBackChange) isIn(values map[string]string) bool {
	return len(c) > valuesHashLength && c == changeAtFirst(c.paths(), values)
}

// changeAtFirst returns the change that has some values at as many of the paths as fit.
func changeAtFirst(paths []string, values map[string]string) RolledBackChange {
	paths = paths[:min(len(paths), maxRolledBackPaths)]
	var list []string
	for _, path := range paths {
		list = append(list, values[path])
	}
	return RolledBackChange(shortHash(fmt.Sprintf("%q", list), valuesHashLength) + strings.Join(paths, ""))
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
