// Package awsevents is the only code that calls EventBridge. Its files follow the IAM policies.
package awsevents

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// quota is the default for these calls each second.
const quota = 50

// A Client is one account and region of EventBridge. It is safe for concurrent use.
type Client struct {
	api    methods
	calls  awscall.Service
	bucket *awscall.Bucket
}

type methods struct {
	ListEventBuses        awscall.Method[eventbridge.ListEventBusesInput, eventbridge.ListEventBusesOutput, eventbridge.Options]
	ListRuleNamesByTarget awscall.Method[eventbridge.ListRuleNamesByTargetInput, eventbridge.ListRuleNamesByTargetOutput, eventbridge.Options]
	ListTargetsByRule     awscall.Method[eventbridge.ListTargetsByRuleInput, eventbridge.ListTargetsByRuleOutput, eventbridge.Options]
	PutTargets            awscall.Method[eventbridge.PutTargetsInput, eventbridge.PutTargetsOutput, eventbridge.Options]
}

// New returns a client that uses a share of the quota. It makes no call.
func New(session *awscall.Session, share float64) *Client {
	isTemporary := func(err error) bool { return awscall.Code(err) == "ConcurrentModificationException" }
	sdk := eventbridge.NewFromConfig(session.Config())
	return &Client{
		api:    methods{sdk.ListEventBuses, sdk.ListRuleNamesByTarget, sdk.ListTargetsByRule, sdk.PutTargets},
		calls:  awscall.Service{Session: session, Name: "EventBridge", Namespace: "events", IsTemporary: isTemporary},
		bucket: awscall.NewBucket(quota, quota, share),
	}
}

// ScheduledRevisions returns the task definition of each of a rule's ECS targets.
func (c *Client) ScheduledRevisions(ctx context.Context, rule spec.Schedule) ([]string, error) {
	targets, err := c.ecsTargets(ctx, rule)
	var revisions []string
	for _, t := range targets {
		revisions = append(revisions, aws.ToString(t.EcsParameters.TaskDefinitionArn))
	}
	return revisions, err
}

func (c *Client) ecsTargets(ctx context.Context, rule spec.Schedule) ([]types.Target, error) {
	var targets []types.Target
	in := &eventbridge.ListTargetsByRuleInput{Rule: &rule.Name, EventBusName: &rule.Group}
	for {
		out, err := awscall.Do(ctx, c.calls, awscall.Idempotent("ListTargetsByRule", c.bucket), c.api.ListTargetsByRule, in)
		if awscall.Code(err) == "ResourceNotFoundException" {
			return nil, reconcile.ErrMissing
		}
		if err != nil {
			return nil, err
		}
		for _, t := range out.Targets {
			if t.EcsParameters != nil {
				targets = append(targets, t)
			}
		}
		if in.NextToken = out.NextToken; aws.ToString(in.NextToken) == "" {
			return targets, nil
		}
	}
}
