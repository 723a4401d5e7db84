package gen

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"pgregory.net/rapid"
)

// makeValid makes a request whose fields are each acceptable meet ECS's rules
// between fields.
func makeValid(t *rapid.T, in *ecs.RegisterTaskDefinitionInput) {
	if rapid.Bool().Draw(t, "Fargate") {
		in.RequiresCompatibilities = []types.Compatibility{types.CompatibilityFargate}
	}
	if slices.Contains(in.RequiresCompatibilities, types.CompatibilityFargate) {
		mendForFargate(t, in)
	}
	for i := range in.Volumes {
		mendVolume(t, in, i)
	}
	containers := in.ContainerDefinitions
	if !slices.ContainsFunc(containers, essential) {
		containers[0].Essential = nil
	}
	for i := range containers {
		mendContainer(in, &containers[i])
		mendNetwork(in.NetworkMode, &containers[i])
		// Each refers only to later ones, so there is no cycle.
		mendReferences(&containers[i], containers[i+1:], in.Volumes)
	}
	if in.ProxyConfiguration != nil {
		in.ProxyConfiguration.ContainerName = containers[len(containers)-1].Name
	}
}

func essential(c types.ContainerDefinition) bool { return c.Essential == nil || *c.Essential }

func mendForFargate(t *rapid.T, in *ecs.RegisterTaskDefinitionInput) {
	size := rapid.SampledFrom([][2]string{{"256", "512"}, {".25 vCPU", "0.5 GB"}, {"1 vcpu", "2GB"}, {"4096", "30 GB"}}).Draw(t, "size")
	in.Cpu, in.Memory = &size[0], &size[1]
	in.NetworkMode, in.IpcMode, in.PlacementConstraints = types.NetworkModeAwsvpc, "", nil
	if in.PidMode == types.PidModeHost {
		in.PidMode = ""
	}
	if in.RuntimePlatform != nil && in.RuntimePlatform.OperatingSystemFamily != "" {
		in.RuntimePlatform.OperatingSystemFamily = types.OSFamilyLinux
	}
	for i := range in.Volumes {
		in.Volumes[i].Host, in.Volumes[i].DockerVolumeConfiguration = nil, nil
	}
	for i := range in.ContainerDefinitions {
		c := &in.ContainerDefinitions[i]
		c.Privileged, c.DockerSecurityOptions = nil, nil
		if log := c.LogConfiguration; log != nil && log.LogDriver != types.LogDriverAwsfirelens {
			log.LogDriver = types.LogDriverAwslogs
		}
		if linux := c.LinuxParameters; linux != nil {
			linux.Devices, linux.SharedMemorySize, linux.MaxSwap, linux.Swappiness = nil, nil, nil, nil
			if caps := linux.Capabilities; caps != nil {
				caps.Add = slices.DeleteFunc(caps.Add, func(name string) bool { return name != "SYS_PTRACE" })
			}
		}
	}
}

func mendVolume(t *rapid.T, in *ecs.RegisterTaskDefinitionInput, i int) {
	v := in.Volumes[i]
	v = rapid.SampledFrom([]types.Volume{
		{Name: v.Name, EfsVolumeConfiguration: v.EfsVolumeConfiguration},
		{Name: v.Name, DockerVolumeConfiguration: v.DockerVolumeConfiguration},
		{Name: v.Name, Host: v.Host},
		{Name: v.Name, S3filesVolumeConfiguration: v.S3filesVolumeConfiguration},
		{Name: v.Name, FsxWindowsFileServerVolumeConfiguration: v.FsxWindowsFileServerVolumeConfiguration},
		{Name: v.Name, ConfiguredAtLaunch: new(i == 0)}, // ECS allows one
	}).Draw(t, "volume")
	if efs := v.EfsVolumeConfiguration; efs != nil && efs.AuthorizationConfig != nil {
		efs.RootDirectory, efs.TransitEncryption = nil, types.EFSTransitEncryptionEnabled
	}
	if v.S3filesVolumeConfiguration != nil && in.TaskRoleArn == nil {
		in.TaskRoleArn = new(roles[0])
	}
	in.Volumes[i] = v
}

func mendContainer(in *ecs.RegisterTaskDefinitionInput, c *types.ContainerDefinition) {
	if in.Memory == nil && c.Memory == nil {
		c.MemoryReservation = new(int32(64))
	}
	if len(c.Secrets) > 0 && in.ExecutionRoleArn == nil {
		in.ExecutionRoleArn = new(roles[0])
	}
	if c.HealthCheck != nil {
		c.HealthCheck.Command = append([]string{"CMD"}, c.HealthCheck.Command...)
	}
	isRouter := func(c types.ContainerDefinition) bool { return c.FirelensConfiguration != nil }
	if log := c.LogConfiguration; log != nil && log.LogDriver == types.LogDriverAwsfirelens && !slices.ContainsFunc(in.ContainerDefinitions, isRouter) {
		log.LogDriver = types.LogDriverSplunk
	}
	c.CredentialSpecs = c.CredentialSpecs[:min(len(c.CredentialSpecs), 1)]
}

func mendNetwork(mode types.NetworkMode, c *types.ContainerDefinition) {
	bridge := mode == "" || mode == types.NetworkModeBridge
	if !bridge {
		c.Links = nil
	}
	if mode == types.NetworkModeAwsvpc {
		c.Hostname, c.ExtraHosts = nil, nil
	}
	if mode == types.NetworkModeNone {
		c.PortMappings = nil
	}
	for i := range c.PortMappings {
		switch p := &c.PortMappings[i]; {
		case p.ContainerPortRange != nil && i == 1:
			p.ContainerPort, p.HostPort = nil, nil
		case !bridge && aws.ToInt32(p.HostPort) != 0:
			p.ContainerPortRange, p.HostPort = nil, new(*p.ContainerPort)
		default:
			p.ContainerPortRange = nil
		}
	}
}

// mendReferences points c's nth reference of each kind at the nth of others,
// and drops those that are left over.
func mendReferences(c *types.ContainerDefinition, others []types.ContainerDefinition, volumes []types.Volume) {
	c.DependsOn = c.DependsOn[:min(len(c.DependsOn), len(others))]
	for i := range c.DependsOn {
		d := &c.DependsOn[i]
		d.ContainerName = others[i].Name
		healthy := d.Condition == types.ContainerConditionHealthy
		if healthy && others[i].HealthCheck == nil || !healthy && essential(others[i]) {
			d.Condition = types.ContainerConditionStart
		}
	}
	c.VolumesFrom = c.VolumesFrom[:min(len(c.VolumesFrom), len(others))]
	for i := range c.VolumesFrom {
		c.VolumesFrom[i].SourceContainer = others[i].Name
	}
	c.Links = c.Links[:min(len(c.Links), len(others))]
	for i := range c.Links {
		c.Links[i] = *others[i].Name + ":" + c.Links[i]
	}
	c.MountPoints = c.MountPoints[:min(len(c.MountPoints), len(volumes))]
	for i := range c.MountPoints {
		c.MountPoints[i].SourceVolume = volumes[i].Name
	}
}
