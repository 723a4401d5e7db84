package service

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/checks"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// serviceNeeds are the settings that limit what a service can run, less those that our update replaces.
type serviceNeeds struct {
	controller                  string
	references                  []ecsapi.Reference
	exec, fargate, keepsNetwork bool
}

// knownConflicts is a result of [conflictsWithService], with its arguments. Working it out costs
// more than all the rest of a decision, and a service can be held with the same drift for days.
type knownConflicts struct {
	spec    *spec.Service
	liveARN string
	needs   serviceNeeds
	found   []string
}

func (m *Memory) conflictsOf(f *serviceFacts, live *revision.Compared) []string {
	if len(live.Drift) == 0 {
		m.conflicts = nil
		return nil
	}
	s, keepsNetwork := f.serviceAfterUpdate()
	needs := serviceNeeds{s.Controller, s.References, s.Exec, s.Fargate, keepsNetwork}
	if k := m.conflicts; k == nil || k.spec != f.Spec || k.liveARN != live.ARN || !reflect.DeepEqual(k.needs, needs) {
		m.conflicts = &knownConflicts{f.Spec, live.ARN, needs, conflictsWithService(f.Spec, live.Revision, needs)}
	}
	return m.conflicts.found
}

// unmetSettings returns what a service's settings need that the live revision has, and the request lacks.
func unmetSettings(s serviceNeeds, want, have *ecs.RegisterTaskDefinitionInput) []string {
	var unmet []string
	needs := func(who, what string, args ...any) { unmet = append(unmet, who+" needs "+fmt.Sprintf(what, args...)) }

	if s.exec && aws.ToString(have.TaskRoleArn) != "" && aws.ToString(want.TaskRoleArn) == "" {
		needs("ECS Exec, which is on for the service,", "task.taskRoleArn")
	}
	// A service has a network configuration if and only if its revision is in awsvpc.
	switch was, is := have.NetworkMode == types.NetworkModeAwsvpc, want.NetworkMode == types.NetworkModeAwsvpc; {
	case was && !is:
		needs("the service's network configuration", "the network mode awsvpc")
	case is && !was && s.keepsNetwork:
		needs("a service with no network configuration", "a network mode other than awsvpc")
	case s.fargate:
		for _, path := range notOnFargate(want) {
			if !slices.Contains(notOnFargate(have), path) {
				needs("Fargate, where the service runs,", "%s as it is now", path)
			}
		}
	}
	for _, ref := range s.references {
		switch {
		case !meets(want, ref) || !meets(have, ref):
		case ref.Volume != "" && isConfiguredAtLaunch(have, ref.Volume) && !isConfiguredAtLaunch(want, ref.Volume):
			needs("the service's "+ref.By, "configuredAtLaunch on the volume %q", ref.Volume)
		case ref.By == ecsapi.ByServiceConnect && protocolsOf(want, ref.PortName) != protocolsOf(have, ref.PortName):
			needs("the service's "+ref.By, "the same protocol and appProtocol on the port %q", ref.PortName)
		case ref.By == ecsapi.ByLoadBalancer && mapsBothProtocols(want, ref) && !mapsBothProtocols(have, ref):
			needs("the service's "+ref.By, "container %q to map port %d for one protocol only", ref.Container, ref.Port)
		}
	}
	return unmet
}

// notOnFargate returns the paths of what Fargate cannot run, whether or not the definition asks for Fargate.
func notOnFargate(in *ecs.RegisterTaskDefinitionInput) []string {
	onFargate := *in
	onFargate.RequiresCompatibilities = []types.Compatibility{types.CompatibilityFargate}
	var paths []string
	for _, p := range taskdef.Validate(taskdef.New(&onFargate)) {
		if p.Check == checks.FargateSupport || p.Check == checks.FargateSize && p.Refused {
			paths = append(paths, p.Path)
		}
	}
	return paths
}

func isConfiguredAtLaunch(in *ecs.RegisterTaskDefinitionInput, volume string) bool {
	return slices.ContainsFunc(in.Volumes, func(v types.Volume) bool { return aws.ToString(v.Name) == volume && aws.ToBool(v.ConfiguredAtLaunch) })
}

func isUDP(p types.PortMapping) bool { return p.Protocol == types.TransportProtocolUdp }

func protocolsOf(in *ecs.RegisterTaskDefinitionInput, portName string) string {
	for _, c := range in.ContainerDefinitions {
		for _, p := range c.PortMappings {
			if aws.ToString(p.Name) == portName {
				return fmt.Sprint(isUDP(p), p.AppProtocol)
			}
		}
	}
	return ""
}

func mapsBothProtocols(in *ecs.RegisterTaskDefinitionInput, ref ecsapi.Reference) bool {
	var tcp, udp bool
	for _, c := range in.ContainerDefinitions {
		for _, p := range c.PortMappings {
			if aws.ToString(c.Name) == ref.Container && mapsPort(p, ref.Port) {
				tcp, udp = tcp || !isUDP(p), udp || isUDP(p)
			}
		}
	}
	return tcp && udp
}
