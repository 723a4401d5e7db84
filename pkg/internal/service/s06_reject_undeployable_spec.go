package service

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/checks"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// undeployableSpec is S6: nothing is registered that ECS would refuse, or could not
// deploy to this service.
func undeployableSpec(f facts) (status.Verdict, *need) {
	if f.live.MatchesSpec {
		return notApplicable, nil
	}
	if v := firstError(status.InvalidTaskDefinition, f.live.Problems); !v.IsZero() || len(f.conflicts) == 0 {
		return v, nil
	}
	return status.Because(status.IncompatibleWithService, "%s: %s; keep that in the spec, or change the service first", f.Spec.Position, strings.Join(f.conflicts, ", and ")), nil
}

// conflictsWithService returns what a service needs that the live revision has and the spec
// lacks. ECS would register the spec, and only then refuse to deploy it.
func conflictsWithService(s *spec.Service, live *revision.Revision, service serviceNeeds) []string {
	want, have := revision.Request(s, live).Input(), live.Definition.Input()
	var conflicts []string
	add := func(check string, found []string) {
		if len(found) > 0 && !slices.Contains(s.IgnoredChecks, check) {
			conflicts = append(conflicts, checks.Named(check, strings.Join(found, ", and ")))
		}
	}
	add(checks.ServiceReference, unmetReferences(service.references, want, have))
	if service.controller == "ECS" { // another can change the settings along with the revision
		add(checks.ServiceSettings, unmetSettings(service, want, have))
	}
	return conflicts
}

func unmetReferences(refs []ecsapi.Reference, want, have *ecs.RegisterTaskDefinitionInput) []string {
	var unmet []string
	for _, ref := range refs {
		if meets(have, ref) && !meets(want, ref) {
			unmet = append(unmet, fmt.Sprintf("the service's %s needs %s", ref.By, describeReference(ref)))
		}
	}
	return unmet
}

func meets(in *ecs.RegisterTaskDefinitionInput, ref ecsapi.Reference) bool {
	if ref.Volume != "" {
		return slices.ContainsFunc(in.Volumes, func(v types.Volume) bool { return aws.ToString(v.Name) == ref.Volume })
	}
	return slices.ContainsFunc(in.ContainerDefinitions, func(c types.ContainerDefinition) bool {
		if ref.PortName != "" {
			return slices.ContainsFunc(c.PortMappings, func(p types.PortMapping) bool { return aws.ToString(p.Name) == ref.PortName })
		}
		return aws.ToString(c.Name) == ref.Container &&
			(ref.Port == 0 || slices.ContainsFunc(c.PortMappings, func(p types.PortMapping) bool { return mapsPort(p, ref.Port) }))
	})
}

func mapsPort(p types.PortMapping, port int) bool {
	var first, last int
	if _, err := fmt.Sscanf(aws.ToString(p.ContainerPortRange), "%d-%d", &first, &last); err == nil {
		return first <= port && port <= last
	}
	return int(aws.ToInt32(p.ContainerPort)) == port
}

func describeReference(ref ecsapi.Reference) string {
	switch {
	case ref.Volume != "":
		return fmt.Sprintf("a volume named %q", ref.Volume)
	case ref.PortName != "":
		return fmt.Sprintf("a port mapping named %q", ref.PortName)
	case ref.Port != 0:
		return fmt.Sprintf("container %q to map port %d", ref.Container, ref.Port)
	default:
		return fmt.Sprintf("a container named %q", ref.Container)
	}
}
