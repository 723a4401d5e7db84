package awsecs

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// Register registers def with the given tags in place of its own. It repeats
// only an attempt that ECS turned away, since any other may have made a revision.
func (c *Client) Register(ctx context.Context, def taskdef.Definition, tags func() map[string]string) (*reconcile.Revision, error) {
	var sent map[string]string
	op := awscall.Operation{
		Name: "RegisterTaskDefinition", Bucket: c.buckets.register,
		Retry: func(err error) bool { return awscall.IsThrottled(err) || isConcurrentRegistration(err) },
	}
	out, err := awscall.DoFunc(ctx, c.calls, op, func(ctx context.Context) (*ecs.RegisterTaskDefinitionOutput, error) {
		in := def.Input()
		sent = tags()
		in.Tags = tagList(sent)
		return c.api.RegisterTaskDefinition(ctx, in)
	})
	if err != nil {
		return nil, err
	}
	return revisionOf(out.TaskDefinition, sent)
}

// ReserveUpdate takes the token for one Update.
func (c *Client) ReserveUpdate(ctx context.Context) error { return c.buckets.update.Take(ctx) }

// Update points a service at a revision, and changes nothing else. It is never
// repeated: by then someone else may have deployed.
func (c *Client) Update(ctx context.Context, service *reconcile.Service, revision string) (*reconcile.Service, error) {
	return c.UpdateSettings(ctx, service, revision, taskdef.Settings{}, false)
}

// UpdateSettings is Update with settings. An empty revision is not sent.
func (c *Client) UpdateSettings(ctx context.Context, service *reconcile.Service, revision string, settings taskdef.Settings, force bool) (*reconcile.Service, error) {
	in := settings.UpdateInput()
	in.Cluster, in.Service, in.ForceNewDeployment = &service.Cluster, &service.Name, in.ForceNewDeployment || force
	if revision != "" {
		in.TaskDefinition = &revision
	}
	out, err := awscall.Do(ctx, c.calls, awscall.Operation{Name: "UpdateService"}, c.api.UpdateService, in)
	switch {
	case awscall.MessageContains(err, "TaskDefinition is inactive"):
		// That is about the revision and not its content, so it is no verdict on the spec.
		return nil, awscall.Errorf(nil, nil, "%s was deregistered before it could be deployed", revision)
	case err != nil:
		return nil, err
	case out.Service == nil:
		return nil, awscall.Errorf(nil, nil, "UpdateService's reply has no service")
	}
	return serviceOf(service.Cluster, out.Service), nil
}

// Tag adds tags to a revision, or changes their values.
func (c *Client) Tag(ctx context.Context, revision string, tags map[string]string) error {
	_, err := awscall.Do(ctx, c.calls, awscall.Idempotent("TagResource", c.buckets.tags), c.api.TagResource,
		&ecs.TagResourceInput{ResourceArn: &revision, Tags: tagList(tags)})
	return err
}

// TagService adds tags to a service, or changes their values.
func (c *Client) TagService(ctx context.Context, service *reconcile.Service, tags map[string]string) error {
	return c.Tag(ctx, service.ARN, tags)
}

// Deregister makes a revision INACTIVE.
func (c *Client) Deregister(ctx context.Context, revision string) error {
	_, err := awscall.Do(ctx, c.calls, awscall.Idempotent("DeregisterTaskDefinition", c.buckets.register), c.api.DeregisterTaskDefinition,
		&ecs.DeregisterTaskDefinitionInput{TaskDefinition: &revision})
	return err
}
