package reconcile

import (
	"context"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/verify"
)

// A ResourceChecker is an [ECS] that can tell whether what a task definition refers to exists.
// A change that refers to something missing is then not rolled out.
type ResourceChecker interface {
	// CheckResources is given resources of one kind and region, and returns a result for each: nil
	// if it is present, an [ErrMissing] if it is not, and any other error if that is unknown. The
	// text of an ErrMissing follows the resource's name in a sentence.
	CheckResources(ctx context.Context, resources []Resource) []error
}

// ErrMissing is from CheckResources and ScheduledRevisions.
var ErrMissing = ecsapi.ErrMissing

// A Resource is something in AWS without which a task cannot start. Its fields are those of [ecsapi.Resource]:
//
//	Kind     ResourceKind
//	Region   string        // empty for a role
//	Account  string        // set for an image only
//	Name     string        // of the repository, parameter, role or log group; the secret's ARN
//	Version  string        // an image's tag or digest; a secret's stage, unless it is pinned by id
type Resource = ecsapi.Resource

// A ResourceKind is a string that names a kind of [Resource], such as "log group".
type ResourceKind = ecsapi.ResourceKind

// The kinds of resource.
const (
	ResourceImage     ResourceKind = ecsapi.ResourceImage     // in ECR
	ResourceSecret    ResourceKind = ecsapi.ResourceSecret    // in Secrets Manager
	ResourceParameter ResourceKind = ecsapi.ResourceParameter // in SSM
	ResourceRole      ResourceKind = ecsapi.ResourceRole
	ResourceLogGroup  ResourceKind = ecsapi.ResourceLogGroup
)

// Verification says which of a task definition's references a [ResourceChecker] is asked about.
type Verification = verify.Extent

// The choices of [Verification].
const (
	// VerifyChanges checks those that a pending change introduces.
	VerifyChanges Verification = verify.Changes
	// VerifyNothing checks none.
	VerifyNothing Verification = verify.Nothing
	// VerifyAll has Plan check every reference of every service. To Apply and Run it is VerifyChanges.
	VerifyAll Verification = verify.All
)
