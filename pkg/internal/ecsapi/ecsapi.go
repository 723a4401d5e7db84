// Package ecsapi holds what ECS says about services, revisions and deployments,
// as plain values.
//
// Package reconcile exports these types under the same names, so every field and
// method here is public API.
package ecsapi

import (
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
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
	// Hooks says that it has lifecycle hooks, which can hold a deployment for days.
	Hooks bool
	// Exec says that ECS Exec is on, and Fargate that its launch type or a capacity provider is Fargate.
	Exec, Fargate bool
	// Express says that ECS Express Mode made it, and may update it.
	Express bool
	// CreatedAt tells it from an earlier service of its name. It is zero if it is not known.
	CreatedAt time.Time
	// Deployments has the PRIMARY first. Its revision is the live one.
	Deployments []Deployment
	References  []Reference
	Settings    taskdef.Settings
	// NextNetwork is the network that the next deployment would get. It is zero if that is the PRIMARY's.
	NextNetwork taskdef.Settings
	Tags        map[string]string
	// These are the latest events that say that a task could not be placed, and that a deployment failed.
	PlacementFailure, DeploymentFailure FailureEvent
}

// Deployment is one entry of a service's deployments.
type Deployment struct {
	// Another Revision under a known ID counts as a new deployment, which began
	// when it was first seen.
	ID, Revision string
	// State is IN_PROGRESS, COMPLETED or FAILED. Some services have none.
	State, Reason        string
	Running, FailedTasks int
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
	ARN        string
	Active     bool
	Definition taskdef.Definition
	Tags       map[string]string
	// RegisteredAt is zero if it is not known.
	RegisteredAt time.Time
	RegisteredBy string
	Attributes   []string
}

// HistoryDepth is how many of a service's latest records are read.
const HistoryDepth = 40

// A Record is one entry of a service's deployment history.
type Record struct {
	// Revision is empty if ECS would not say what was deployed.
	Revision string
	// Status is ECS's, such as SUCCESSFUL or ROLLBACK_IN_PROGRESS.
	Status, Reason        string
	CreatedAt, FinishedAt time.Time
	// Settings has those that restart tasks, as they were deployed. It is zero if they are not known.
	Settings taskdef.Settings
}

// The values of [Reference.By] that bring further checks.
const (
	ByLoadBalancer   = "load balancer"
	ByServiceConnect = "Service Connect configuration"
)

// A Parameter is one version of an SSM parameter.
type Parameter struct {
	// Value is empty if it is Secure, which a SecureString is.
	Value   string
	Version int64
	Secure  bool
}
