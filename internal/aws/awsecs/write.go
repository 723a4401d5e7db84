package awsecs

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// Register registers def with the given tags in place of its own. It repeats
// only an attempt that ECS turned away, since any other may have made a revision.
func (c *Client) Register(ctx context.Context, def taskdef.Definition, tags func() map[string]string) (*reconcile.Revision, error) {
	var sent map[string]string
	op := operation{"RegisterTaskDefinition", c.buckets.register, func(err error) bool { return throttled(err) || collided(err) }}
	out, err := attempt(ctx, c, op, func(ctx context.Context) (*ecs.RegisterTaskDefinitionOutput, error) {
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
func (c *Client) ReserveUpdate(ctx context.Context) error { return take(ctx, c.buckets.update) }

// Update points a service at a revision, and changes nothing else. It is never
// repeated: by then someone else may have deployed.
func (c *Client) Update(ctx context.Context, service *reconcile.Service, revision string) (*reconcile.Service, error) {
	out, err := call(ctx, c, operation{name: "UpdateService"}, c.api.UpdateService,
		&ecs.UpdateServiceInput{Cluster: &service.Cluster, Service: &service.Name, TaskDefinition: &revision})
	switch {
	case says(err, "TaskDefinition is inactive"):
		// That is about the revision and not its content, so it is no verdict on the spec.
		return nil, fail(nil, nil, "%s was deregistered before it could be deployed", revision)
	case err != nil:
		return nil, err
	case out.Service == nil:
		return nil, fail(nil, nil, "UpdateService's reply has no service")
	}
	return serviceOf(service.Cluster, out.Service), nil
}

// Tag adds tags to a revision, or changes their values.
func (c *Client) Tag(ctx context.Context, revision string, tags map[string]string) error {
	_, err := call(ctx, c, operation{"TagResource", c.buckets.tags, transient}, c.api.TagResource,
		&ecs.TagResourceInput{ResourceArn: &revision, Tags: tagList(tags)})
	return err
}

// Deregister makes a revision INACTIVE.
func (c *Client) Deregister(ctx context.Context, revision string) error {
	_, err := call(ctx, c, operation{"DeregisterTaskDefinition", c.buckets.register, transient}, c.api.DeregisterTaskDefinition,
		&ecs.DeregisterTaskDefinitionInput{TaskDefinition: &revision})
	return err
}
