package revision

import (
	"context"
	"fmt"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// A service is created with a revision that was built on no deployment. Once the service exists that
// revision is tagged, since ECS forgets a deleted service, and we would then create it again.
const tagCreated = TagPrefix + "created"

// maxFirstRevisions is the most tries at creating a service that a family is searched through.
const maxFirstRevisions = 20

// NoBase is the base of a revision that a service is created with.
var NoBase = history.Base{Revision: "none", CreatedAt: time.Unix(0, 0)}

// IsFirst reports whether we registered r to create a service with. Its content is no part of
// the proof: until ECS has answered, we cannot know what it makes of a role's name.
func (r *Revision) IsFirst() bool {
	return r.Base.Revision == NoBase.Revision && r.registeredWhenRequested()
}

// AwaitsCreation reports whether r is such a revision, and the service is not known to have been created.
func (r *Revision) AwaitsCreation() bool { return r.IsFirst() && r.Tags[tagCreated] == "" }

// CreatedTags returns the tags that say that the service has been created.
func CreatedTags() map[string]string { return map[string]string{tagCreated: "true"} }

// CameOf reports whether r was registered from the request for s on top of from.
func (r *Revision) CameOf(s *spec.Service, from *Compared) bool {
	return r.ContentHash() == from.RequestHash || r.Tags[tagRequestHash] == from.RequestHash ||
		r.canonical() == taskdef.Normalize(from.Request(s), taskdef.ScopeOf(r.ARN))
}

// Nothing returns what to register on top of where there is no revision. Its drift is the whole spec.
func Nothing(s *spec.Service, family string) *Compared {
	definition := s.Definition.WithFamily(family)
	r := &Revision{Revision: &ecsapi.Revision{Definition: definition}}
	c := compare(s, r)
	c.Problems = s.Check(definition, taskdef.Definition{})
	return &Compared{Revision: r, comparison: c, Drift: taskdef.Diff(taskdef.Canonical{}, r.canonical())}
}

// A Family is what a family of task definitions says about a service that ECS does not have.
type Family struct {
	// Latest is its latest ACTIVE revision, or nil.
	Latest *Revision
	// Unused says that it has no revision, not even an INACTIVE one, but those that await creation.
	Unused bool
}

// ReadFamily reads a family's revisions, until it finds one that shows it to be in use.
func (s *Store) ReadFamily(ctx context.Context, name string) (Family, error) {
	latest, err := s.ReadLatest(ctx, name, func(string) bool { return false })
	family := Family{Latest: s.Get(latest.ARN)}
	if err != nil || family.Latest != nil && !family.Latest.AwaitsCreation() {
		return family, err
	}
	_, highest := ecsapi.SplitRevision(latest.ARN)
	for number := 1; number <= maxFirstRevisions; number++ {
		ref := fmt.Sprint(name, ":", number)
		if err := s.Read(ctx, ref, true); err != nil {
			return family, err
		}
		if r := s.Get(ref); r == nil || !r.AwaitsCreation() {
			family.Unused = r == nil && number > highest
			break
		}
	}
	return family, nil
}
