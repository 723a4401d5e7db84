package awsecs

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unique"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

func serviceOf(cluster string, in *types.Service) *reconcile.Service {
	s := &reconcile.Service{
		ARN: text(in.ServiceArn), Cluster: cluster, Name: text(in.ServiceName), Status: text(in.Status),
		Controller: "ECS", Strategy: "ROLLING", DesiredCount: int(in.DesiredCount),
		Exec: in.EnableExecuteCommand, Fargate: runsOnFargate(in),
		CreatedAt: aws.ToTime(in.CreatedAt), References: referencesOf(in), Tags: tagMap(in.Tags),
		Express: in.ResourceManagementType == types.ResourceManagementTypeEcs,
	}
	if c := in.DeploymentController; c != nil {
		s.Controller = cmp.Or(string(c.Type), s.Controller)
	}
	if c := in.DeploymentConfiguration; c != nil {
		s.Strategy, s.Hooks = cmp.Or(string(c.Strategy), s.Strategy), len(c.LifecycleHooks) > 0
		if b := c.DeploymentCircuitBreaker; b != nil && b.Enable {
			s.Breaker, s.Rollback = true, b.Rollback
		}
		if a := c.Alarms; a != nil && a.Enable {
			s.Alarms, s.Rollback = true, s.Rollback || a.Rollback
		}
	}
	s.Deployments, s.Settings, s.NextNetwork = deploymentsOf(in, s.Controller), settingsOf(in), nextNetworkOf(in)
	s.PlacementFailure, s.DeploymentFailure = placementFailure.latestIn(in.Events), deploymentFailure.latestIn(in.Events)
	return s
}

// nextNetworkOf returns the service's own network, if a rollback has left its PRIMARY deployment with another.
func nextNetworkOf(in *types.Service) taskdef.Settings {
	if in.NetworkConfiguration == nil || !slices.ContainsFunc(in.Deployments, func(d types.Deployment) bool {
		return aws.ToString(d.Status) == "PRIMARY" && d.NetworkConfiguration != nil && !reflect.DeepEqual(d.NetworkConfiguration, in.NetworkConfiguration)
	}) {
		return taskdef.Settings{}
	}
	return taskdef.SettingsOf(&types.Service{NetworkConfiguration: in.NetworkConfiguration})
}

func runsOnFargate(in *types.Service) bool {
	return in.LaunchType == types.LaunchTypeFargate || slices.ContainsFunc(in.CapacityProviderStrategy, func(p types.CapacityProviderStrategyItem) bool {
		return slices.Contains([]string{"FARGATE", "FARGATE_SPOT"}, aws.ToString(p.CapacityProvider))
	})
}

// deploymentsOf puts the live revision first, wherever this kind of service keeps it.
func deploymentsOf(in *types.Service, controller string) []reconcile.Deployment {
	var primary reconcile.Deployment
	var others []reconcile.Deployment
	for _, d := range in.Deployments {
		deployment := reconcile.Deployment{
			ID: text(d.Id), Revision: text(d.TaskDefinition), State: strings.Clone(string(d.RolloutState)), Reason: text(d.RolloutStateReason),
			Running: int(d.RunningCount), FailedTasks: int(d.FailedTasks), CreatedAt: aws.ToTime(d.CreatedAt), UpdatedAt: aws.ToTime(d.UpdatedAt),
		}
		switch text(d.Status) {
		case "PRIMARY":
			primary = deployment
		case "ACTIVE":
			others = append(others, deployment)
		}
	}
	if hasFrozenRolloutState(in) {
		primary.State = ""
	}
	if primary.State == "" {
		primary.Revision = cmp.Or(text(in.TaskDefinition), primary.Revision)
	}
	for _, set := range in.TaskSets {
		// A service that was moved to the ECS controller may still list its last task set.
		if controller != "ECS" && text(set.Status) == "PRIMARY" {
			primary, others = reconcile.Deployment{ID: text(set.Id), Revision: text(set.TaskDefinition), CreatedAt: aws.ToTime(set.CreatedAt)}, nil
		}
	}
	if primary.Revision == "" {
		return nil
	}
	primary.Revision = revisionARN(primary.Revision, text(in.ServiceArn))
	return append([]reconcile.Deployment{primary}, others...)
}

func referencesOf(in *types.Service) []reconcile.Reference {
	var refs []reconcile.Reference
	for _, lb := range in.LoadBalancers {
		refs = append(refs, reconcile.Reference{By: "load balancer", Container: text(lb.ContainerName), Port: int(aws.ToInt32(lb.ContainerPort))})
	}
	for _, r := range in.ServiceRegistries {
		if r.ContainerName != nil {
			refs = append(refs, reconcile.Reference{By: "service registry", Container: *r.ContainerName, Port: int(aws.ToInt32(r.ContainerPort))})
		}
	}
	for _, d := range in.Deployments {
		if text(d.Status) != "PRIMARY" {
			continue
		}
		if sc := d.ServiceConnectConfiguration; sc != nil && sc.Enabled {
			for _, s := range sc.Services {
				refs = append(refs, reconcile.Reference{By: "Service Connect configuration", PortName: text(s.PortName)})
			}
		}
		for _, l := range d.VpcLatticeConfigurations {
			refs = append(refs, reconcile.Reference{By: "VPC Lattice configuration", PortName: text(l.PortName)})
		}
		for _, v := range d.VolumeConfigurations {
			refs = append(refs, reconcile.Reference{By: "volume configuration", Volume: text(v.Name)})
		}
	}
	return refs
}

func revisionOf(td *types.TaskDefinition, tags map[string]string) (*reconcile.Revision, error) {
	if td == nil {
		return nil, awscall.Errorf(nil, nil, "ECS's reply has no task definition")
	}
	r := &reconcile.Revision{
		ARN: text(td.TaskDefinitionArn), Active: td.Status == "" || td.Status == types.TaskDefinitionStatusActive,
		Definition: taskdef.FromRevision(td), Tags: tags,
		RegisteredAt: aws.ToTime(td.RegisteredAt), RegisteredBy: commonText(td.RegisteredBy),
	}
	for _, a := range td.RequiresAttributes {
		r.Attributes = append(r.Attributes, commonText(a.Name))
	}
	return r, nil
}

func tagMap(tags []types.Tag) map[string]string {
	if len(tags) == 0 {
		return nil
	}
	m := make(map[string]string, len(tags))
	for _, tag := range tags {
		m[commonText(tag.Key)] = text(tag.Value)
	}
	return m
}

// tagList returns nil for no tags, since ECS refuses an empty list.
func tagList(tags map[string]string) []types.Tag {
	var list []types.Tag
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		list = append(list, types.Tag{Key: new(key), Value: new(tags[key])})
	}
	return list
}

// text returns a copy. The SDK cuts a reply's strings from one block of up to
// 4 KiB, all of which would stay in memory for as long as one string does.
func text(s *string) string { return strings.Clone(aws.ToString(s)) }

// commonText is for text that thousands of revisions have alike. They share a copy.
func commonText(s *string) string { return unique.Make(aws.ToString(s)).Value() }
