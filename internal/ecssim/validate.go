package ecssim

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
)

const (
	maxContainers      = 10
	maxDefinitionBytes = 65536
)

var (
	namePattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,255}$`)
	rolePattern = regexp.MustCompile(`^arn:[a-z-]+:iam::\d+:role/[\w+=,.@/-]+$`)
)

// validate returns the first reason for which ECS is known to refuse the stored
// form doc, which is size bytes long. ECS enforces more than this.
func (d *definition) validate(doc object, size int) error {
	switch {
	case size > maxDefinitionBytes:
		return refuse(codeClient, "Actual length: '%d'. Max allowed length is '%d' bytes.", size, maxDefinitionBytes)
	case len(d.Containers) == 0:
		return refuse(codeClient, "Container list cannot be empty.")
	case len(d.Containers) > maxContainers:
		return refuse(codeClient, "Too many containers.")
	case !slices.ContainsFunc(d.Containers, func(c container) bool { return c.Essential }):
		return refuse(codeClient, "Task definition doesn't have any essential container.")
	}
	err := cmp.Or(d.checkSize(), checkRole(d.TaskRoleArn), checkRole(d.ExecutionRoleArn), d.checkVolumes(doc))
	for i := range d.Containers {
		c := &d.Containers[i]
		err = cmp.Or(err, d.checkIdentity(c), d.checkReferences(c), d.checkSecrets(c), d.checkFirelens(c))
	}
	return err
}

func (d *definition) checkSize() error {
	cpu, _ := strconv.Atoi(d.CPU)
	memory, _ := strconv.Atoi(d.Memory)
	fargate := slices.Contains(d.RequiresCompatibilities, "FARGATE")
	reserved := 0
	for _, c := range d.Containers {
		reserved += c.MemoryReservation
	}
	switch {
	case (fargate || d.CPU != "") && (cpu < 128 || cpu > 196608):
		return refuse(codeClient, "Invalid 'cpu' setting for task.")
	case d.Memory != "" && memory <= 0:
		return refuse(codeClient, "Invalid 'memory' setting for task.")
	case fargate && d.NetworkMode != "awsvpc":
		return refuse(codeClient, "Fargate only supports network mode 'awsvpc'.")
	case fargate && !isFargateSize(d.CPU, d.Memory):
		return refuse(codeClient, "No Fargate configuration exists for given values.")
	case memory > 0 && reserved > memory:
		return refuse(codeClient, "The sum of all container 'memoryReservation' values cannot be greater than the value of the task 'memory'.")
	}
	return nil
}

func isFargateSize(cpu, memory string) bool {
	mib, _ := strconv.Atoi(memory)
	gb := func(from, to, step int) bool { return mib >= from*1024 && mib <= to*1024 && mib%(step*1024) == 0 }
	switch cpu {
	case "256":
		return mib == 512 || gb(1, 2, 1)
	case "512":
		return gb(1, 4, 1)
	case "1024":
		return gb(2, 8, 1)
	case "2048":
		return gb(4, 16, 1)
	case "4096":
		return gb(8, 30, 1)
	case "8192":
		return gb(16, 60, 4)
	case "16384":
		return gb(32, 120, 8)
	case "32768":
		return gb(60, 120, 60) || mib == 244*1024
	}
	return false
}

func checkRole(role *string) error {
	if role != nil && !rolePattern.MatchString(*role) {
		return refuse(codeClient, "Role is not valid")
	}
	return nil
}

func (d *definition) checkVolumes(doc object) error {
	if slices.ContainsFunc(children(doc, "volumes"), func(v object) bool { return volumeKinds(v) > 1 }) {
		return refuse(codeClient, "When the volume parameter is specified, only one volume configuration type should be used.")
	}
	for _, v := range d.Volumes {
		if path := v.Host.SourcePath; path != nil && *path == "" {
			return refuse(codeClient, "host.sourcePath should not be empty.")
		}
	}
	return nil
}

func (d *definition) checkIdentity(c *container) error {
	switch {
	case !namePattern.MatchString(c.Name):
		return refuse(codeClient, "Container.name is empty or contains invalid characters.")
	case d.container(c.Name) != c:
		return refuse(codeClient, "Container name '%s' is used more than once.", c.Name)
	case c.Image == "":
		return refuse(codeClient, "Container.image should not be null or empty.")
	case c.RepositoryCredentials != nil && c.RepositoryCredentials.CredentialsParameter == "":
		return refuse(codeClient, "The repository credentials parameter should not be null or empty.")
	}
	return nil
}

func (d *definition) checkReferences(c *container) error {
	for _, dep := range c.DependsOn {
		target := d.container(dep.ContainerName)
		if target == nil {
			return refuse(codeClient, "Cannot depend on container '%s' because it does not exist", dep.ContainerName)
		}
		if target.Essential && (dep.Condition == "SUCCESS" || dep.Condition == "COMPLETE") {
			return refuse(codeClient, "A dependency container with SUCCESS or COMPLETE condition cannot be an essential container")
		}
	}
	for _, m := range c.MountPoints {
		if !slices.ContainsFunc(d.Volumes, func(v volume) bool { return v.Name == m.SourceVolume }) {
			return refuse(codeClient, "Unknown volume '%s'.", m.SourceVolume)
		}
	}
	return nil
}

func (d *definition) checkSecrets(c *container) error {
	seen := map[string]bool{}
	for _, secret := range c.Secrets {
		_, shared := c.variable(secret.Name)
		switch {
		case d.ExecutionRoleArn == nil:
			return refuse(codeClient, "When you are specifying container secrets, you must also specify a value for 'executionRoleArn'.")
		case shared:
			return refuse(codeClient, "The secret name must be unique and not shared with any new or existing environment variables set on the container, such as '%s'.", secret.Name)
		case seen[secret.Name]:
			return refuse(codeClient, "Duplicate secret names found: %s. Each secret name must be unique.", secret.Name)
		}
		seen[secret.Name] = true
	}
	return nil
}

func (d *definition) checkFirelens(c *container) error {
	isRouter := func(c container) bool { return c.FirelensConfiguration != nil }
	if c.LogConfiguration.LogDriver == "awsfirelens" && !slices.ContainsFunc(d.Containers, isRouter) {
		return refuse(codeClient, "When awsfirelens log driver is specified in log configuration, a firelens configuration object must be configured in one of the containers.")
	}
	return nil
}
