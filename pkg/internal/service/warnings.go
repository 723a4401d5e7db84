package service

import (
	"fmt"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// warnings returns what is worth saying about a service that is no fault of its spec.
func (f facts) warnings(v status.Verdict) []string {
	s, live := f.service, f.live
	list := slices.Concat(f.lookupWarning(), f.deploymentWarning(v), f.referenceWarnings())
	list = append(list, f.settingsWarning()...)
	if !live.Active && len(live.UnmetTags()) > 0 {
		list = append(list, fmt.Sprintf("%s is INACTIVE, so its tags are not corrected; the next revision gets the declared ones", live.Name()))
	}
	// The rest matter only to a rollout.
	if live.MatchesSpec && f.settingsToSend()&restartingSettings == 0 || s.Controller != "ECS" {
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

// deploymentWarning tells of a deployment that the verdict does not. A service is in sync
// whichever image CI gives it, and that must not read as if CI's deploy had worked.
func (f facts) deploymentWarning(v status.Verdict) []string {
	s, name := f.service, f.live.Name()
	cause := f.causeOf(s.Primary().ID, s.Primary().Revision)
	event, rolledBack := f.recentRollback()
	switch {
	case s.PrimaryFailed() && !f.live.RegisteredByReconciler && v.Code != status.SettingsFailed:
		return []string{fmt.Sprintf("someone else's deployment of %s failed: %s%s", name, f.quote(s.Primary().Reason), cause)}
	case v.State() != status.InSync:
		return nil
	case rolledBack:
		failed, result := "a deployment", "was rolled back"
		if f.cause != nil && f.cause.of.ID == event.Deployment && f.cause.Revision != "" {
			failed = "the deployment of " + ecsapi.RevisionName(f.cause.Revision)
		}
		if s.RollingBack() {
			result = "is being rolled back"
		}
		return []string{fmt.Sprintf("%s failed at %s, and %s to %s: %s%s",
			failed, event.At.UTC().Format(time.RFC3339), result, name, f.quote(event.Reason), f.causeOf(event.Deployment, ""))}
	case s.RollingBack():
		return []string{"ECS is rolling the service back to " + name}
	case s.PrimaryInProgress():
		progress := "is rolling out"
		if s.Stalled(f.now, f.timeout) {
			progress = "has stalled"
		}
		return []string{fmt.Sprintf("someone else's deployment of %s %s, with %d of %s running%s", name, progress, s.Primary().Running, status.Count(s.DesiredCount, "task"), cause)}
	}
	return nil
}
