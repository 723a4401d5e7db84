package ecssim

import (
	"slices"
	"strings"
)

// Every image, secret, parameter, role and log group exists, in any region, until it is removed.
// That has no effect on tasks: see Options.Healthy.

// Remove makes resources not exist. An image is named repository:tag or repository@digest, and
// the rest by their names, a secret's as its ARN has it.
func (s *Sim) Remove(names ...string) { s.setRemoved(names, true) }

// Restore undoes [Sim.Remove].
func (s *Sim) Restore(names ...string) { s.setRemoved(names, false) }

func (s *Sim) setRemoved(names []string, removed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range names {
		s.removed[name] = removed
	}
}

// namespaces has the prefix in IAM of each operation that is not ECS's.
var namespaces = map[string]string{
	"AssumeRole": "sts", "GetCallerIdentity": "sts", "GetRole": "iam", "GetParameters": "ssm", "DescribeParameters": "ssm",
	"DescribeImages": "ecr", "DescribePullThroughCacheRules": "ecr", "DescribeSecret": "secretsmanager", "DescribeLogGroups": "logs",
	"ListEventBuses": "events", "ListRuleNamesByTarget": "events", "ListTargetsByRule": "events", "PutTargets": "events",
	"ListSchedules": "scheduler", "GetSchedule": "scheduler", "UpdateSchedule": "scheduler", "GetLogEvents": "logs",
}

type describeImagesInput struct {
	RepositoryName string
	ImageIDs       []struct{ ImageTag, ImageDigest string }
}

func (s *Sim) describeImages(_ *Call, in describeImagesInput) (any, error) {
	details := []object{}
	for _, id := range in.ImageIDs {
		if s.removed[in.RepositoryName+":"+id.ImageTag] || s.removed[in.RepositoryName+"@"+id.ImageDigest] {
			return nil, refuse("ImageNotFoundException", "The image does not exist within the repository with name '%s'", in.RepositoryName)
		}
		details = append(details, object{"repositoryName": in.RepositoryName})
	}
	return object{"imageDetails": details}, nil
}

func (s *Sim) describePullThroughCacheRules(*Call) (any, error) {
	rules := []object{}
	for _, prefix := range s.opts.PullThroughCaches {
		rules = append(rules, object{"ecrRepositoryPrefix": prefix})
	}
	return object{"pullThroughCacheRules": rules}, nil
}

func (s *Sim) describeSecret(_ *Call, in struct{ SecretID string }) (any, error) {
	if _, name, _ := strings.Cut(in.SecretID, ":secret:"); s.removed[name] {
		return nil, refuse("ResourceNotFoundException", "Secrets Manager can't find the specified secret.")
	}
	return object{"ARN": in.SecretID, "VersionIdsToStages": object{"1": []string{"AWSCURRENT"}}}, nil
}

type describeParametersInput struct {
	ParameterFilters []struct{ Values []string }
	NextToken        string
}

// describeParameters takes a filter of names. With Quirks.ShortPages, its first page is empty.
func (s *Sim) describeParameters(_ *Call, in describeParametersInput) (any, error) {
	if len(in.ParameterFilters) != 1 || len(in.ParameterFilters[0].Values) > 50 {
		return nil, refuse("ValidationException", "The simulator takes one filter, of up to 50 names.")
	}
	found := []object{}
	if s.opts.Quirks.ShortPages && in.NextToken == "" {
		return object{"Parameters": found, "NextToken": "1"}, nil
	}
	names := in.ParameterFilters[0].Values
	for _, name := range names {
		if bare := strings.TrimPrefix(name, "/"); !s.removed[bare] && !s.removed["/"+bare] && (name == bare || !slices.Contains(names, bare)) {
			found = append(found, object{"Name": name})
		}
	}
	return object{"Parameters": found}, nil
}

func (s *Sim) getRole(c *Call) (any, error) {
	if s.removed[c.Resource] {
		return nil, refuse("NoSuchEntity", "The role with name %s cannot be found.", c.Resource)
	}
	return "<Role>" + element("RoleName", c.Resource) + "</Role>", nil
}

// describeLogGroups always has a group with a longer name to list.
func (s *Sim) describeLogGroups(_ *Call, in struct{ LogGroupNamePrefix string }) (any, error) {
	name := in.LogGroupNamePrefix
	if s.removed[name] {
		name += "-other"
	}
	return object{"logGroups": []object{{"logGroupName": name}}}, nil
}
