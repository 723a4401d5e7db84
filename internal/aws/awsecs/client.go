// Package awsecs is the only code that calls Amazon ECS. Every call goes through
// [awscall], for quotas, deadlines, retries and errors.
//
// The files follow the IAM policies, and a test holds them to it: read.go, history.go
// and tasks.go need the observe policy, write.go enforce or deploy, and operator.go operator.
package awsecs

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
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
	api        methods
	calls      awscall.Service
	accountID  string
	buckets    buckets
	clock      *awscall.Clock
	hasHistory atomic.Bool // it has answered once
}

var _ interface {
	reconcile.ECS
	reconcile.ServiceTagger
	reconcile.Clock
} = (*Client)(nil)

// Connect returns a client that uses the SDK's usual settings. It makes no call.
func Connect(ctx context.Context, opts Options) (*Client, error) {
	cfg, err := awscall.LoadConfig(ctx, opts.Region)
	if err != nil {
		return nil, err
	}
	return New(cfg, opts), nil
}

// New returns a client that starts from cfg.
func New(cfg aws.Config, opts Options) *Client {
	session := awscall.NewSession(cfg, awscall.Options{
		Region: opts.Region, RoleARN: opts.RoleARN, ExternalID: opts.ExternalID, OnRequest: opts.OnRequest,
	})
	clock := new(awscall.Clock)
	return &Client{
		api:       methodsOf(ecs.NewFromConfig(session.Config(), ecs.WithAPIOptions(clock.ReadReplies))),
		clock:     clock,
		calls:     awscall.Service{Session: session, Name: "ECS", Namespace: "ecs", IsTemporary: isTemporary},
		accountID: opts.AccountID,
		buckets:   newBuckets(cmp.Or(opts.APIShare, 0.5)),
	}
}

// CheckCredentials reports whether the client has credentials to sign with.
func (c *Client) CheckCredentials(ctx context.Context) error {
	return c.calls.Session.CheckCredentials(ctx)
}

// ClockOffset returns how far ECS's clock is ahead of ours, by its replies so far.
func (c *Client) ClockOffset() time.Duration { return c.clock.Offset() }

// Session returns the client's account and region, for a client of another AWS service.
func (c *Client) Session() *awscall.Session { return c.calls.Session }
