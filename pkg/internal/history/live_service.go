package history

import (
	"slices"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
)

// Values of a deployment's rolloutState.
const (
	stateInProgress = "IN_PROGRESS"
	stateCompleted  = "COMPLETED"
	stateFailed     = "FAILED"
)

// rollbackLag is how long ECS is given to start rolling back a FAILED primary.
const rollbackLag = time.Minute

// A LiveService is a description of an ACTIVE service that has a live revision.
type LiveService struct {
	*ecsapi.Service
	// progress is the primary's. See [Tracker.WithProgress].
	progress *progress
}

// AsLive returns false if s is nil, was deleted, or has no deployment. A service
// that another controller deploys may have none yet.
func AsLive(s *ecsapi.Service) (LiveService, bool) {
	if s == nil || s.Status != "ACTIVE" || len(s.Deployments) == 0 {
		return LiveService{}, false
	}
	return LiveService{Service: s}, true
}

// Primary returns the deployment of the live revision.
func (s LiveService) Primary() ecsapi.Deployment { return s.Deployments[0] }

// AsBase returns the deployment that a change would now be built on.
func (s LiveService) AsBase() Base {
	return Base{ecsapi.RevisionName(s.Primary().Revision), s.Primary().CreatedAt}
}

// Newest returns the listed deployment that was created last.
func (s LiveService) Newest() ecsapi.Deployment {
	return slices.MaxFunc(s.Deployments, func(a, b ecsapi.Deployment) int { return a.CreatedAt.Compare(b.CreatedAt) })
}

// Lists reports whether one of the service's deployments is of a revision.
func (s LiveService) Lists(revision string) bool {
	return slices.ContainsFunc(s.Deployments, func(d ecsapi.Deployment) bool { return d.Revision == revision })
}

// PrimaryFailed reports whether ECS has marked the primary deployment FAILED.
func (s LiveService) PrimaryFailed() bool { return s.Primary().State == stateFailed }

// PrimaryInProgress reports whether the primary deployment is on its way up, be it
// a new one or the target of a rollback.
func (s LiveService) PrimaryInProgress() bool {
	if state := s.Primary().State; state != "" {
		return state == stateInProgress
	}
	return len(s.Deployments) > 1
}

// hasCompletedWithoutState is for a deployment that has been replaced, and has no rolloutState.
// It had completed if it has all its tasks, and those before it are gone.
func (s LiveService) hasCompletedWithoutState(d ecsapi.Deployment) bool {
	hasEarlier := slices.ContainsFunc(s.Deployments, func(other ecsapi.Deployment) bool { return other.CreatedAt.Before(d.CreatedAt) })
	return d.State == "" && d.Running >= max(s.DesiredCount, 1) && !hasEarlier
}

// primaryIsRollbackTarget reports whether the primary is an older deployment that
// ECS is going back to. The one that failed may be unlisted by then.
func (s LiveService) primaryIsRollbackTarget() bool {
	p := s.Primary()
	return p.State == stateInProgress && s.Newest().ID != p.ID || isRollbackTarget(p)
}

// isRollbackTarget reports whether ECS says that it has been going back to d. It does that only for
// a deployment that had completed, which stays IN_PROGRESS if a deploy then interrupts the rollback.
func isRollbackTarget(d ecsapi.Deployment) bool {
	return d.State == stateInProgress && strings.Contains(strings.ToLower(d.Reason), "rolling back")
}

// RollingBack reports whether a rollback is under way or about to be.
func (s LiveService) RollingBack() bool {
	return s.primaryIsRollbackTarget() || s.Rollback && s.PrimaryFailed() && !s.primaryIsFirst()
}

// primaryIsFirst reports whether the service was created with its primary, and so has nothing to go back to.
func (s LiveService) primaryIsFirst() bool {
	return len(s.Deployments) == 1 && s.Primary().CreatedAt.Sub(s.CreatedAt).Abs() <= timeTolerance
}

// sameDeployments reports whether there can be nothing new in ECS's history between
// two descriptions. A deployment that came and went shows only in the primary's UpdatedAt.
func (s LiveService) sameDeployments(other LiveService) bool {
	return (s.PrimaryInProgress() || s.Primary().UpdatedAt.Equal(other.Primary().UpdatedAt)) &&
		slices.EqualFunc(s.Deployments, other.Deployments, func(a, b ecsapi.Deployment) bool {
			return a.ID == b.ID && a.Revision == b.Revision && a.State == b.State
		})
}
