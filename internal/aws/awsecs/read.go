package awsecs

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// Services describes up to [reconcile.BatchSize] services of one cluster. Those
// that do not exist are left out, as all are if the cluster does not.
func (c *Client) Services(ctx context.Context, cluster string, names []string) (map[string]*reconcile.Service, error) {
	out, err := awscall.Do(ctx, c.calls, awscall.Idempotent("DescribeServices", c.buckets.services), c.api.DescribeServices.With(skipRoutineEvents),
		&ecs.DescribeServicesInput{Cluster: &cluster, Services: names, Include: []types.ServiceField{types.ServiceFieldTags}})
	if awscall.Code(err) == "ClusterNotFoundException" {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	for _, f := range out.Failures {
		if reason := text(f.Reason); reason != "MISSING" {
			return nil, awscall.Errorf(nil, nil, "DescribeServices failed for %s: %s %s", text(f.Arn), reason, text(f.Detail))
		}
	}
	services := make(map[string]*reconcile.Service, len(out.Services))
	for i := range out.Services {
		s := serviceOf(cluster, &out.Services[i])
		if account := taskdef.ScopeOf(s.ARN).Account; c.accountID != "" && account != c.accountID {
			return nil, awscall.Errorf(reconcile.ErrDenied, nil, "the credentials are for account %s, but the target's accountId is %s; check its roleArn or the AWS profile", account, c.accountID)
		}
		// A deleted service can be listed beside a new one of its name.
		if other := services[s.Name]; other == nil || other.Status != "ACTIVE" {
			services[s.Name] = s
		}
	}
	return services, nil
}

// Revision describes an ARN, family:number, or the latest revision of a family.
func (c *Client) Revision(ctx context.Context, ref string) (*reconcile.Revision, error) {
	out, err := awscall.Do(ctx, c.calls, awscall.Idempotent("DescribeTaskDefinition", c.buckets.definitions), c.api.DescribeTaskDefinition,
		&ecs.DescribeTaskDefinitionInput{TaskDefinition: &ref, Include: []types.TaskDefinitionField{types.TaskDefinitionFieldTags}})
	if awscall.MessageContains(err, "Unable to describe task definition") {
		return nil, awscall.Errorf(reconcile.ErrNotFound, nil, "ECS has no task definition %s", ref)
	}
	if err != nil {
		return nil, err
	}
	return revisionOf(out.TaskDefinition, tagMap(out.Tags))
}
