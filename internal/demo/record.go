package demo

import (
	"encoding/json"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

// A definition is the part of a revision that scenes check. It comes from the
// simulator, and has passed through none of the code that is on show.
type definition struct {
	CPU, Memory          string
	PlacementConstraints []types.TaskDefinitionPlacementConstraint
	ContainerDefinitions []types.ContainerDefinition
}

func stored(r ecssim.Revision) (def definition) {
	_ = json.Unmarshal(r.JSON, &def) // what is missing fails the check that needs it
	return def
}

func container(r ecssim.Revision, name string) types.ContainerDefinition {
	for _, c := range stored(r).ContainerDefinitions {
		if aws.ToString(c.Name) == name {
			return c
		}
	}
	return types.ContainerDefinition{}
}

func variable(r ecssim.Revision, container, name string) string {
	value, _ := r.Variable(container, name)
	return value
}
