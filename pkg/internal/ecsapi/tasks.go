package ecsapi

import "time"

// A StoppedTask is a task of a service that has stopped, or is stopping.
type StoppedTask struct {
	// Deployment is the id of the deployment that started it, and Revision its task definition's ARN.
	Deployment, Revision string
	CreatedAt            time.Time
	// StopCode is ECS's, such as TaskFailedToStart.
	StopCode, Reason string
	Containers       []StoppedContainer
}

// A StoppedContainer is one container of a [StoppedTask].
type StoppedContainer struct {
	Name, Reason string
	// ExitCode is nil if it never ran.
	ExitCode *int
}

// A FailureEvent is one of a service's events that reports a failure. The zero value is none.
type FailureEvent struct {
	At time.Time
	// Deployment is the id of the deployment, if the event names one.
	Deployment string
	Reason     string
}
