package taskdef

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/internal/suggest"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/checks"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

func (v *validator) checkContainer(path string, c *tree.Node) {
	v.checkItemName(path, c)
	if limit := c.Int("memory"); limit != 0 && limit < c.Int("memoryReservation") {
		v.warn(checks.ContainerSize, path+".memoryReservation", "is above the container's memory; lower it or raise that")
	}
	v.checkSecrets(path, c)
	v.checkRange(path+".restartPolicy", c.Get("restartPolicy"), "restartAttemptPeriod", 60, 1800)

	for _, tmpfs := range c.All("linuxParameters", "tmpfs") {
		if tmpfs.Get("size") != nil && tmpfs.Int("size") <= 0 {
			v.warn(checks.VolumeSettings, path+".linuxParameters.tmpfs."+tmpfs.Key+".size", "a tmpfs needs room; give its size in MiB")
		}
	}

	files := c.All("environmentFiles")
	if len(files) > 10 || slices.ContainsFunc(files, func(f *tree.Node) bool { return !strings.HasSuffix(f.Str("value"), ".env") }) {
		v.warn(checks.EnvironmentFiles, path+".environmentFiles", "ECS reads only files named *.env; list up to 10 of those")
	}

	mode := cmp.Or(v.task.Str("networkMode"), "bridge")
	if len(c.All("links")) > 0 && mode != "bridge" {
		v.warn(checks.NetworkMode, path+".links", "links need network mode bridge; remove them")
	}
	if mode == "awsvpc" && c.Get("hostname") != nil {
		v.warn(checks.NetworkMode, path+".hostname", "network mode awsvpc allows no hostname; remove it")
	}
	if mode == "awsvpc" && len(c.All("extraHosts")) > 0 {
		v.warn(checks.NetworkMode, path+".extraHosts", "network mode awsvpc allows no extra hosts; remove them")
	}
}

func (v *validator) checkSecrets(path string, c *tree.Node) {
	secrets := c.All("secrets")
	if len(secrets) == 0 {
		return
	}
	if v.task.Get("executionRoleArn") == nil {
		v.refuse(checks.ExecutionRole, path+".secrets", "secrets need an execution role; set task.executionRoleArn")
	}
	variables := c.Get("environment").Index()
	for _, secret := range secrets {
		if variables[secret.Key] != nil {
			v.refuse(checks.DuplicateName, path+".secrets."+secret.Key, "is also a variable in environment; keep one of the two")
		}
	}
}

func (v *validator) checkReferences(path string, c *tree.Node) {
	for _, mount := range c.All("mountPoints") {
		if name := mount.Str("sourceVolume"); name != "" && v.volumes[name] == nil {
			v.refuse(checks.UnknownReference, path+".mountPoints."+mount.Key, "task.volumes has no volume %q; %s", name, suggest.For(name, keysOf(v.task.All("volumes"))))
		}
	}
	for _, from := range c.All("volumesFrom") {
		v.checkContainerRef(path+".volumesFrom."+from.Key, from.Str("sourceContainer"), c.Key)
	}
	for _, link := range c.All("links") {
		name, _, _ := strings.Cut(link.Text, ":")
		v.checkContainerRef(path+".links", name, c.Key)
	}
	for _, dependency := range c.All("dependsOn") {
		at, name := path+".dependsOn."+dependency.Key, dependency.Str("containerName")
		v.checkContainerRef(at, name, c.Key)
		switch target, condition := v.containers[name], dependency.Str("condition"); {
		case target == nil:
		case (condition == "SUCCESS" || condition == "COMPLETE") && essential(target):
			v.refuse(checks.DependencyCondition, at, "%s waits for %q to exit, which would stop the task; set essential: false on it", condition, name)
		case condition == "HEALTHY" && target.Get("healthCheck") == nil:
			v.warn(checks.DependencyCondition, at, "%q can never be HEALTHY; give it a healthCheck", name)
		}
	}
}

func (v *validator) checkContainerRef(path, name, self string) {
	switch {
	case name == "": // reported as a required field
	case name == self:
		v.refuse(checks.UnknownReference, path, "a container cannot refer to itself; name another one")
	case v.containers[name] == nil:
		v.refuse(checks.UnknownReference, path, "there is no container %q; %s", name, suggest.For(name, keysOf(v.root.All("containers"))))
	}
}

// checkCycles finds containers that wait for each other to start.
func (v *validator) checkCycles() {
	if len(v.containers) > maxContainers {
		return // refused already, and this keeps the search small
	}
	done := map[string]bool{}
	var visit func(trail []string, name string)
	visit = func(trail []string, name string) {
		if i := slices.Index(trail, name); i >= 0 && i < len(trail)-1 {
			v.refuse(checks.ContainerCycle, "containers."+name, "containers wait for each other (%s -> %s); remove one dependsOn, volumesFrom or link",
				strings.Join(trail[i:], " -> "), name)
		}
		if done[name] {
			return
		}
		done[name] = true
		for _, next := range prerequisites(v.containers[name]) {
			visit(append(trail, name), next)
		}
	}
	// Sorted, so that the same cycle reads the same in any order.
	for _, name := range slices.Sorted(maps.Keys(v.containers)) {
		visit(nil, name)
	}
}

func prerequisites(c *tree.Node) []string {
	var names []string
	for _, dependency := range c.All("dependsOn") {
		names = append(names, dependency.Str("containerName"))
	}
	for _, from := range c.All("volumesFrom") {
		names = append(names, from.Str("sourceContainer"))
	}
	for _, link := range c.All("links") {
		name, _, _ := strings.Cut(link.Text, ":")
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (v *validator) checkHealth(path string, check *tree.Node) {
	if command := check.All("command"); len(command) > 0 && command[0].Text != "CMD" && command[0].Text != "CMD-SHELL" {
		v.warn(checks.HealthCheck, path+".command", "does not say how to run; start it with CMD or CMD-SHELL")
	}
	v.checkRange(path, check, "interval", 5, 300)
	v.checkRange(path, check, "timeout", 2, 60)
	v.checkRange(path, check, "retries", 1, 10)
	v.checkRange(path, check, "startPeriod", 0, 300)
}
