package awsecs

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

const (
	// historyDepth is how many of a service's deployments History returns.
	historyDepth = 40
	// revisionBatch is the most that DescribeServiceRevisions takes.
	revisionBatch = 20
)

// History returns a service's latest deployments, oldest first.
func (c *Client) History(ctx context.Context, service *reconcile.Service) ([]reconcile.Record, error) {
	records, err := c.history(ctx, service)
	switch {
	case err == nil:
		c.hasHistory.Store(true)
	case c.lacksHistory(err):
		err = awscall.Errorf(reconcile.ErrNoHistory, nil, "%v", err)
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
	deployments, err := c.listDeployments(ctx, service)
	if err != nil {
		return nil, err
	}
	// ECS promises no order. Whichever it has is kept among those of one instant.
	if n := len(deployments); n > 1 && aws.ToTime(deployments[0].CreatedAt).After(aws.ToTime(deployments[n-1].CreatedAt)) {
		slices.Reverse(deployments)
	}
	slices.SortStableFunc(deployments, func(a, b types.ServiceDeploymentBrief) int {
		return aws.ToTime(a.CreatedAt).Compare(aws.ToTime(b.CreatedAt))
	})
	deployments = deployments[max(0, len(deployments)-historyDepth):]

	definitions, err := c.definitionsOf(ctx, deployments)
	if err != nil {
		return nil, err
	}
	records := make([]reconcile.Record, 0, len(deployments))
	for _, d := range deployments {
		if revision, ok := definitions[text(d.TargetServiceRevisionArn)]; ok {
			records = append(records, reconcile.Record{
				Revision: revision, Status: strings.Clone(string(d.Status)), Reason: text(d.StatusReason),
				CreatedAt: aws.ToTime(d.CreatedAt), FinishedAt: aws.ToTime(d.FinishedAt),
			})
		}
	}
	return records, nil
}

func (c *Client) listDeployments(ctx context.Context, service *reconcile.Service) ([]types.ServiceDeploymentBrief, error) {
	var all []types.ServiceDeploymentBrief
	in := &ecs.ListServiceDeploymentsInput{Cluster: &service.Cluster, Service: &service.Name, MaxResults: aws.Int32(100)}
	for {
		out, err := awscall.Do(ctx, c.calls, c.historyOperation("ListServiceDeployments"), c.api.ListServiceDeployments, in)
		if err != nil {
			return nil, err
		}
		all = append(all, out.ServiceDeployments...)
		if in.NextToken = out.NextToken; text(in.NextToken) == "" {
			return all, nil
		}
	}
}

// definitionsOf maps the deployments' service revisions to task definitions.
func (c *Client) definitionsOf(ctx context.Context, deployments []types.ServiceDeploymentBrief) (map[string]string, error) {
	var arns []string
	for _, d := range deployments {
		if arn := text(d.TargetServiceRevisionArn); arn != "" && !slices.Contains(arns, arn) {
			arns = append(arns, arn)
		}
	}
	definitions := make(map[string]string, len(arns))
	for batch := range slices.Chunk(arns, revisionBatch) {
		out, err := awscall.Do(ctx, c.calls, c.historyOperation("DescribeServiceRevisions"), c.api.DescribeServiceRevisions,
			&ecs.DescribeServiceRevisionsInput{ServiceRevisionArns: batch})
		if err != nil {
			return nil, err
		}
		for _, r := range out.ServiceRevisions {
			definitions[text(r.ServiceRevisionArn)] = text(r.TaskDefinition)
		}
	}
	return definitions, nil
}
