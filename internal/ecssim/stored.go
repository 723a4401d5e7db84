package ecssim

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// rewrite turns a registration into the form in which ECS stores it.
func (o *Options) rewrite(doc object) {
	fillLists(doc, "volumes", "placementConstraints")
	scale(doc, "cpu", "vcpu")
	scale(doc, "memory", "gb")
	o.expandRole(doc, "taskRoleArn")
	o.expandRole(doc, "executionRoleArn")
	o.Quirks.fillTask(doc)
	for _, v := range children(doc, "volumes") {
		o.Quirks.fillVolume(v)
	}
	containers := children(doc, "containerDefinitions")
	for _, c := range containers {
		o.Quirks.fillContainer(c, text(doc, "networkMode"))
		o.UnknownDefault.fill(c)
	}
	if o.Quirks.SortContainers {
		slices.SortStableFunc(containers, func(a, b object) int { return cmp.Compare(text(a, "name"), text(b, "name")) })
		setChildren(doc, "containerDefinitions", containers)
	}
}

// scale stores "1 vCPU" or "1 GB" as "1024". What it cannot read is left for
// validation to refuse.
func scale(doc object, key, unit string) {
	value := text(doc, key)
	if value == "" {
		return
	}
	doc[key] = value
	if number, ok := strings.CutSuffix(strings.ToLower(strings.TrimSpace(value)), unit); ok {
		if n, err := strconv.ParseFloat(strings.TrimSpace(number), 64); err == nil {
			doc[key] = strconv.FormatFloat(math.Round(n*1024), 'f', 0, 64)
		}
	}
}

func (o *Options) expandRole(doc object, key string) {
	name := text(doc, key)
	if name == "" || strings.HasPrefix(name, "arn:") {
		return
	}
	if o.Quirks.RolePaths && !strings.Contains(name, "/") {
		name = "service-role/" + name
	}
	doc[key] = "arn:aws:iam::" + o.Account + ":role/" + strings.TrimPrefix(name, "/")
}

func (q *Quirks) fillTask(doc object) {
	if q.FillFaultInjection {
		fill(doc, "enableFaultInjection", false)
	}
	if q.FillRuntimePlatform {
		fill(child(doc, "runtimePlatform"), "cpuArchitecture", "X86_64")
		fill(child(doc, "runtimePlatform"), "operatingSystemFamily", "LINUX")
	}
	if q.FillProxyType {
		fill(child(doc, "proxyConfiguration"), "type", "APPMESH")
	}
	if q.FillIsolationMode {
		fill(child(doc, "trustedExecutionConfiguration"), "isolationMode", "SHARED")
	}
}

// volumeKinds counts the ways in which a volume says where its data is.
func volumeKinds(v object) int {
	n := 0
	for key, value := range v {
		if key == "host" || strings.HasSuffix(key, "VolumeConfiguration") || key == "configuredAtLaunch" && value == true {
			n++
		}
	}
	return n
}

func (q *Quirks) fillVolume(v object) {
	if volumeKinds(v) == 0 {
		v["host"] = object{}
	}
	if q.FillConfiguredAtLaunch {
		fill(v, "configuredAtLaunch", false)
	}
	if efs := child(v, "efsVolumeConfiguration"); q.FillEFSDefaults {
		fill(efs, "rootDirectory", "/")
		fill(efs, "transitEncryption", "DISABLED")
		fill(child(efs, "authorizationConfig"), "iam", "DISABLED")
	}
	if docker := child(v, "dockerVolumeConfiguration"); q.FillDockerVolume {
		fill(docker, "scope", "task")
		fill(docker, "driver", "local")
	}
}

func (q *Quirks) fillContainer(c object, networkMode string) {
	fill(c, "cpu", json.Number("0"))
	fill(c, "essential", true)
	fillLists(c, "portMappings", "mountPoints", "volumesFrom")
	fillLists(child(child(c, "linuxParameters"), "capabilities"), "add", "drop")
	setChildren(c, "environment", q.storedVariables(children(c, "environment")))
	for _, p := range children(c, "portMappings") {
		q.fillPort(p, networkMode)
	}
	check := child(c, "healthCheck")
	fill(check, "interval", 30)
	fill(check, "timeout", 5)
	fill(check, "retries", 3)
	if child(c, "firelensConfiguration") != nil {
		fill(c, "user", "0")
	}
	if !q.OmitSystemControls {
		fillLists(c, "systemControls")
	}
	if q.FillVersionConsistency {
		fill(c, "versionConsistency", "enabled")
	}
	if policy := child(c, "restartPolicy"); q.FillRestartPolicy {
		fill(policy, "restartAttemptPeriod", 300)
		fillLists(policy, "ignoredExitCodes")
	}
}

func (q *Quirks) fillPort(p object, networkMode string) {
	if text(p, "protocol") != "udp" {
		p["protocol"] = "tcp"
	}
	port, single := p["containerPort"]
	if host := text(p, "hostPort"); !single || host != "" && host != "0" {
		return
	}
	switch {
	case networkMode == "awsvpc", networkMode == "host" && q.FillHostModePort:
		p["hostPort"] = port
	case networkMode != "host" && !q.OmitDynamicHostPort:
		p["hostPort"] = 0
	}
}

// storedVariables passes variables through a Java hash map, as ECS appears to:
// the last of a repeated name wins, and the order is stable but not sorted.
func (q *Quirks) storedVariables(sent []object) []object {
	byName := map[string]object{}
	for _, v := range sent {
		if value, ok := v["value"]; ok && (value != "" || !q.DropEmptyVariables) {
			byName[text(v, "name")] = v
		}
	}
	slots := uint32(16)
	for len(byName) > int(slots)*3/4 {
		slots *= 2
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b object) int {
		x, y := text(a, "name"), text(b, "name")
		return cmp.Or(cmp.Compare(javaHash(x)%slots, javaHash(y)%slots), cmp.Compare(x, y))
	})
}

func javaHash(s string) uint32 {
	var h uint32
	for _, r := range s {
		h = 31*h + uint32(r)
	}
	return h ^ h>>16
}

func (d UnknownDefault) fill(container object) {
	switch d {
	case DefaultStopTimeout:
		fill(container, "stopTimeout", 45)
	case DefaultLogOption:
		log := child(container, "logConfiguration")
		fill(log, "options", object{})
		fill(child(log, "options"), "max-buffer-size", "25m")
	}
}
