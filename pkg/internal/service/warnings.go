package service

import (
	"fmt"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
)

// warnings returns what is worth saying about a service that is no fault of its spec.
func (f facts) warnings() []string {
	s, live := f.service, f.live
	list := f.lookupWarning()
	if s.PrimaryFailed() && !live.RegisteredByReconciler {
		list = append(list, fmt.Sprintf("someone else's deployment of %s failed: %s", live.Name(), f.quote(s.Primary().Reason)))
	}
	if !live.Active && len(live.UnmetTags()) > 0 {
		list = append(list, fmt.Sprintf("%s is INACTIVE, so its tags are not corrected; the next revision gets the declared ones", live.Name()))
	}
	// The rest matter only to a rollout.
	if live.MatchesSpec || s.Controller != "ECS" {
		return list
	}
	switch {
	case !s.Breaker && !s.Alarms:
		list = append(list, "the deployment circuit breaker is off, so ECS would not roll a bad revision back")
	case !s.Rollback:
		list = append(list, "the deployment circuit breaker's rollback is off, so a bad revision would stay the service's target")
	}
	if warning := live.TagsWarning(); warning != "" {
		list = append(list, warning)
	}
	for _, image := range live.Images {
		if revision.UsesLatest(image) {
			list = append(list, fmt.Sprintf("container %q uses the tag latest, which a rollout looks up again; pin a version", image.Container))
		}
	}
	return list
}
