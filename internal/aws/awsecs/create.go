package awsecs

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// passingObjections are ECS's answers while the name, a target group or a role has yet to settle.
var passingObjections = []string{
	"was not idempotent", "still Draining", "does not have an associated load balancer",
	"Unable to assume the service linked role", "has the proper permissions",
}

// Create makes a service. The same request has the same token, so it is safe to send again after a lost reply.
func (c *Client) Create(ctx context.Context, cluster, name, revision string, settings taskdef.Settings) (*reconcile.Service, error) {
	in := settings.CreateInput()
	in.Cluster, in.ServiceName, in.TaskDefinition = &cluster, &name, &revision
	in.ClientToken = new(fmt.Sprintf("%.16x", sha256.Sum256([]byte(cluster+" "+name+" "+revision+" "+settings.Hash()))))
	out, err := awscall.Do(ctx, c.calls, awscall.Operation{Name: "CreateService", Bucket: c.buckets.update}, c.api.CreateService, in)
	switch {
	case slices.ContainsFunc(passingObjections, func(words string) bool { return awscall.MessageContains(err, words) }):
		return nil, awscall.Errorf(nil, nil, "%v", err)
	case err != nil:
		return nil, err
	case out.Service == nil:
		return nil, awscall.Errorf(nil, nil, "CreateService's reply has no service")
	}
	return serviceOf(cluster, out.Service), nil
}
