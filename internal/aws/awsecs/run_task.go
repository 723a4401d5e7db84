package awsecs

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// ErrMayHaveStarted marks an error of [Client.RunTask] after which a task may be running.
var ErrMayHaveStarted = errors.New("the task may have started")

// A RunRequest asks for one task.
type RunRequest struct {
	// Like is the service whose cluster, network and capacity it gets.
	Like     *reconcile.Service
	Revision string
	// Command, if set, replaces that of Container.
	Container string
	Command   []string
	// ID is the task's startedBy, and its client token: however often the call is sent, it starts one task.
	ID string
}

// RunTask starts a task, and returns its ARN.
func (c *Client) RunTask(ctx context.Context, r RunRequest) (string, error) {
	in, err := c.launchLike(ctx, r.Like)
	if err != nil {
		return "", err
	}
	in.TaskDefinition, in.ClientToken, in.StartedBy = &r.Revision, &r.ID, &r.ID
	if len(r.Command) > 0 {
		in.Overrides = &types.TaskOverride{ContainerOverrides: []types.ContainerOverride{{Name: &r.Container, Command: r.Command}}}
	}
	unanswered := false
	op := awscall.Operation{Name: "RunTask", Bucket: c.buckets.tasks, Retry: func(err error) bool {
		status := awscall.HTTPStatus(err)
		turnedAway := status >= 400 && status < 500
		unanswered = unanswered || !turnedAway
		return !turnedAway || awscall.IsThrottled(err)
	}}
	out, err := awscall.Do(ctx, c.calls, op, c.api.RunTask, in)
	switch {
	case err != nil && unanswered:
		return "", awscall.Errorf(ErrMayHaveStarted, err, "%v", err)
	case err != nil:
		return "", err
	case len(out.Tasks) > 0:
		return text(out.Tasks[0].TaskArn), nil
	case len(out.Failures) > 0: // which comes in a reply that succeeds
		return "", awscall.Errorf(nil, nil, "ECS could not place the task: %s", strings.TrimSpace(text(out.Failures[0].Reason)+" "+text(out.Failures[0].Detail)))
	}
	return "", awscall.Errorf(ErrMayHaveStarted, nil, "RunTask's reply has no task")
}

// launchLike returns a request with a service's launch settings, since a task inherits none.
func (c *Client) launchLike(ctx context.Context, like *reconcile.Service) (*ecs.RunTaskInput, error) {
	out, err := awscall.Do(ctx, c.calls, awscall.Idempotent("DescribeServices", c.buckets.services), c.api.DescribeServices,
		&ecs.DescribeServicesInput{Cluster: &like.Cluster, Services: []string{like.Name}})
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(out.Services, func(s types.Service) bool { return text(s.Status) == "ACTIVE" })
	if i < 0 {
		return nil, awscall.Errorf(nil, nil, "the service %s is gone", like.Name)
	}
	s := out.Services[i]
	in := &ecs.RunTaskInput{
		Cluster: &like.Cluster, NetworkConfiguration: s.NetworkConfiguration, LaunchType: s.LaunchType, CapacityProviderStrategy: s.CapacityProviderStrategy,
		PlatformVersion: s.PlatformVersion, PlacementConstraints: s.PlacementConstraints, PlacementStrategy: s.PlacementStrategy,
	}
	for _, set := range s.TaskSets {
		if like.Controller != "ECS" && text(set.Status) == "PRIMARY" {
			in.NetworkConfiguration, in.LaunchType, in.CapacityProviderStrategy, in.PlatformVersion = set.NetworkConfiguration, set.LaunchType, set.CapacityProviderStrategy, set.PlatformVersion
		}
	}
	if len(in.CapacityProviderStrategy) > 0 { // ECS refuses the two together
		in.LaunchType = ""
	}
	return in, nil
}

// A Task is one run, as ECS described it.
type Task struct {
	// Status is its lastStatus. The rest is complete once that is STOPPED.
	Status string
	reconcile.StoppedTask
}

// Task describes a task. It returns nil if ECS does not list it, as it may not at first.
func (c *Client) Task(ctx context.Context, cluster, arn string) (*Task, error) {
	out, err := awscall.Do(ctx, c.calls, awscall.Idempotent("DescribeTasks", c.buckets.tasks), c.api.DescribeTasks, &ecs.DescribeTasksInput{Cluster: &cluster, Tasks: []string{arn}})
	if err != nil || len(out.Tasks) == 0 {
		return nil, err
	}
	return &Task{text(out.Tasks[0].LastStatus), stoppedTaskOf(&out.Tasks[0])}, nil
}
