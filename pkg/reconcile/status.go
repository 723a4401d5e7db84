package reconcile

import (
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// State is a string that sums up a service, such as "in_sync" or "rolling_out".
type State = status.State

// The states. A service is in one at a time.
const (
	Invalid     State = status.Invalid     // its spec has errors
	Error       State = status.Error       // a call to AWS failed
	Missing     State = status.Missing     // ECS has no such service
	Unsupported State = status.Unsupported // another controller deploys it
	Paused      State = status.Paused      // a tag on the service stops writes
	Failed      State = status.Failed      // the spec did not roll out, or ECS refused it
	RollingOut  State = status.RollingOut  // our deployment is under way
	InSync      State = status.InSync      // the live revision means what the spec does
	Contested   State = status.Contested   // someone keeps undoing the spec
	Waiting     State = status.Waiting     // a change is held back for now
	Drifted     State = status.Drifted     // a change is due
)

// States returns every state, in the order in which reports list them.
func States() []State {
	return []State{Invalid, Error, Missing, Unsupported, Paused, Failed, RollingOut, InSync, Contested, Waiting, Drifted}
}

// Status is what the last pass found out about a service or a Task. Its slices and maps
// are shared, and must not be modified. Only Changes holds values that may be
// secret.
type Status struct {
	Key    spec.Key
	Labels map[string]string
	// Mode is the spec's, unless [Options.Mode] overrides it.
	Mode     spec.Mode
	Position spec.Position

	// Wave is the name of its wave, and WaveNumber is 1 for the first. Both are zero without [Options.Waves].
	Wave       string
	WaveNumber int
	// SoakUntil is when its latest change has soaked, if later waves may be waiting for that.
	SoakUntil time.Time

	// Outdated says that the spec has changed since that pass, and the next is still to end.
	Outdated bool

	State State
	// Code says why the service is in its state, for programs.
	Code Code
	// Reason says the same for people, and what to do. Its wording may change.
	Reason string
	// HeldUntil is the end of the soak, or the start of the window, that it is waiting for.
	HeldUntil time.Time
	// EarlierWaveStuck says that an earlier wave holds it, and will not go on without a person.
	EarlierWaveStuck bool
	// Problems are the spec's errors and warnings.
	Problems []spec.Problem
	// Warnings are about the live service, such as a circuit breaker that is off.
	Warnings []string

	// Revision is the live one, as family:number.
	Revision string
	// Deployed says that its deployment has completed, and is neither under way nor failed.
	Deployed bool
	Images   []Image
	// Attributes are what ECS inferred that the live revision requires.
	Attributes []string

	// Compared says that Changes is known. After a failed call it is what was
	// last known.
	Compared bool
	// Changes would make the live revision the desired one.
	Changes []taskdef.Change
	// DriftSince is when this process first saw the present drift.
	DriftSince time.Time
	// CheckedAt is the time of the last successful comparison.
	CheckedAt time.Time

	// ImageDeploys counts deploys by others that changed only what they own.
	ImageDeploys int
	// Actions are this process's latest writes and their results, oldest first. Their
	// details are empty: only [Options.OnEvent] gets those.
	Actions []Event
}

// An Image is what one of the spec's containers runs, and who decides that. Its fields
// are those of [revision.Image]:
//
//	Container  string
//	Live       string  // empty if the container is new
//	Declared   string  // empty if the spec names no image
//	CIOwned    bool
//
// Its method Kept reports whether CI's image stays in place of another that the spec names.
type Image = revision.Image

// Stats are totals since the Reconciler was made.
type Stats struct {
	// Services is how many are managed, and Checked how many of them have a Status.
	Services, Checked int
	// Tasks and CheckedTasks are the same for Tasks.
	Tasks, CheckedTasks int

	// Registered counts our revisions, and Gaps those that ECS rewrote in a way that
	// normalizing does not foresee.
	Registered, Gaps              int
	Succeeded, Failed, Superseded int // our rollouts

	// ReadECS says that ECS has answered once.
	ReadECS bool
	// Heartbeat is when the loop last looked for work. It does so at least once a
	// minute, however slow or broken AWS is.
	Heartbeat time.Time
}

// count adds what a pass did.
func (s *Stats) count(events []Event) {
	for _, event := range events {
		switch event.Kind {
		case EventRevisionRegistered:
			s.Registered++
		case EventRevisionRewritten:
			s.Gaps++
		case EventRolloutSucceeded:
			s.Succeeded++
		case EventRolloutFailed:
			s.Failed++
		case EventRolloutSuperseded:
			s.Superseded++
		}
	}
}
