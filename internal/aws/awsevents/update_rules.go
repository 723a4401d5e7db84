package awsevents

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// RetargetSchedule has a rule's targets that run one task definition run another. PutTargets replaces
// a target whole, so each is read just before and sent back with that one change. The rule itself is
// never written. Nor is the write repeated: by then someone may have edited the target.
func (c *Client) RetargetSchedule(ctx context.Context, rule spec.Schedule, from, to string) error {
	if err := c.bucket.Take(ctx); err != nil { // for the write, so that it does not wait after the read
		return err
	}
	targets, err := c.ecsTargets(ctx, rule)
	if err != nil {
		return err
	}
	in, done := &eventbridge.PutTargetsInput{Rule: &rule.Name, EventBusName: &rule.Group}, false
	for _, t := range targets {
		switch aws.ToString(t.EcsParameters.TaskDefinitionArn) {
		case from:
			t.EcsParameters.TaskDefinitionArn = &to
			in.Targets = append(in.Targets, t)
		case to:
			done = true
		}
	}
	switch {
	case len(in.Targets) == 0 && done:
		return nil
	case len(in.Targets) == 0:
		return awscall.Errorf(nil, nil, "someone changed it after we read it")
	}
	out, err := awscall.Do(ctx, c.calls, awscall.Operation{Name: "PutTargets"}, c.api.PutTargets, in)
	switch {
	case err != nil:
		return err
	case len(out.FailedEntries) > 0:
		failed := out.FailedEntries[0]
		return awscall.Errorf(nil, nil, "PutTargets failed for the target %s with %s: %s", aws.ToString(failed.TargetId), aws.ToString(failed.ErrorCode), aws.ToString(failed.ErrorMessage))
	case out.FailedEntryCount > 0:
		return awscall.Errorf(nil, nil, "PutTargets failed for %d of its targets", out.FailedEntryCount)
	}
	return nil
}
