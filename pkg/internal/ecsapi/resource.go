package ecsapi

import "errors"

// ErrMissing says that a [Resource] is known not to be there for a task.
var ErrMissing = errors.New("does not exist")

// A ResourceKind is a kind of [Resource], in words.
type ResourceKind string

// The kinds of resource.
const (
	ResourceImage     ResourceKind = "image"
	ResourceSecret    ResourceKind = "secret"
	ResourceParameter ResourceKind = "parameter"
	ResourceRole      ResourceKind = "role"
	ResourceLogGroup  ResourceKind = "log group"
)

// A Resource is something in AWS without which a task cannot start.
type Resource struct {
	Kind ResourceKind
	// Region is empty for a role. Account is set for an image only.
	Region, Account string
	// Name is that of the repository, parameter, role or log group, or the secret's ARN.
	Name string
	// Version is an image's tag or digest, or a secret's stage. It is empty for a secret that is pinned by id.
	Version string
}
