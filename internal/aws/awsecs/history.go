package awsecs

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// revisionBatch is the most that DescribeServiceRevisions takes.
const revisionBatch = 20

// History returns a service's latest deployments, oldest first.
func (c *Client) History(ctx context.Context, service *reconcile.Service) ([]reconcile.Record, error) {
	records, err := c.history(ctx, service)
	switch {
	case err == nil:
		c.hasHistory.Store(true)
	case c.lacksHistory(err):
		err = awscall.Errorf(reconcile.ErrNoHistory, err, "%v", err)
	}
	return records, err
}

// lacksHistory reports whether err means that history is not to be had, so that
// a retry would not help.
func (c *Client) lacksHistory(err error) bool {
	return awscall.IsDenied(err) || awscall.Code(err) == "UnsupportedFeatureException" || isUnimplemented(err, c.hasHistory.Load())
}

func (c *Client) historyOperation(name string) awscall.Operation {
	return awscall.Operation{
		Name: name, Bucket: c.buckets.history,
		Retry: func(err error) bool { return awscall.IsTransient(err) && !c.lacksHistory(err) },
	}
}

func (c *Client) history(ctx context.Context, service *reconcile.Service) ([]reconcile.Record, error) {
	deployments, err := c.latestDeployments(ctx, service)
	if err != nil {
		return nil, err
	}
	// ECS promises no order. Whichever it has is kept among those of one instant.
	if n := len(deployments); n > 1 && aws.ToTime(deployments[0].CreatedAt).After(aws.ToTime(deployments[n-1].CreatedAt)) {
		slices.Reverse(deployments)
	}
	slices.SortStableFunc(deployments, oldestFirst)
	deployments = deployments[max(0, len(deployments)-reconcile.HistoryDepth):]

	revisions, err := c.serviceRevisionsOf(ctx, deployments)
	if err != nil {
		return nil, err
	}
	records := make([]reconcile.Record, len(deployments))
	for i, d := range deployments {
		deployed := revisions[text(d.TargetServiceRevisionArn)]
		records[i] = reconcile.Record{
			Revision: deployed.definition, Settings: deployed.settings, Status: strings.Clone(string(d.Status)), Reason: text(d.StatusReason),
			CreatedAt: aws.ToTime(d.CreatedAt), FinishedAt: aws.ToTime(d.FinishedAt),
		}
	}
	return records, nil
}

func oldestFirst(a, b types.ServiceDeploymentBrief) int {
	return aws.ToTime(a.CreatedAt).Compare(aws.ToTime(b.CreatedAt))
}

func isNewestFirst(list []types.ServiceDeploymentBrief) bool {
	return !slices.IsSortedFunc(list, oldestFirst) && slices.IsSortedFunc(list, func(a, b types.ServiceDeploymentBrief) int { return oldestFirst(b, a) })
}

// latestDeployments lists at least the latest [reconcile.HistoryDepth], without paging
// through a long history. If the newest do not come first, it asks for those of the
// last while, going by the pace of the first pages, and widens that until it has enough.
func (c *Client) latestDeployments(ctx context.Context, service *reconcile.Service) ([]types.ServiceDeploymentBrief, error) {
	enough := func(list []types.ServiceDeploymentBrief) bool { return len(list) >= reconcile.HistoryDepth }
	first, more, err := c.listDeployments(ctx, service, nil, enough)
	if err != nil || !more || isNewestFirst(first) {
		return first, err
	}
	slices.SortFunc(first, oldestFirst)
	oldest, middle, newest := aws.ToTime(first[0].CreatedAt), aws.ToTime(first[len(first)/2].CreatedAt), aws.ToTime(first[len(first)-1].CreatedAt)
	pace, until := newest.Sub(middle)/time.Duration(len(first)/2), newest
	for _, d := range service.Deployments {
		if d.CreatedAt.After(until) {
			until = d.CreatedAt
		}
	}
	for span := max(2*pace*reconcile.HistoryDepth, time.Second); ; span *= 4 {
		var filter *types.CreatedAt
		if after := until.Add(-span); after.After(oldest) {
			filter = &types.CreatedAt{After: &after}
		}
		list, _, err := c.listDeployments(ctx, service, filter, func([]types.ServiceDeploymentBrief) bool { return false })
		if err != nil || filter == nil || enough(list) {
			return list, err
		}
	}
}

// listDeployments reads pages until there are no more, or it has enough.
func (c *Client) listDeployments(ctx context.Context, service *reconcile.Service, filter *types.CreatedAt,
	enough func([]types.ServiceDeploymentBrief) bool,
) (list []types.ServiceDeploymentBrief, more bool, err error) {
	in := &ecs.ListServiceDeploymentsInput{Cluster: &service.Cluster, Service: &service.Name, CreatedAt: filter, MaxResults: aws.Int32(100)}
	for {
		out, err := awscall.Do(ctx, c.calls, c.historyOperation("ListServiceDeployments"), c.api.ListServiceDeployments, in)
		if err != nil {
			return nil, false, err
		}
		list, in.NextToken = append(list, out.ServiceDeployments...), out.NextToken
		if more := text(in.NextToken) != ""; !more || enough(list) {
			return list, more, nil
		}
	}
}

// A serviceRevision is what a deployment deployed.
type serviceRevision struct {
	definition string
	settings   taskdef.Settings
}

// serviceRevisionsOf returns the deployments' service revisions by ARN. It leaves out those
// that ECS lists as failures.
func (c *Client) serviceRevisionsOf(ctx context.Context, deployments []types.ServiceDeploymentBrief) (map[string]serviceRevision, error) {
	var arns []string
	for _, d := range deployments {
		if arn := text(d.TargetServiceRevisionArn); arn != "" && !slices.Contains(arns, arn) {
			arns = append(arns, arn)
		}
	}
	revisions := make(map[string]serviceRevision, len(arns))
	for batch := range slices.Chunk(arns, revisionBatch) {
		out, err := awscall.Do(ctx, c.calls, c.historyOperation("DescribeServiceRevisions"), c.api.DescribeServiceRevisions,
			&ecs.DescribeServiceRevisionsInput{ServiceRevisionArns: batch})
		if err != nil {
			return nil, err
		}
		for _, r := range out.ServiceRevisions {
			revisions[text(r.ServiceRevisionArn)] = serviceRevision{text(r.TaskDefinition), settingsOfRevision(&r)}
		}
	}
	return revisions, nil
}

func settingsOfRevision(r *types.ServiceRevision) taskdef.Settings {
	return taskdef.SettingsOf(&types.Service{
		LoadBalancers: r.LoadBalancers, ServiceRegistries: r.ServiceRegistries,
		Deployments: []types.Deployment{{
			Status: new("PRIMARY"), LaunchType: r.LaunchType, CapacityProviderStrategy: r.CapacityProviderStrategy, PlatformVersion: r.PlatformVersion,
			NetworkConfiguration: r.NetworkConfiguration, ServiceConnectConfiguration: r.ServiceConnectConfiguration,
			VolumeConfigurations: r.VolumeConfigurations, VpcLatticeConfigurations: r.VpcLatticeConfigurations,
		}},
	})
}
