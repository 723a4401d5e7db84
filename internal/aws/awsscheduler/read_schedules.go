// Package awsscheduler is the only code that calls EventBridge Scheduler. Its files follow the IAM policies.
package awsscheduler

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/scheduler"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// quota is how many calls each second are taken to be allowed.
const quota = 50

// A Client is one account and region of Scheduler. It is safe for concurrent use.
type Client struct {
	api    methods
	calls  awscall.Service
	bucket *awscall.Bucket
}

type methods struct {
	ListSchedules  awscall.Method[scheduler.ListSchedulesInput, scheduler.ListSchedulesOutput, scheduler.Options]
	GetSchedule    awscall.Method[scheduler.GetScheduleInput, scheduler.GetScheduleOutput, scheduler.Options]
	UpdateSchedule awscall.Method[scheduler.UpdateScheduleInput, scheduler.UpdateScheduleOutput, scheduler.Options]
}

// New returns a client that uses a share of the quota. It makes no call.
func New(session *awscall.Session, share float64) *Client {
	sdk := scheduler.NewFromConfig(session.Config())
	return &Client{
		api:    methods{sdk.ListSchedules, sdk.GetSchedule, sdk.UpdateSchedule},
		calls:  awscall.Service{Session: session, Name: "EventBridge Scheduler", Namespace: "scheduler"},
		bucket: awscall.NewBucket(quota, quota, share),
	}
}

// ScheduledRevisions returns the task definition of a schedule's target, if that has ECS parameters.
func (c *Client) ScheduledRevisions(ctx context.Context, s spec.Schedule) ([]string, error) {
	out, err := c.get(ctx, s)
	if err != nil || revisionOf(out) == "" {
		return nil, err
	}
	return []string{revisionOf(out)}, nil
}

func (c *Client) get(ctx context.Context, s spec.Schedule) (*scheduler.GetScheduleOutput, error) {
	out, err := awscall.Do(ctx, c.calls, awscall.Idempotent("GetSchedule", c.bucket), c.api.GetSchedule, &scheduler.GetScheduleInput{Name: &s.Name, GroupName: &s.Group})
	if awscall.Code(err) == "ResourceNotFoundException" {
		return nil, reconcile.ErrMissing
	}
	return out, err
}

func revisionOf(s *scheduler.GetScheduleOutput) string {
	if s.Target == nil || s.Target.EcsParameters == nil {
		return ""
	}
	return aws.ToString(s.Target.EcsParameters.TaskDefinitionArn)
}
