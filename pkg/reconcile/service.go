package reconcile

import (
	"slices"
	"strings"
	"time"
)

// Values of a deployment's rolloutState.
const (
	stateInProgress = "IN_PROGRESS"
	stateCompleted  = "COMPLETED"
	stateFailed     = "FAILED"
)

// rollbackLag is how long ECS is given to start rolling back a FAILED primary.
const rollbackLag = time.Minute

func (s *Service) active() bool { return s != nil && s.Status == "ACTIVE" }

// running reports whether there is a live revision. A service that another
// controller deploys may have none yet.
func (s *Service) running() bool { return s.active() && len(s.Deployments) > 0 }

func (s *Service) primary() Deployment { return s.Deployments[0] }

func (s *Service) newest() Deployment {
	return slices.MaxFunc(s.Deployments, func(a, b Deployment) int { return a.CreatedAt.Compare(b.CreatedAt) })
}

func (s *Service) lists(revision string) bool {
	return slices.ContainsFunc(s.Deployments, func(d Deployment) bool { return d.Revision == revision })
}

// rolling reports whether the primary deployment is on its way up, be it a new
// one or the target of a rollback.
func (s *Service) rolling() bool {
	if state := s.primary().State; state != "" {
		return state == stateInProgress
	}
	return len(s.Deployments) > 1
}

// reverting reports whether the primary is an older deployment that ECS is
// going back to. The one that failed may be unlisted by then.
func (s *Service) reverting() bool {
	p := s.primary()
	return p.State == stateInProgress && (s.newest().ID != p.ID || strings.Contains(strings.ToLower(p.Reason), "rolling back"))
}

// rollingBack reports whether a rollback is under way or about to be.
func (s *Service) rollingBack() bool {
	return s.reverting() || s.Rollback && s.primary().State == stateFailed
}

// stalled reports whether waiting is of no use. The strategies other than
// ROLLING pause for hours by design, so only a failure ends their wait.
func (s *Service) stalled(now time.Time, timeout time.Duration) bool {
	p, newest := s.primary(), s.newest()
	began := newest.CreatedAt
	if s.reverting() && newest.ID == p.ID {
		began = p.UpdatedAt
	}
	switch {
	case now.Sub(began) < timeout:
		return false
	case p.State == stateFailed: // there is nothing to roll back to
		return now.Sub(p.UpdatedAt) >= rollbackLag
	default:
		return s.Strategy == "ROLLING" && s.rolling() && p.Running < s.DesiredCount
	}
}

// sameDeployments reports whether there can be nothing new in the service's
// history. A deployment that came and went shows only in the primary's UpdatedAt.
func (s *Service) sameDeployments(other *Service) bool {
	return (s.rolling() || s.primary().UpdatedAt.Equal(other.primary().UpdatedAt)) &&
		slices.EqualFunc(s.Deployments, other.Deployments, func(a, b Deployment) bool {
			return a.ID == b.ID && a.Revision == b.Revision && a.State == b.State
		})
}
