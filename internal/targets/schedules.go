package targets

import (
	"context"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsecs"
	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsevents"
	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsscheduler"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// Schedules are one target's EventBridge rules and Scheduler schedules.
type Schedules struct {
	ecs       *awsecs.Client
	rules     *awsevents.Client
	scheduler *awsscheduler.Client
}

// NewSchedules returns those of an ECS client's account and region. It makes no call.
func NewSchedules(client *awsecs.Client, apiShare float64) Schedules {
	return Schedules{client, awsevents.New(client.Session(), apiShare), awsscheduler.New(client.Session(), apiShare)}
}

func (c Schedules) of(s spec.Schedule) reconcile.ScheduleClient {
	if s.Kind == spec.EventBridgeRule {
		return c.rules
	}
	return c.scheduler
}

// ScheduledRevisions is that of [reconcile.ScheduleClient].
func (c Schedules) ScheduledRevisions(ctx context.Context, s spec.Schedule) ([]string, error) {
	return c.of(s).ScheduledRevisions(ctx, s)
}

// RetargetSchedule is that of [reconcile.ScheduleClient].
func (c Schedules) RetargetSchedule(ctx context.Context, s spec.Schedule, from, to string) error {
	return c.of(s).RetargetSchedule(ctx, s, from, to)
}

// RevisionsIn returns what one of a cluster's schedules runs there. A rule may have targets in other clusters too.
func (c Schedules) RevisionsIn(ctx context.Context, cluster string, s spec.Schedule) ([]string, error) {
	if s.Kind == spec.EventBridgeRule {
		return c.rules.RevisionsIn(ctx, cluster, s)
	}
	return c.scheduler.ScheduledRevisions(ctx, s)
}

// SchedulesOf returns the rules, and then the schedules, that start tasks in a cluster.
func (c Schedules) SchedulesOf(ctx context.Context, cluster string) ([]spec.Schedule, error) {
	arn, err := c.ecs.ClusterARN(ctx, cluster)
	if err != nil {
		return nil, err
	}
	rules, err := c.rules.SchedulesOf(ctx, arn)
	if err != nil {
		return nil, err
	}
	schedules, err := c.scheduler.SchedulesOf(ctx, arn)
	return append(rules, schedules...), err
}
