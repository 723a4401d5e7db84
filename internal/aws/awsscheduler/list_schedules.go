package awsscheduler

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/scheduler"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// SchedulesOf returns the schedules, in any group, that have a cluster for their target.
func (c *Client) SchedulesOf(ctx context.Context, clusterARN string) ([]spec.Schedule, error) {
	var schedules []spec.Schedule
	for in := new(scheduler.ListSchedulesInput); ; {
		out, err := awscall.Do(ctx, c.calls, awscall.Idempotent("ListSchedules", c.bucket), c.api.ListSchedules, in)
		if err != nil {
			return nil, err
		}
		for _, s := range out.Schedules {
			if s.Target != nil && aws.ToString(s.Target.Arn) == clusterARN {
				schedules = append(schedules, spec.Schedule{Kind: spec.SchedulerSchedule, Group: aws.ToString(s.GroupName), Name: aws.ToString(s.Name)})
			}
		}
		if in.NextToken = out.NextToken; aws.ToString(in.NextToken) == "" {
			return schedules, nil
		}
	}
}
