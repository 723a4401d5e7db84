package history

import "github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"

// LastCompleted returns the newest deployment that is known to have run to completion. ECS lists it
// until the next one has. There is none while ECS is rolling back to it, or before the first has finished.
func (s LiveService) LastCompleted() (last ecsapi.Deployment, ok bool) {
	if p := s.Primary(); p.State == stateCompleted || p.State == "" && len(s.Deployments) == 1 {
		return p, true
	}
	for _, d := range s.Deployments[1:] {
		if (d.State == stateCompleted || s.hasCompletedWithoutState(d)) && (!ok || d.CreatedAt.After(last.CreatedAt)) {
			last, ok = d, true
		}
	}
	return last, ok
}
