package reconcile

import (
	"context"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// BatchSize is how many services ECS describes in one call, and how many parameters SSM does.
const BatchSize = 10

// HistoryDepth is 40, the number of a service's deployments to read from its history.
const HistoryDepth = ecsapi.HistoryDepth

// ECS is one account and region. It must be safe for concurrent use, keep to
// its quotas, and give every call a deadline. Its errors are shown to operators.
type ECS interface {
	// Services describes up to [BatchSize] services by name, and leaves out
	// those that do not exist.
	Services(ctx context.Context, cluster string, names []string) (map[string]*Service, error)
	// Revision describes an ARN, or the latest revision of a family.
	Revision(ctx context.Context, ref string) (*Revision, error)
	// History returns a service's latest deployments, oldest first. Fewer than
	// [HistoryDepth] are taken to be all that ECS has.
	History(ctx context.Context, service *Service) ([]Record, error)

	// Register calls tags just before each attempt, and does not repeat one that
	// may have taken effect.
	Register(ctx context.Context, def taskdef.Definition, tags func() map[string]string) (*Revision, error)
	// ReserveUpdate waits until the quota has room for one Update.
	ReserveUpdate(ctx context.Context) error
	// Update points a service at a revision. It sends at once, and only once.
	Update(ctx context.Context, service *Service, revision string) (*Service, error)
	// Tag adds tags to a revision, or changes their values.
	Tag(ctx context.Context, revision string, tags map[string]string) error
	// Deregister makes a revision INACTIVE.
	Deregister(ctx context.Context, revision string) error
}

// A ServiceTagger is an [ECS] that can tag services. A rollback by hand and a failure are
// then recorded there, where they outlast history and no deployer drops them.
type ServiceTagger interface {
	// TagService adds tags to a service, or changes their values.
	TagService(ctx context.Context, service *Service, tags map[string]string) error
}

// A ServiceWriter is an [ECS] that can change a service's settings, and create a service. Without
// one that is also a [ServiceTagger], settings are only reported. Both calls are sent only once.
type ServiceWriter interface {
	// UpdateSettings is Update with settings. An empty revision keeps the service's, whichever that
	// is by then. With force, a deployment starts even if nothing calls for one.
	UpdateSettings(ctx context.Context, service *Service, revision string, settings taskdef.Settings, force bool) (*Service, error)
	// Create makes a service that runs a revision.
	Create(ctx context.Context, cluster, name, revision string, settings taskdef.Settings) (*Service, error)
}

// A ParameterReader is an [ECS] that can read the SSM parameters of its account and region.
// Without one, a service whose spec has lookups is in error.
type ParameterReader interface {
	// Parameters reads up to [BatchSize] parameters by name or ARN, and leaves out those
	// that do not exist.
	Parameters(ctx context.Context, names []string) (map[string]Parameter, error)
}

// A Parameter is one version of an SSM parameter. Its fields are those of [ecsapi.Parameter]:
//
//	Value    string  // empty if it is Secure
//	Version  int64
//	Secure   bool    // it is a SecureString
type Parameter = ecsapi.Parameter

// A Clock is an [ECS] that knows what time ECS thinks it is. Without one, the two
// clocks are taken to agree.
type Clock interface {
	// ClockOffset returns how far ECS's clock is ahead of ours. It makes no call.
	ClockOffset() time.Duration
}

// The kinds of error that an [ECS] tells apart. Any other may pass by itself.
var (
	// ErrNotFound is from Revision.
	ErrNotFound = ecsapi.ErrNotFound
	// ErrNoHistory is from History, where it is denied or not implemented. One that is
	// also ErrDenied is given a few seconds to pass.
	ErrNoHistory = ecsapi.ErrNoHistory
	// ErrRefused is from a write that ECS understood and will not accept.
	ErrRefused = ecsapi.ErrRefused
	// ErrDenied is from any call that lacks credentials or permission.
	ErrDenied = ecsapi.ErrDenied
	// ErrCredentials is the ErrDenied of credentials that are missing or have expired.
	// The call is soon tried again, since they may have been renewed.
	ErrCredentials = ecsapi.ErrCredentials
	// ErrNotConnected is the ErrDenied of a client that could not be set up, and so will never
	// answer. Rollouts in other targets do not wait for its services to be read.
	ErrNotConnected = ecsapi.ErrNotConnected
)

// Service is an ECS service as it was described. Its fields are those of [ecsapi.Service]:
//
//	ARN, Cluster, Name  string
//	Status              string             // ACTIVE unless the service was deleted
//	Controller          string             // ECS, CODE_DEPLOY or EXTERNAL
//	Strategy            string             // ROLLING, BLUE_GREEN, LINEAR or CANARY
//	DesiredCount        int
//	Breaker, Alarms     bool               // what can fail a deployment
//	Rollback            bool               // ECS then goes back to the last good one
//	Hooks               bool               // it has lifecycle hooks
//	Exec, Fargate       bool               // ECS Exec is on; it runs on Fargate
//	Express             bool               // ECS Express Mode made it
//	CreatedAt           time.Time          // zero if it is not known
//	Deployments         []Deployment       // the PRIMARY first; its revision is the live one
//	References          []Reference
//	Settings            taskdef.Settings
//	NextNetwork         taskdef.Settings   // what the next deployment would get; zero if it is the PRIMARY's
//	Tags                map[string]string
//	PlacementFailure    FailureEvent       // the latest that says that a task could not be placed
//	DeploymentFailure   FailureEvent       // the latest that says that a deployment failed
type Service = ecsapi.Service

// Deployment is one entry of a service's deployments. Another Revision under a known
// ID counts as a new deployment. Its fields are those of [ecsapi.Deployment]:
//
//	ID, Revision          string
//	State                 string     // IN_PROGRESS, COMPLETED or FAILED; some services have none
//	Reason                string
//	Running, FailedTasks  int
//	CreatedAt, UpdatedAt  time.Time
type Deployment = ecsapi.Deployment

// A Reference is something that a service needs its task definition to have: a container
// and perhaps its port, a port name, or a volume. Its fields are those of [ecsapi.Reference]:
//
//	By                string  // the setting that needs it, such as "load balancer" or "Service Connect configuration"
//	Container         string
//	Port              int
//	PortName, Volume  string
type Reference = ecsapi.Reference

// Revision is a revision of a task definition. Its fields are those of [ecsapi.Revision]:
//
//	ARN           string
//	Active        bool
//	Definition    taskdef.Definition
//	Tags          map[string]string
//	RegisteredAt  time.Time           // zero if it is not known
//	RegisteredBy  string
//	Attributes    []string            // what ECS inferred that it requires
type Revision = ecsapi.Revision

// A Record is one entry of a service's deployment history. Its fields are those of [ecsapi.Record]:
//
//	Revision               string            // empty if ECS would not say
//	Status                 string            // ECS's, such as SUCCESSFUL or ROLLBACK_IN_PROGRESS
//	Reason                 string
//	CreatedAt, FinishedAt  time.Time
//	Settings               taskdef.Settings  // those that restart tasks; zero if they are not known
type Record = ecsapi.Record
