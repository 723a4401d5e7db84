package reconcile

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// BatchSize is how many services ECS describes in one call.
const BatchSize = 10

// ECS is one account and region. It must be safe for concurrent use, keep to
// its quotas, and give every call a deadline. Its errors are shown to operators.
type ECS interface {
	// Services describes up to [BatchSize] services by name, and leaves out
	// those that do not exist.
	Services(ctx context.Context, cluster string, names []string) (map[string]*Service, error)
	// Revision describes an ARN, or the latest revision of a family.
	Revision(ctx context.Context, ref string) (*Revision, error)
	// History returns a service's latest deployments, oldest first.
	History(ctx context.Context, service *Service) ([]Record, error)

	// Register calls tags just before each attempt, and does not repeat one that
	// may have taken effect.
	Register(ctx context.Context, def taskdef.Definition, tags func() map[string]string) (*Revision, error)
	// ReserveUpdate waits until the quota has room for one Update.
	ReserveUpdate(ctx context.Context) error
	// Update points a service at a revision. It sends at once, and only once.
	Update(ctx context.Context, service *Service, revision string) (*Service, error)
	Tag(ctx context.Context, revision string, tags map[string]string) error
	Deregister(ctx context.Context, revision string) error
}

// The kinds of error that an [ECS] tells apart. Any other may pass by itself.
var (
	// ErrNotFound is from Revision.
	ErrNotFound = errors.New("no such task definition")
	// ErrNoHistory is from History, where it is denied or not implemented.
	ErrNoHistory = errors.New("no service-deployment history")
	// ErrRefused is from a write that ECS understood and will not accept.
	ErrRefused = errors.New("ECS refused the request")
	// ErrDenied is from any call that lacks credentials or permission.
	ErrDenied = errors.New("access denied")
)

// Service is an ECS service as it was described.
type Service struct {
	ARN, Cluster, Name string
	// Status is ACTIVE unless the service was deleted.
	Status string
	// Controller is ECS, CODE_DEPLOY or EXTERNAL.
	Controller string
	// Strategy is ROLLING, BLUE_GREEN, LINEAR or CANARY.
	Strategy     string
	DesiredCount int
	// Breaker and Alarms say what can fail a deployment, and Rollback whether
	// ECS then goes back to the last good one.
	Breaker, Alarms, Rollback bool
	// Deployments has the PRIMARY first. Its revision is the live one.
	Deployments []Deployment
	References  []Reference
	Tags        map[string]string
}

// Deployment is one entry of a service's deployments.
type Deployment struct {
	ID, Revision string
	// State is IN_PROGRESS, COMPLETED or FAILED. Some services have none.
	State, Reason        string
	Running              int
	CreatedAt, UpdatedAt time.Time
}

// A Reference is something that a service needs its task definition to have: a
// container and perhaps its port, a port name, or a volume.
type Reference struct {
	// By names the setting that needs it, such as "load balancer".
	By               string
	Container        string
	Port             int
	PortName, Volume string
}

// Revision is a revision of a task definition.
type Revision struct {
	ARN          string
	Active       bool
	Definition   taskdef.Definition
	Tags         map[string]string
	RegisteredAt time.Time
	RegisteredBy string
	Attributes   []string
}

// A Record is one entry of a service's deployment history.
type Record struct {
	Revision string
	// Status is ECS's, such as SUCCESSFUL or ROLLBACK_IN_PROGRESS.
	Status, Reason        string
	CreatedAt, FinishedAt time.Time
}

// short returns a revision's ARN as family:number.
func short(arn string) string { return arn[strings.LastIndexByte(arn, '/')+1:] }

// splitRevision returns the family and number in a revision's ARN.
func splitRevision(arn string) (family string, number int) {
	family, digits, _ := strings.Cut(short(arn), ":")
	number, _ = strconv.Atoi(digits) // 0 for a bare family
	return family, number
}
