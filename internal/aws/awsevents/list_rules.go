package awsevents

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// SchedulesOf returns the rules, on any event bus, that have a cluster for a target.
func (c *Client) SchedulesOf(ctx context.Context, clusterARN string) ([]spec.Schedule, error) {
	var rules []spec.Schedule
	for in := new(eventbridge.ListEventBusesInput); ; {
		out, err := awscall.Do(ctx, c.calls, awscall.Idempotent("ListEventBuses", c.bucket), c.api.ListEventBuses, in)
		if err != nil {
			return nil, err
		}
		for _, bus := range out.EventBuses {
			found, err := c.rulesOn(ctx, aws.ToString(bus.Name), clusterARN)
			if err != nil {
				return nil, err
			}
			rules = append(rules, found...)
		}
		if in.NextToken = out.NextToken; aws.ToString(in.NextToken) == "" {
			return rules, nil
		}
	}
}

// RevisionsIn is [Client.ScheduledRevisions] for those of a rule's targets that are in a cluster.
func (c *Client) RevisionsIn(ctx context.Context, cluster string, rule spec.Schedule) ([]string, error) {
	targets, err := c.ecsTargets(ctx, rule)
	var revisions []string
	for _, t := range targets {
		if strings.HasSuffix(aws.ToString(t.Arn), ":cluster/"+cluster) {
			revisions = append(revisions, aws.ToString(t.EcsParameters.TaskDefinitionArn))
		}
	}
	return revisions, err
}

func (c *Client) rulesOn(ctx context.Context, bus, clusterARN string) ([]spec.Schedule, error) {
	var rules []spec.Schedule
	for in := (&eventbridge.ListRuleNamesByTargetInput{EventBusName: &bus, TargetArn: &clusterARN}); ; {
		out, err := awscall.Do(ctx, c.calls, awscall.Idempotent("ListRuleNamesByTarget", c.bucket), c.api.ListRuleNamesByTarget, in)
		if err != nil {
			return nil, err
		}
		for _, name := range out.RuleNames {
			rules = append(rules, spec.Schedule{Kind: spec.EventBridgeRule, Group: bus, Name: name})
		}
		if in.NextToken = out.NextToken; aws.ToString(in.NextToken) == "" {
			return rules, nil
		}
	}
}
