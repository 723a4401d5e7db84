package revision

import (
	"context"
	"errors"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
)

// S6: no litter. The store tracks the revisions of ours that may have to be deployed
// or deregistered. The rules in package service decide which.

// Undeployed returns the ARNs of our revisions that have not been seen in a deployment.
func (s *Store) Undeployed() []string { return slices.Clone(s.undeployed) }

// DropUndeployed stops counting some revisions as undeployed.
func (s *Store) DropUndeployed(drop func(arn string) bool) {
	s.undeployed = slices.DeleteFunc(s.undeployed, drop)
}

// UnconfirmedFamily returns the family of a registration whose reply was lost, or "".
// [Store.ReadLatest] finds out whether it made a revision.
func (s *Store) UnconfirmedFamily() string { return s.unconfirmedFamily }

// ReadLatest reads a family's latest revision. If that is ours and was never deployed,
// a crash or a lost reply left it there, and it joins the undeployed ones.
func (s *Store) ReadLatest(ctx context.Context, family string, wasDeployed func(arn string) bool) error {
	described, at, err := s.client.read(ctx, family)
	if err != nil && !errors.Is(err, ecsapi.ErrNotFound) {
		return err
	}
	if s.unconfirmedFamily == family {
		s.unconfirmedFamily = ""
	}
	if described == nil {
		return nil
	}
	arn := described.ARN
	s.put(arn, identify(described, s.key), at)
	if s.IsOursAndActive(arn) && !wasDeployed(arn) && !slices.Contains(s.undeployed, arn) {
		s.undeployed = append(s.undeployed, arn)
	}
	return nil
}

// IsOursAndActive reports whether a revision is cached, ours and not yet deregistered.
func (s *Store) IsOursAndActive(arn string) bool {
	r := s.Get(arn)
	return r != nil && r.RegisteredByReconciler && r.Active
}
