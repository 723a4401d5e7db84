package reconcile

import (
	"reflect"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// These are S7: a default that we do not know cannot cause a loop.

// A gap is how ECS rewrote one request, beyond what normalizing allows for.
type gap struct {
	specHash string
	// changes would turn the stored form back into the request.
	changes []taskdef.Change
}

// explains reports whether ECS would make this difference again, were the request sent.
func (g gap) explains(c *comparison, change taskdef.Change) bool {
	return g.specHash == c.specHash && slices.ContainsFunc(g.changes, func(known taskdef.Change) bool { return reflect.DeepEqual(known, change) })
}

// drift returns how r differs from the spec, less what is known to be ECS's doing.
func (f *facts) drift(r *revision) []taskdef.Change {
	c := f.compared(r)
	switch {
	case r.recordsForm(c):
		return nil
	case f.gap.specHash != c.specHash:
		return c.changes
	}
	return slices.DeleteFunc(slices.Clone(c.changes), func(change taskdef.Change) bool { return f.gap.explains(c, change) })
}

// recordsForm reports whether r's tags say that it is how ECS stores the request.
func (r *revision) recordsForm(c *comparison) bool {
	return len(c.changes) > 0 && r.Tags[tagSpecHash] == c.specHash && r.Tags[tagStoredHash] == c.liveHash
}

// recordForm has the live revision carry what only memory knows, so that a
// restart or a plan knows it too.
func (f *facts) recordForm(live *revision) []action {
	c := f.compared(live)
	if len(c.changes) == 0 || !f.fits(live) || live.recordsForm(c) {
		return nil
	}
	return []action{note(live, map[string]string{tagSpecHash: c.specHash, tagStoredHash: c.liveHash}, "with how ECS stores the spec")}
}
