// Package revision is about revisions of task definitions: which are ours, how one
// differs from a spec, and registering, tagging and deregistering them.
package revision

import (
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// registrationWindow is how far registeredAt may be from the requested-at tag. It is
// short because a deployer can copy a revision of ours, tags and all, at any moment.
const registrationWindow = 5 * time.Second

// A Revision is a revision that ECS described, and what is known of who registered
// it. It is never modified.
type Revision struct {
	*ecsapi.Revision
	// RegisteredByReconciler says that its tags show that some copy of ecsreconciler
	// registered it, for this service. Comments call such a revision ours.
	RegisteredByReconciler bool
	// Base and RequestedAt are from its tags.
	Base        history.Base
	RequestedAt time.Time

	// sentHash is the hash of the request, if this process sent it.
	sentHash string
	// unknownAt is empty but for [Compared.StandInForBase].
	unknownAt []string
}

// Name returns family:number.
func (r *Revision) Name() string { return ecsapi.RevisionName(r.ARN) }

// CreatedAt returns when ECS registered it, or if ECS does not say, when we asked it to.
func (r *Revision) CreatedAt() time.Time {
	if r.RegisteredAt.IsZero() {
		return r.RequestedAt
	}
	return r.RegisteredAt
}

// RegisteredByThisProcess reports whether it is known to have come of a request of this process.
func (r *Revision) RegisteredByThisProcess() bool { return r.sentHash != "" }

// SameContent reports whether two revisions mean the same.
func (r *Revision) SameContent(other *Revision) bool { return r.canonical() == other.canonical() }

// DiffersOnlyInExternalFields reports whether two revisions differ, and only in
// what git does not own.
func (r *Revision) DiffersOnlyInExternalFields(other *Revision, s *spec.Service) bool {
	a, b := r.canonical(), other.canonical()
	return a != b && a.Without(s.External) == b.Without(s.External)
}

// ChangesTo returns what would turn r into another revision, in what git owns.
func (r *Revision) ChangesTo(other *Revision, s *spec.Service) []taskdef.Change {
	return taskdef.Diff(r.canonical().Without(s.External), other.canonical().Without(s.External))
}

func (r *Revision) canonical() taskdef.Canonical {
	return taskdef.Normalize(r.Definition, taskdef.ScopeOf(r.ARN))
}

// identify works out from a revision's tags whether it is ours. Deployers copy tags,
// so they count only if they match the content and the time of registration.
func identify(described *ecsapi.Revision, key spec.Key) *Revision {
	r := &Revision{Revision: described}
	if r.Tags[tagService] != serviceTagValue(key) {
		return r
	}
	requestedAt, err := time.Parse(time.RFC3339, r.Tags[tagRequestedAt])
	if err != nil {
		return r
	}
	baseCreatedAt, err := time.Parse(time.RFC3339, r.Tags[tagBaseCreatedAt])
	if err != nil {
		return r
	}
	r.Base, r.RequestedAt = history.Base{Revision: r.Tags[tagBase], CreatedAt: baseCreatedAt}, requestedAt
	r.RegisteredByReconciler = r.registeredWhenRequested() && r.hasTaggedContent()
	return r
}

func (r *Revision) hasTaggedContent() bool {
	return r.ContentHash() == r.canonical().Hash() || r.Tags[tagHash] == versionedHash(r.Definition)
}

func (r *Revision) registeredWhenRequested() bool {
	return r.RegisteredAt.IsZero() || r.RegisteredAt.Sub(r.RequestedAt).Abs() <= registrationWindow
}
