// Package awsiam is the only code that calls IAM.
package awsiam

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// quota is how many calls to make each second. AWS publishes none for these.
const quota = 10

// A Client is one account's IAM. It is safe for concurrent use.
type Client struct {
	api    methods
	calls  awscall.Service
	bucket *awscall.Bucket
}

type methods struct {
	GetRole awscall.Method[iam.GetRoleInput, iam.GetRoleOutput, iam.Options]
}

// New returns a client that uses a share of the quota. It makes no call.
func New(session *awscall.Session, share float64) *Client {
	sdk := iam.NewFromConfig(session.Config())
	return &Client{
		api:    methods{sdk.GetRole},
		calls:  awscall.Service{Session: session, Name: "IAM", Namespace: "iam"},
		bucket: awscall.NewBucket(quota, quota, share),
	}
}

// CheckResources says whether roles exist. See [reconcile.ResourceChecker].
func (c *Client) CheckResources(ctx context.Context, resources []reconcile.Resource) []error {
	return awscall.CheckEach(ctx, resources, c.check)
}

func (c *Client) check(ctx context.Context, role reconcile.Resource) error {
	_, err := awscall.Do(ctx, c.calls, awscall.Idempotent("GetRole", c.bucket), c.api.GetRole, &iam.GetRoleInput{RoleName: &role.Name})
	if awscall.Code(err) == "NoSuchEntity" {
		return reconcile.ErrMissing
	}
	return err
}
