package status

import (
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// An Event is something that we did to a service, or a change in its state or reason.
type Event struct {
	Time time.Time
	Key  spec.Key
	// State is the new state, or empty for something that we did.
	State State
	// Text says what happened, for people. For a new state it is the reason.
	Text string
	Kind EventKind
	// Code is the new state's, or empty for something that we did.
	Code Code
	// Details is never nil, and must not be modified. It is a pointer so that
	// events can be compared with ==.
	Details *EventDetails
}

// EventDetails say which change an event is about. A field is empty where it does not apply.
type EventDetails struct {
	// Revision is the one that we wrote or deployed, or for a new state the live
	// one, as family:number.
	Revision string
	// RegisteredBy is who registered that revision.
	RegisteredBy string
	// Commit is that of the specs.
	Commit string
	// Paths are the fields that differ. Their values are never here.
	Paths []string
}

// An EventKind says what happened.
type EventKind string

// The kinds of event. Package reconcile documents them.
const (
	EventStateChanged         EventKind = "state.changed"
	EventRevisionRegistered   EventKind = "revision.registered"
	EventRevisionRewritten    EventKind = "revision.rewritten"
	EventRevisionTagged       EventKind = "revision.tagged"
	EventRevisionDeregistered EventKind = "revision.deregistered"
	EventServiceTagged        EventKind = "service.tagged"
	EventServiceUpdated       EventKind = "service.updated"
	EventServiceEdited        EventKind = "service.edited"
	EventScheduleUpdated      EventKind = "schedule.updated"
	EventRolloutStarted       EventKind = "rollout.started"
	EventRolloutSucceeded     EventKind = "rollout.succeeded"
	EventRolloutFailed        EventKind = "rollout.failed"
	EventRolloutSuperseded    EventKind = "rollout.superseded"
	EventDeployRestored       EventKind = "deploy.restored"
	EventWriteRefused         EventKind = "write.refused"
	EventCleanupRefused       EventKind = "cleanup.refused"
)
