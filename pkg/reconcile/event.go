package reconcile

import "github.com/ecsreconciler/ecsreconciler/pkg/internal/status"

// An Event is something that we did to a service, someone's edit of it, or a change in its state or reason.
// Its fields are those of [status.Event]:
//
//	Time     time.Time
//	Key      spec.Key
//	Kind     EventKind
//	State    State          // the new one, or empty for something that we did
//	Code     Code           // likewise
//	Text     string         // for people; with a new state, its reason
//	Details  *EventDetails  // never nil, and not to be modified
type Event = status.Event

// EventDetails say which change an event is about. A field is empty where it does not
// apply. They are those of [status.EventDetails]:
//
//	Revision      string    // what we wrote or deployed, or with a new state the live one
//	RegisteredBy  string    // who registered that revision
//	Commit        string    // of the specs
//	Paths         []string  // the fields that differ, and never their values
type EventDetails = status.EventDetails

// An EventKind is a string that says what happened, such as "rollout.started".
// Later releases may add more.
type EventKind = status.EventKind

// The kinds of event.
const (
	EventStateChanged         EventKind = status.EventStateChanged         // a service's state or reason changed
	EventRevisionRegistered   EventKind = status.EventRevisionRegistered   // we registered a revision
	EventRevisionRewritten    EventKind = status.EventRevisionRewritten    // ECS stored it in a form that normalizing does not foresee
	EventRevisionTagged       EventKind = status.EventRevisionTagged       // we tagged a revision
	EventRevisionDeregistered EventKind = status.EventRevisionDeregistered // we deregistered a revision of ours
	EventServiceTagged        EventKind = status.EventServiceTagged        // we recorded a rollback, a failure or a change of settings in the service's tags
	EventServiceUpdated       EventKind = status.EventServiceUpdated       // we changed settings, and ECS started no deployment for that
	EventServiceEdited        EventKind = status.EventServiceEdited        // someone else deployed a change to what git owns; it has no State either
	EventScheduleUpdated      EventKind = status.EventScheduleUpdated      // we pointed a Task's schedule at its latest revision
	EventRolloutStarted       EventKind = status.EventRolloutStarted       // we created the service, or started a deployment of the spec
	EventRolloutSucceeded     EventKind = status.EventRolloutSucceeded     // that deployment completed
	EventRolloutFailed        EventKind = status.EventRolloutFailed        // it failed or stalled
	EventRolloutSuperseded    EventKind = status.EventRolloutSuperseded    // another deployment replaced it first
	EventDeployRestored       EventKind = status.EventDeployRestored       // we put back a deploy that our update had overwritten
	EventWriteRefused         EventKind = status.EventWriteRefused         // ECS refused a write that the spec needs
	EventCleanupRefused       EventKind = status.EventCleanupRefused       // ECS refused or denied a write that only tidies up
)
