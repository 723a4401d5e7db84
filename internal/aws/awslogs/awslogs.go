// Package awslogs is the only code that calls CloudWatch Logs.
package awslogs

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// quota is the default for DescribeLogGroups each second.
const quota = 10

// A Client is one account's CloudWatch Logs. It is safe for concurrent use.
type Client struct {
	api    methods
	calls  awscall.Service
	bucket *awscall.Bucket
}

type methods struct {
	DescribeLogGroups awscall.Method[cloudwatchlogs.DescribeLogGroupsInput, cloudwatchlogs.DescribeLogGroupsOutput, cloudwatchlogs.Options]
	GetLogEvents      awscall.Method[cloudwatchlogs.GetLogEventsInput, cloudwatchlogs.GetLogEventsOutput, cloudwatchlogs.Options]
}

// New returns a client that uses a share of the quota. It makes no call.
func New(session *awscall.Session, share float64) *Client {
	sdk := cloudwatchlogs.NewFromConfig(session.Config())
	return &Client{
		api:    methods{sdk.DescribeLogGroups, sdk.GetLogEvents},
		calls:  awscall.Service{Session: session, Name: "CloudWatch Logs", Namespace: "logs"},
		bucket: awscall.NewBucket(quota, quota, share),
	}
}

// CheckResources says whether log groups exist. See [reconcile.ResourceChecker].
func (c *Client) CheckResources(ctx context.Context, resources []reconcile.Resource) []error {
	return awscall.CheckEach(ctx, resources, c.check)
}

// check asks by prefix. Groups are listed in order of name, so the one with no more to its name is first.
func (c *Client) check(ctx context.Context, group reconcile.Resource) error {
	describe := c.api.DescribeLogGroups.With(func(o *cloudwatchlogs.Options) { o.Region = group.Region })
	out, err := awscall.Do(ctx, c.calls, awscall.Idempotent("DescribeLogGroups", c.bucket), describe,
		&cloudwatchlogs.DescribeLogGroupsInput{LogGroupNamePrefix: &group.Name, Limit: new(int32(1))})
	switch {
	case err != nil:
		return err
	case len(out.LogGroups) == 0 && out.NextToken != nil:
		return awscall.Errorf(nil, nil, "DescribeLogGroups gave an empty page")
	case len(out.LogGroups) == 0 || aws.ToString(out.LogGroups[0].LogGroupName) != group.Name:
		return reconcile.ErrMissing
	default:
		return nil
	}
}
