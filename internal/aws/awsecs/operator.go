package awsecs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
	"github.com/ecsreconciler/ecsreconciler/internal/pausetag"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// ServiceNames returns the sorted names of a cluster's services.
func (c *Client) ServiceNames(ctx context.Context, cluster string) ([]string, error) {
	var names []string
	in := &ecs.ListServicesInput{Cluster: &cluster, MaxResults: aws.Int32(100)}
	for {
		out, err := awscall.Do(ctx, c.calls, awscall.Idempotent("ListServices", c.buckets.services), c.api.ListServices, in)
		if awscall.Code(err) == "ClusterNotFoundException" {
			return nil, awscall.Errorf(nil, err, "there is no cluster %q in %s; check its name, the region and the account", cluster, c.calls.Session.Config().Region)
		}
		if err != nil {
			return nil, err
		}
		for _, arn := range out.ServiceArns {
			names = append(names, arn[strings.LastIndexByte(arn, '/')+1:])
		}
		if in.NextToken = out.NextToken; text(in.NextToken) == "" {
			slices.Sort(names)
			return slices.Compact(names), nil
		}
	}
}

// ClusterARN returns the ARN of a cluster.
func (c *Client) ClusterARN(ctx context.Context, cluster string) (string, error) {
	out, err := awscall.Do(ctx, c.calls, awscall.Idempotent("DescribeClusters", c.buckets.services), c.api.DescribeClusters, &ecs.DescribeClustersInput{Clusters: []string{cluster}})
	if err != nil {
		return "", err
	}
	if len(out.Clusters) == 0 {
		return "", awscall.Errorf(nil, nil, "there is no cluster %q in %s; check its name, the region and the account", cluster, c.calls.Session.Config().Region)
	}
	return text(out.Clusters[0].ClusterArn), nil
}

// Pause tags a service so that it is not written to before until, or at all if
// until is zero.
func (c *Client) Pause(ctx context.Context, service *reconcile.Service, until time.Time, reason string) error {
	value, err := pausetag.Pause{Until: until, Reason: reason}.Value()
	if err != nil {
		return err
	}
	_, err = awscall.Do(ctx, c.calls, awscall.Idempotent("TagResource", c.buckets.tags), c.api.TagResource,
		&ecs.TagResourceInput{ResourceArn: &service.ARN, Tags: tagList(map[string]string{reconcile.PauseTag: value})})
	// A policy written for long ARNs denies the call before ECS can refuse it.
	if (errors.Is(err, reconcile.ErrRefused) || errors.Is(err, reconcile.ErrDenied)) && HasShortARN(service) {
		return fmt.Errorf("%w; the service has a short ARN, which ECS cannot tag; %s", err, ShortARNRemedy)
	}
	return err
}

// HasShortARN reports whether a service's ARN is of the old form, without its cluster.
func HasShortARN(service *reconcile.Service) bool { return strings.Count(service.ARN, "/") == 1 }

// ShortARNRemedy says how to pause a service that has a short ARN.
const ShortARNRemedy = "to stop writes, set mode: observe in its spec; to use pause, migrate the service to a long ARN, " +
	"which restarts nothing (https://docs.aws.amazon.com/AmazonECS/latest/developerguide/service-arn-migration.html)"

// Resume undoes Pause.
func (c *Client) Resume(ctx context.Context, service *reconcile.Service) error {
	_, err := awscall.Do(ctx, c.calls, awscall.Idempotent("UntagResource", c.buckets.tags), c.api.UntagResource,
		&ecs.UntagResourceInput{ResourceArn: &service.ARN, TagKeys: []string{reconcile.PauseTag}})
	return err
}
