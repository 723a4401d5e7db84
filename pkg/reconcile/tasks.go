package reconcile

import (
	"context"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
)

// A TaskReader is an [ECS] that can read stopped tasks. The reason for a failed rollout then
// says how its tasks stopped.
type TaskReader interface {
	// StoppedTasks returns those of a service that ECS still has, in any order.
	StoppedTasks(ctx context.Context, service *Service) ([]StoppedTask, error)
}

// A StoppedTask is a task that has stopped, or is stopping. Its fields are those of [ecsapi.StoppedTask]:
//
//	Deployment  string              // the id of the one that started it
//	Revision    string              // ARN
//	CreatedAt   time.Time
//	StopCode    string              // ECS's, such as TaskFailedToStart
//	Reason      string
//	Containers  []StoppedContainer
type StoppedTask = ecsapi.StoppedTask

// A StoppedContainer is one container of a [StoppedTask]. Its fields are those of [ecsapi.StoppedContainer]:
//
//	Name, Reason  string
//	ExitCode      *int    // nil if it never ran
type StoppedContainer = ecsapi.StoppedContainer

// A FailureEvent is one of a service's events that reports a failure. The zero value is none.
// Its fields are those of [ecsapi.FailureEvent]:
//
//	At          time.Time
//	Deployment  string     // its id, if the event names one
//	Reason      string
type FailureEvent = ecsapi.FailureEvent
