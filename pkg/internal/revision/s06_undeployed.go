package revision

import (
	"context"
	"errors"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// S6: no litter. The store tracks the revisions of ours that may have to be deployed
// or deregistered. The rules in package service decide which.

// Undeployed returns the ARNs of our revisions that have not been seen in a deployment.
func (s *Store) Undeployed() []string { return slices.Clone(s.undeployed) }

// DropUndeployed stops counting some revisions as undeployed.
func (s *Store) DropUndeployed(drop func(arn string) bool) {
	s.undeployed = slices.DeleteFunc(s.undeployed, drop)
}

// Latest is what a read of a family found.
type Latest struct {
	// ARN is that of its latest ACTIVE revision, or "".
	ARN string
	// Confirmed is a revision that turned out to have come of a request of this process, or
	// nil. Rewritten is as [Store.Register] would have returned it.
	Confirmed *Revision
	Rewritten []taskdef.Change
}

// ReadLatest reads a family's latest revision. If that is ours and was never deployed, a crash
// left it there. It joins the undeployed ones, as does any that a lost reply left.
func (s *Store) ReadLatest(ctx context.Context, family string, wasDeployed func(arn string) bool) (Latest, error) {
	described, at, err := s.client.read(ctx, family)
	if err != nil && !errors.Is(err, ecsapi.ErrNotFound) {
		return Latest{}, err
	}
	var latest Latest
	if described != nil {
		latest.ARN = described.ARN
		s.put(described.ARN, identify(described, s.key), at)
	}
	for i, u := range slices.Backward(s.unconfirmed) {
		if u.family != family {
			continue
		}
		r, err := s.findUnconfirmed(ctx, u, latest.ARN)
		if err != nil {
			return latest, err
		}
		if r != nil {
			r.sentHash = u.requestHash
			latest.Confirmed, latest.Rewritten = r, s.learnStoredForm(r, u.sent, u.specHash)
			s.addUndeployed(r, wasDeployed)
		}
		if r != nil || at.Sub(u.failedAt) >= lateRegistration {
			s.unconfirmed = slices.Delete(s.unconfirmed, i, i+1)
		}
	}
	if r := s.Get(latest.ARN); r != nil && (r.RegisteredByReconciler || r.RegisteredByThisProcess()) {
		s.addUndeployed(r, wasDeployed)
	}
	return latest, nil
}

func (s *Store) addUndeployed(r *Revision, wasDeployed func(arn string) bool) {
	if r.Active && !wasDeployed(r.ARN) && !slices.Contains(s.undeployed, r.ARN) {
		s.undeployed = append(s.undeployed, r.ARN)
	}
}

// IsOursAndActive reports whether a revision is cached, ours and not yet deregistered.
func (s *Store) IsOursAndActive(arn string) bool {
	r := s.Get(arn)
	return r != nil && r.RegisteredByReconciler && r.Active
}
