package awsscheduler

import (
	"context"
	"reflect"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/scheduler"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// RetargetSchedule has a schedule that runs one task definition run another. UpdateSchedule resets
// whatever it is not given, so the schedule is read just before and sent back with that one change.
// The write is not repeated: by then someone may have disabled the schedule.
func (c *Client) RetargetSchedule(ctx context.Context, s spec.Schedule, from, to string) error {
	if err := c.bucket.Take(ctx); err != nil { // for the write, so that it does not wait after the read
		return err
	}
	live, err := c.get(ctx, s)
	switch {
	case err != nil || revisionOf(live) == to:
		return err
	case revisionOf(live) != from:
		return awscall.Errorf(nil, nil, "someone changed it after we read it")
	}
	in, update := asUpdate(live), awscall.Operation{Name: "UpdateSchedule"}
	in.Target.EcsParameters.TaskDefinitionArn = &to
	_, err = awscall.Do(ctx, c.calls, update, c.api.UpdateSchedule, in)
	// A start that has passed means nothing to a cron schedule. A rate counts from it, so there it must stay.
	if awscall.MessageContains(err, "StartDate you specify cannot be earlier") && strings.HasPrefix(aws.ToString(in.ScheduleExpression), "cron(") {
		in.StartDate, in.ClientToken = nil, nil
		_, err = awscall.Do(ctx, c.calls, update, c.api.UpdateSchedule, in)
	}
	return err
}

// asUpdate copies every field that the two have in common, so that one which the SDK gains is not reset.
func asUpdate(live *scheduler.GetScheduleOutput) *scheduler.UpdateScheduleInput {
	var in scheduler.UpdateScheduleInput
	from := reflect.ValueOf(live).Elem()
	for field, to := range reflect.ValueOf(&in).Elem().Fields() {
		if value := from.FieldByName(field.Name); field.IsExported() && value.IsValid() {
			to.Set(value)
		}
	}
	return &in
}
