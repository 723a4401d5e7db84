package service

import (
	"fmt"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// warnings returns what is worth saying about a service that is no fault of its spec.
func warnings(s history.LiveService, live *revision.Compared) []string {
	var list []string
	if s.PrimaryFailed() && !live.RegisteredByReconciler {
		list = append(list, fmt.Sprintf("someone else's deployment of %s failed: %s", live.Name(), status.Quote(s.Primary().Reason)))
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
	for _, image := range live.Images {
		if revision.UsesLatest(image) {
			list = append(list, fmt.Sprintf("container %q uses the tag latest, which a rollout looks up again; pin a version", image.Container))
		}
	}
	return list
}
