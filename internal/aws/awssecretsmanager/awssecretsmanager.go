// Package awssecretsmanager is the only code that calls Secrets Manager. It reads no secret's value.
package awssecretsmanager

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// quota is how many calls to make each second, far fewer than AWS allows.
const quota = 100

// A Client is one account's Secrets Manager. It is safe for concurrent use.
type Client struct {
	api    methods
	calls  awscall.Service
	bucket *awscall.Bucket
}

type methods struct {
	DescribeSecret awscall.Method[secretsmanager.DescribeSecretInput, secretsmanager.DescribeSecretOutput, secretsmanager.Options]
}

// New returns a client that uses a share of the quota. It makes no call.
func New(session *awscall.Session, share float64) *Client {
	sdk := secretsmanager.NewFromConfig(session.Config())
	return &Client{
		api:    methods{sdk.DescribeSecret},
		calls:  awscall.Service{Session: session, Name: "Secrets Manager", Namespace: "secretsmanager"},
		bucket: awscall.NewBucket(quota, quota, share),
	}
}

// CheckResources says whether secrets exist. See [reconcile.ResourceChecker].
func (c *Client) CheckResources(ctx context.Context, resources []reconcile.Resource) []error {
	return awscall.CheckEach(ctx, resources, c.check)
}

func (c *Client) check(ctx context.Context, secret reconcile.Resource) error {
	describe := c.api.DescribeSecret.With(func(o *secretsmanager.Options) { o.Region = secret.Region })
	out, err := awscall.Do(ctx, c.calls, awscall.Idempotent("DescribeSecret", c.bucket), describe, &secretsmanager.DescribeSecretInput{SecretId: &secret.Name})
	switch {
	case awscall.Code(err) == "ResourceNotFoundException":
		return reconcile.ErrMissing
	case err != nil:
		return err
	case out.DeletedDate != nil:
		return awscall.Errorf(reconcile.ErrMissing, nil, "is scheduled for deletion")
	case secret.Version == "": // a version without a stage is not listed
		return nil
	}
	for _, stages := range out.VersionIdsToStages {
		if slices.Contains(stages, secret.Version) {
			return nil
		}
	}
	return awscall.Errorf(reconcile.ErrMissing, nil, "has no value with the stage %s", secret.Version)
}
