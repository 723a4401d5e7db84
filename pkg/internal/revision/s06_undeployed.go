package revision

import (
	"context"
	"errors"
	"slices"
	"time"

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

// lateRegistration is how long after our request ECS may yet register it, if it has not answered.
const lateRegistration = time.Minute

// An unconfirmedRegistration is one whose reply was lost, or was a server error.
type unconfirmedRegistration struct {
	family, requestHash string
	// requestedAt is the value of its tag, and failedAt is by our clock.
	requestedAt string
	failedAt    time.Time
}

// made reports whether r came of u. That ECS was slow to register it does not count against it.
func (u unconfirmedRegistration) made(r *Revision) bool {
	return r.Tags[tagRequestedAt] == u.requestedAt && r.CreatedAt().Sub(r.RequestedAt) < lateRegistration && r.hasTaggedContent()
}

// UnconfirmedFamily returns the family of a registration that may or may not have made
// a revision, or "". [Store.ReadLatest] finds out.
func (s *Store) UnconfirmedFamily() string {
	if len(s.unconfirmed) == 0 {
		return ""
	}
	return s.unconfirmed[0].family
}

// ReadLatest returns the ARN of a family's latest revision, or "". If that is ours and was
// never deployed, a crash or a lost reply left it there, and it joins the undeployed ones.
func (s *Store) ReadLatest(ctx context.Context, family string, wasDeployed func(arn string) bool) (string, error) {
	described, at, err := s.client.read(ctx, family)
	if err != nil && !errors.Is(err, ecsapi.ErrNotFound) {
		return "", err
	}
	var r *Revision
	if described != nil {
		s.put(described.ARN, identify(described, s.key), at)
		r = s.Get(described.ARN)
	}
	s.unconfirmed = slices.DeleteFunc(s.unconfirmed, func(u unconfirmedRegistration) bool {
		if r == nil || !u.made(r) {
			return u.family == family && at.Sub(u.failedAt) >= lateRegistration
		}
		r.sentHash = u.requestHash
		return true
	})
	if r == nil {
		return "", nil
	}
	if (r.RegisteredByReconciler || r.RegisteredByThisProcess()) && r.Active && !wasDeployed(r.ARN) && !slices.Contains(s.undeployed, r.ARN) {
		s.undeployed = append(s.undeployed, r.ARN)
	}
	return r.ARN, nil
}

// IsOursAndActive reports whether a revision is cached, ours and not yet deregistered.
func (s *Store) IsOursAndActive(arn string) bool {
	r := s.Get(arn)
	return r != nil && r.RegisteredByReconciler && r.Active
}
