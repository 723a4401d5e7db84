// Package awsecs is the only code that calls Amazon ECS. It keeps to a share of
// the account's quotas, gives every call a deadline, and turns failures into one
// line that says what to do.
//
// The files follow the IAM policies, and a test holds them to it: read.go and
// history.go need the observe policy, write.go enforce, and operator.go operator.
package awsecs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// Options describe one target.
type Options struct {
	// Region overrides the SDK's.
	Region string
	// RoleARN, if set, is assumed, with ExternalID if that is set.
	RoleARN, ExternalID string
	// AccountID, if set, must be the account of every service that is read.
	AccountID string
	// APIShare is the part of each of ECS's default quotas to use. The default is 0.5.
	APIShare float64
	// OnRequest is told of each attempt at a call. The code is "OK" or the error's.
	OnRequest func(operation, code string)
}

// A Client is one account and region of ECS. It is safe for concurrent use.
type Client struct {
	api         *ecs.Client
	region      string
	credentials aws.CredentialsProvider
	opts        Options
	buckets     buckets
	hasHistory  atomic.Bool // it has answered once
}

var _ reconcile.ECS = (*Client)(nil)

// Connect returns a client that uses the SDK's usual settings. It makes no call.
func Connect(ctx context.Context, opts Options) (*Client, error) {
	// The SDK keeps ten idle connections, fewer than a sweep uses at once.
	pooled := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) { t.MaxIdleConnsPerHost = 64 })
	cfg, err := config.LoadDefaultConfig(ctx, config.WithRegion(opts.Region), config.WithHTTPClient(pooled), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, fmt.Errorf("reading the AWS configuration: %w", err)
	}
	if cfg.Region == "" {
		return nil, errors.New("no AWS region: set AWS_REGION, or the target's region in the configuration")
	}
	return New(cfg, opts), nil
}

// New returns a client that starts from cfg.
func New(cfg aws.Config, opts Options) *Client {
	cfg.Region = cmp.Or(opts.Region, cfg.Region)
	if opts.RoleARN != "" {
		role := stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), opts.RoleARN, func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName = "ecsreconciler"
			if opts.ExternalID != "" {
				o.ExternalID = &opts.ExternalID
			}
		})
		cfg.Credentials = aws.NewCredentialsCache(bounded{role})
	}
	// Retries are ours, since each needs a token and some writes must have none.
	api := ecs.NewFromConfig(cfg, func(o *ecs.Options) { o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0 })
	return &Client{api: api, region: cfg.Region, credentials: api.Options().Credentials, opts: opts, buckets: newBuckets(cmp.Or(opts.APIShare, 0.5))}
}

// bounded gives a provider a deadline. The cache in front of it drops the
// caller's, and has every later caller wait on the same attempt.
type bounded struct{ aws.CredentialsProvider }

func (b bounded) Retrieve(ctx context.Context) (aws.Credentials, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return b.CredentialsProvider.Retrieve(ctx)
}

// CheckCredentials reports whether the client has credentials to sign with.
func (c *Client) CheckCredentials(ctx context.Context) error {
	if c.credentials == nil {
		return nil // anonymous
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if _, err := c.credentials.Retrieve(ctx); err != nil {
		return credentialsFailure(c.opts.RoleARN, err)
	}
	return nil
}
