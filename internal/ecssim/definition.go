package ecssim

import (
	"slices"
	"strings"
)

// definition is the part of a task definition that the simulator acts on. It is
// only ever decoded; what is served is the generic document.
type definition struct {
	Family                  string
	CPU, Memory             string
	NetworkMode             string
	TaskRoleArn             *string
	ExecutionRoleArn        *string
	RequiresCompatibilities []string
	Containers              []container `json:"containerDefinitions"`
	Volumes                 []volume
}

type container struct {
	Name, Image       string
	User              string
	Essential         bool
	MemoryReservation int
	Environment       []struct{ Name, Value string }
	Secrets           []struct{ Name, ValueFrom string }
	DependsOn         []struct{ ContainerName, Condition string }
	MountPoints       []struct{ SourceVolume string }
	PortMappings      []struct {
		Name          string
		ContainerPort int
	}
	LogConfiguration      struct{ LogDriver string }
	FirelensConfiguration *struct{ Type string }
	RepositoryCredentials *struct{ CredentialsParameter string }
	HealthCheck           *struct{}
	RestartPolicy         *struct{}
}

type volume struct {
	Name                   string
	Host                   struct{ SourcePath *string }
	EFSVolumeConfiguration *struct{}
}

func (d *definition) container(name string) *container {
	if d == nil { // of the zero Revision
		return nil
	}
	for i := range d.Containers {
		if d.Containers[i].Name == name {
			return &d.Containers[i]
		}
	}
	return nil
}

func (c *container) variable(name string) (string, bool) {
	for _, v := range c.Environment {
		if v.Name == name {
			return v.Value, true
		}
	}
	return "", false
}

// compatibilities can be wider than what the registration asked for.
func (d *definition) compatibilities() []string {
	out := []string{"EXTERNAL", "EC2"}
	if d.NetworkMode == "awsvpc" {
		out = []string{"EC2"}
		if isFargateSize(d.CPU, d.Memory) {
			out = append(out, "FARGATE", "MANAGED_INSTANCES")
		}
	}
	for _, required := range d.RequiresCompatibilities {
		if !slices.Contains(out, required) {
			out = append(out, required)
		}
	}
	return out
}

// requiresAttributes infers the commonest of the agent capabilities that ECS lists.
func (d *definition) requiresAttributes() []object {
	const old, current = "com.amazonaws.ecs.capability.", "ecs.capability."
	var out []object
	need := func(needed bool, name string) {
		if needed && !slices.ContainsFunc(out, func(o object) bool { return o["name"] == name }) {
			out = append(out, object{"name": name})
		}
	}
	for _, c := range d.Containers {
		driver, ecr := c.LogConfiguration.LogDriver, strings.Contains(c.Image, ".dkr.ecr.")
		need(driver != "", old+"logging-driver."+driver)
		need(driver != "", old+"docker-remote-api.1.19")
		need(driver == "awslogs" && d.ExecutionRoleArn != nil, current+"execution-role-awslogs")
		need(ecr, old+"ecr-auth")
		need(ecr && d.ExecutionRoleArn != nil, current+"execution-role-ecr-pull")
		need(c.HealthCheck != nil, current+"container-health-check")
		need(c.RestartPolicy != nil, current+"container-restart-policy")
		need(len(c.DependsOn) > 0, current+"container-ordering")
		need(c.RepositoryCredentials != nil, current+"private-registry-authentication.secretsmanager")
		if c.FirelensConfiguration != nil {
			need(true, current+"firelens."+c.FirelensConfiguration.Type)
		}
		for _, secret := range c.Secrets {
			asm := strings.Contains(secret.ValueFrom, ":secretsmanager:")
			need(asm, current+"secrets.asm.environment-variables")
			need(!asm, current+"secrets.ssm.environment-variables")
		}
	}
	for _, v := range d.Volumes {
		need(v.EFSVolumeConfiguration != nil, current+"efs")
	}
	need(d.TaskRoleArn != nil, old+"task-iam-role")
	need(d.NetworkMode == "awsvpc", old+"docker-remote-api.1.18")
	need(d.NetworkMode == "awsvpc", current+"task-eni")
	return out
}
