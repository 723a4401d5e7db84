package taskdef

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

func (v *validator) checkContainer(path string, c *tree.Node) {
	v.checkItemName(path, c)
	if limit := c.Int("memory"); limit != 0 && limit < c.Int("memoryReservation") {
		v.warn(path+".memoryReservation", "is above the container's memory; lower it or raise that")
	}
	v.checkSecrets(path, c)
	v.checkRange(path+".restartPolicy", c.Get("restartPolicy"), "restartAttemptPeriod", 60, 1800)

	isRouter := func(c *tree.Node) bool { return c.Get("firelensConfiguration") != nil }
	if c.Str("logConfiguration", "logDriver") == "awsfirelens" && len(v.containers) <= maxContainers &&
		!slices.ContainsFunc(v.root.All("containers"), isRouter) {
		v.refuse(path+".logConfiguration.logDriver", "awsfirelens needs a log router; add a container with firelensConfiguration")
	}
	if uid, _, _ := strings.Cut(c.Str("user"), ":"); isRouter(c) && uid != "" && uid != "0" {
		v.refuse(path+".user", "a FireLens container runs as user 0; leave this out")
	}

	files := c.All("environmentFiles")
	if len(files) > 10 || slices.ContainsFunc(files, func(f *tree.Node) bool { return !strings.HasSuffix(f.Str("value"), ".env") }) {
		v.warn(path+".environmentFiles", "ECS reads only files named *.env; list up to 10 of those")
	}

	mode := cmp.Or(v.task.Str("networkMode"), "bridge")
	if len(c.All("links")) > 0 && mode != "bridge" {
		v.warn(path+".links", "links need network mode bridge; remove them")
	}
	if mode == "awsvpc" && c.Get("hostname") != nil {
		v.warn(path+".hostname", "network mode awsvpc allows no hostname; remove it")
	}
	if mode == "awsvpc" && len(c.All("extraHosts")) > 0 {
		v.warn(path+".extraHosts", "network mode awsvpc allows no extra hosts; remove them")
	}
}

func (v *validator) checkSecrets(path string, c *tree.Node) {
	secrets := c.All("secrets")
	if len(secrets) == 0 {
		return
	}
	if v.task.Get("executionRoleArn") == nil {
		v.refuse(path+".secrets", "secrets need an execution role; set task.executionRoleArn")
	}
	variables := c.Get("environment").Index()
	for _, secret := range secrets {
		if variables[secret.Key] != nil {
			v.refuse(path+".secrets."+secret.Key, "is also a variable in environment; keep one of the two")
		}
	}
}

func (v *validator) checkReferences(path string, c *tree.Node) {
	for _, mount := range c.All("mountPoints") {
		if name := mount.Str("sourceVolume"); name != "" && v.volumes[name] == nil {
			v.refuse(path+".mountPoints."+mount.Key, "task.volumes has no volume %q; %s", name, tree.Suggest(name, keysOf(v.task.All("volumes"))))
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
			v.refuse(at, "%s waits for %q to exit, which would stop the task; set essential: false on it", condition, name)
		case condition == "HEALTHY" && target.Get("healthCheck") == nil:
			v.warn(at, "%q can never be HEALTHY; give it a healthCheck", name)
		}
	}
}

func (v *validator) checkContainerRef(path, name, self string) {
	switch {
	case name == "": // reported as a required field
	case name == self:
		v.refuse(path, "a container cannot refer to itself; name another one")
	case v.containers[name] == nil:
		v.refuse(path, "there is no container %q; %s", name, tree.Suggest(name, keysOf(v.root.All("containers"))))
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
			v.refuse("containers."+name, "containers wait for each other (%s -> %s); remove one dependsOn, volumesFrom or link",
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

var portNamePattern = regexp.MustCompile(`^[a-z0-9_][a-z0-9_-]{0,63}$`)

func (v *validator) checkPorts(path string, c *tree.Node) {
	mode := v.task.Str("networkMode")
	for _, port := range c.All("portMappings") {
		at := path + ".portMappings." + port.Key
		switch host := port.Int("hostPort"); {
		case port.Get("containerPort") == nil && port.Get("containerPortRange") == nil:
			v.refuse(at, "names no port; set containerPort or containerPortRange")
		case mode == "none":
			v.warn(at, "network mode none has no ports; remove it")
		case (mode == "awsvpc" || mode == "host") && host != 0 && host != port.Int("containerPort"):
			v.warn(at+".hostPort", "in network mode %s it must equal containerPort; leave it out", mode)
		}
		v.checkRange(at, port, "containerPort", 0, 65535)
		v.checkRange(at, port, "hostPort", 0, 65535)
		if name := port.Get("name"); name != nil && !portNamePattern.MatchString(name.Text) {
			v.warn(at+".name", "%q is not a port name that ECS allows; use up to 64 lower-case letters, digits, - and _", name.Text)
		}
	}
}

func (v *validator) checkHealth(path string, check *tree.Node) {
	if command := check.All("command"); len(command) > 0 && command[0].Text != "CMD" && command[0].Text != "CMD-SHELL" {
		v.warn(path+".command", "does not say how to run; start it with CMD or CMD-SHELL")
	}
	v.checkRange(path, check, "interval", 5, 300)
	v.checkRange(path, check, "timeout", 2, 60)
	v.checkRange(path, check, "retries", 1, 10)
	v.checkRange(path, check, "startPeriod", 0, 300)
}
