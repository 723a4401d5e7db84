package reconcile

import (
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// State sums up a service.
type State string

// The states. A service is in the first that fits.
const (
	Invalid     State = "invalid"     // its spec has errors
	Error       State = "error"       // a call to AWS failed
	Missing     State = "missing"     // ECS has no such service
	Unsupported State = "unsupported" // another controller deploys it
	Paused      State = "paused"      // a tag on the service stops writes
	Failed      State = "failed"      // the spec did not roll out, or ECS refused it
	RollingOut  State = "rolling_out" // our deployment is under way
	InSync      State = "in_sync"     // the live revision means what the spec does
	Contested   State = "contested"   // someone keeps undoing the spec
	Waiting     State = "waiting"     // a change is held back for now
	Drifted     State = "drifted"     // a change is due
)

// States returns every state, in order of precedence.
func States() []State {
	return []State{Invalid, Error, Missing, Unsupported, Paused, Failed, RollingOut, InSync, Contested, Waiting, Drifted}
}

// Status is what the last pass found out about a service. Its slices and maps
// are shared, and must not be modified. Only Changes holds values that may be
// secret.
type Status struct {
	Key    spec.Key
	Labels map[string]string
	// Mode is the spec's, unless [Options.Mode] overrides it.
	Mode     spec.Mode
	Position spec.Position

	State State
	// Reason says why the service is in its state, and what to do.
	Reason string
	// Problems are the spec's errors and warnings.
	Problems []spec.Problem
	// Warnings are about the live service, such as a circuit breaker that is off.
	Warnings []string

	// Revision is the live one, as family:number.
	Revision string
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
	// Actions are this process's latest writes and their results, oldest first.
	Actions []Event
}

// An Image is what one of the spec's containers runs, and who decides that.
type Image struct {
	Container string
	// Live is empty if the container is new, and Declared if the spec names no image.
	Live, Declared string
	CIOwned        bool
}

// Kept reports whether CI's image stays in place of another that the spec names.
func (i Image) Kept() bool {
	return i.CIOwned && i.Live != "" && i.Declared != "" && i.Live != i.Declared
}

// An Event is something that we did to a service, or a change in its state or reason.
type Event struct {
	Time time.Time
	Key  spec.Key
	// State is the new state, or empty for something that we did.
	State State
	Text  string
}

// Stats are totals since the Reconciler was made.
type Stats struct {
	// Services is how many are managed, and Checked how many of them have a Status.
	Services, Checked int

	Registered, Gaps              int
	Succeeded, Failed, Superseded int // our rollouts

	// ReadECS says that ECS has answered once.
	ReadECS bool
	// Heartbeat is when the loop last turned. It does so at least once a
	// minute, however slow or broken AWS is.
	Heartbeat time.Time
}
