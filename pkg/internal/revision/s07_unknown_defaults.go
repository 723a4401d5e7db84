package revision

import (
	"reflect"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// S7: an unknown default cannot cause a loop. The reply to a registration shows how
// ECS stores the request. Whatever it changed is no drift from then on, and two tags
// carry that past a restart.

// A normalizationGap is how ECS rewrote one request, beyond what normalizing allows for.
type normalizationGap struct {
	specHash string
	// changes would turn the stored form back into the request.
	changes []taskdef.Change
}

// learnStoredForm remembers and returns how a revision that we have just registered
// differs from what we sent.
func (s *Store) learnStoredForm(stored *Revision, sent taskdef.Canonical, specHash string) []taskdef.Change {
	rewritten := taskdef.Diff(stored.canonical(), sent)
	if len(rewritten) > 0 {
		s.gap = normalizationGap{specHash, rewritten}
	}
	return rewritten
}

// drift returns how r differs from the spec, less what is known to be ECS's doing.
func (g normalizationGap) drift(r *Revision, c *comparison) []taskdef.Change {
	switch {
	case taggedAsStoredForm(r, c):
		return nil
	case g.specHash != c.specHash:
		return c.changes
	}
	return slices.DeleteFunc(slices.Clone(c.changes), func(change taskdef.Change) bool {
		return slices.ContainsFunc(g.changes, func(known taskdef.Change) bool { return reflect.DeepEqual(known, change) })
	})
}

// taggedAsStoredForm reports whether r differs from the request, and its tags say
// that this is how ECS stores it.
func taggedAsStoredForm(r *Revision, c *comparison) bool {
	return len(c.changes) > 0 && r.Tags[tagSpecHash] == c.specHash && r.Tags[tagStoredHash] == c.storedHash
}

// StoredFormTags returns the tags that would tell a restart or a plan that c matches
// the spec. It returns none unless only this process knows that.
func (c *Compared) StoredFormTags() map[string]string {
	if len(c.changes) == 0 || !c.MatchesSpec || taggedAsStoredForm(c.Revision, c.comparison) {
		return nil
	}
	return map[string]string{tagSpecHash: c.specHash, tagStoredHash: c.storedHash}
}

// RememberStoredForm keeps what the live revision's tags say of a normalization gap, since the next
// deployer may drop them.
func (s *Store) RememberStoredForm(live *Compared) {
	if taggedAsStoredForm(live.Revision, live.comparison) && s.gap.specHash != live.specHash {
		s.gap = normalizationGap{live.specHash, live.changes}
	}
}
