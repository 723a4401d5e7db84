package revision

import (
	"context"
	"maps"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// A Registration says what to register.
type Registration struct {
	Spec   *spec.Service
	Commit string
	// From is the revision that supplies the external fields, compared with Spec.
	From *Compared
	Base history.Base
	// UndoesOtherCopy says that it replaces what another copy of us rolled out, from another spec.
	UndoesOtherCopy bool
	// Tags are more of ours, which go in while there is room. An empty value is left out.
	Tags map[string]string
}

// Register registers a revision, and returns it with any changes that ECS made to the
// request which normalizing does not foresee.
func (s *Store) Register(ctx context.Context, in Registration) (*Revision, []taskdef.Change, error) {
	request := in.From.Request(in.Spec)
	sent := taskdef.Normalize(request, taskdef.ScopeOf(in.From.ARN))
	specHash := sent.Without(in.Spec.External).Hash()
	s.clearFailed(in.From)
	tags := s.newTags(in, request, specHash)

	var requestedAt time.Time
	described, err := s.client.ecs.Register(ctx, request, func() map[string]string {
		requestedAt = s.client.now()
		tags[tagRequestedAt] = TimeTagValue(requestedAt)
		return tags
	})
	if ecsapi.MayHaveTakenEffect(err) {
		s.unconfirmed = append(s.unconfirmed, unconfirmedRegistration{
			family: in.From.Family, requestHash: in.From.RequestHash, specHash: specHash, sent: sent,
			after: s.highestKnown(in.From.Family), requestedAt: requestedAt, failedAt: time.Now(),
		})
	}
	if err != nil {
		return nil, nil, err
	}
	if in.From.ARN == "" { // only the reply says in which account and region names are read
		sent = taskdef.Normalize(request, taskdef.ScopeOf(described.ARN))
		specHash = sent.Without(in.Spec.External).Hash()
	}
	r := identify(described, s.key)
	r.sentHash = in.From.RequestHash
	s.noteRevision(r.ARN)
	s.reads[r.ARN], s.undeployed = Read{r, time.Now()}, append(s.undeployed, r.ARN)
	return r, s.learnStoredForm(r, sent, specHash), nil
}

// Tag adds tags to a revision that has been read, or changes their values.
func (s *Store) Tag(ctx context.Context, arn string, tags map[string]string) error {
	if err := s.client.ecs.Tag(ctx, arn, tags); err != nil {
		return err
	}
	r := s.Get(arn)
	tagged := *r.Revision
	tagged.Tags = make(map[string]string, len(r.Tags)+len(tags))
	maps.Copy(tagged.Tags, r.Tags)
	maps.Copy(tagged.Tags, tags)
	s.put(arn, identify(&tagged, s.key), time.Now())
	return nil
}

// Deregister makes a revision that has been read INACTIVE.
func (s *Store) Deregister(ctx context.Context, arn string) error {
	if err := s.client.ecs.Deregister(ctx, arn); err != nil {
		return err
	}
	read := s.reads[arn]
	r, inactive := *read.Revision, *read.Revision.Revision
	r.Revision, inactive.Active = &inactive, false
	s.reads[arn] = Read{&r, read.At}
	s.DropUndeployed(func(other string) bool { return other == arn })
	return nil
}
