package reconcile

import (
	"context"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A ScheduleClient is an [ECS] that can read and update the EventBridge rules and Scheduler schedules
// of its account and region. Without one, a Task that has schedules is in error.
type ScheduleClient interface {
	// ScheduledRevisions returns the task definition of each of a schedule's ECS targets, as it
	// is written there. It returns [ErrMissing] if there is no such schedule.
	ScheduledRevisions(ctx context.Context, s spec.Schedule) ([]string, error)
	// RetargetSchedule reads a schedule again, has its targets that run one task definition run
	// another, and changes nothing else. It fails if none runs either.
	RetargetSchedule(ctx context.Context, s spec.Schedule, from, to string) error
}
