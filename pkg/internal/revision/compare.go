package revision

import (
	"maps"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// A request is the spec with a revision's external fields, such as CI's image, merged
// in. These hashes are all of normalized definitions:
//
//	RequestHash          the request that we would register on top of a revision
//	OriginalRequestHash  the request that a revision came of; sentHash, if we sent it
//	ContentHash          the revision as ECS stored it, by its tag
//	specHash             the request, less external fields
//	storedHash           the revision, less external fields

// Compared is a revision set beside a spec. With an invalid spec it has only the
// revision, and does not match.
type Compared struct {
	*Revision
	*comparison
	// Drift would make the revision what the spec means. It leaves out tags.
	Drift []taskdef.Change
	// MatchesSpec says that the revision means what the spec does, in all that git owns.
	MatchesSpec bool
}

// A comparison depends only on a spec and a revision's content. Neither ever changes,
// so it is worked out once. It holds hashes in place of definitions, to stay small.
type comparison struct {
	// RequestHash identifies what we would register on top of the revision, and
	// Family is where.
	RequestHash string
	Family      string
	Images      []Image
	// Problems are what ECS would object to in that request.
	Problems []spec.Problem

	changes []taskdef.Change
	// specHash and storedHash identify the request and the revision, less external
	// fields. They are set only if there are changes.
	specHash, storedHash string
	declaredTags         map[string]string
	// edited is empty but for [Compared.Edited].
	edited taskdef.Definition
}

// Request returns what to register for s on a service that runs r. It is the one
// place where what others own is merged in, both to compare and to send.
func Request(s *spec.Service, r *Revision) taskdef.Definition {
	return s.Definition.Adopt(r.Definition, s.External, taskdef.ScopeOf(r.ARN))
}

func compare(s *spec.Service, r *Revision) *comparison {
	desired := Request(s, r)
	want, have := taskdef.Normalize(desired, taskdef.ScopeOf(r.ARN)), r.canonical()
	c := &comparison{
		RequestHash:  want.Hash(),
		Family:       strings.Clone(desired.Family()), // or it would keep all of desired in memory
		Images:       imagesOf(s, r),
		Problems:     s.Check(desired, r.Definition),
		changes:      taskdef.Diff(have, want),
		declaredTags: s.Definition.Tags(),
	}
	if len(c.changes) > 0 {
		c.specHash, c.storedHash = want.Without(s.External).Hash(), have.Without(s.External).Hash()
	}
	return c
}

// OriginalRequestHash returns the hash of the request that the revision came of, if this
// process sent it or the spec could have. Otherwise it returns "".
func (c *Compared) OriginalRequestHash() string {
	switch {
	case c.RegisteredByThisProcess():
		return c.sentHash
	case c.MatchesSpec:
		return c.RequestHash
	default:
		return ""
	}
}

// Changes returns the drift, tags included.
func (c *Compared) Changes() []taskdef.Change {
	changes := slices.Clip(c.Drift)
	for _, key := range slices.Sorted(maps.Keys(c.WrongTags())) {
		change := taskdef.Change{Path: "task.tags." + key, Op: taskdef.OpAdd, Desired: c.declaredTags[key]}
		if live, ok := c.Tags[key]; ok {
			change.Op, change.Live = taskdef.OpChange, live
		}
		changes = append(changes, change)
	}
	return changes
}

// SameOwnedFields reports whether two revisions are the same in all that git owns.
func (c *Compared) SameOwnedFields(other *Compared) bool {
	return c.ARN == other.ARN || c.MatchesSpec && other.MatchesSpec || c.storedHash != "" && c.storedHash == other.storedHash
}

// WrongTags returns the declared tags to correct on the revision. An INACTIVE one has
// none, since ECS need not show its tags or let them be changed.
func (c *Compared) WrongTags() map[string]string {
	if !c.Active {
		return nil
	}
	return c.UnmetTags()
}

// UnmetTags returns the declared tags that the revision lacks or has another value for.
func (c *Compared) UnmetTags() map[string]string {
	wrong := maps.Clone(c.declaredTags)
	maps.DeleteFunc(wrong, func(key, declared string) bool {
		live, ok := c.Tags[key]
		return ok && live == declared
	})
	return wrong
}
