package taskdef

import (
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/checks"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

// fargateSizes has the memory in MiB that each cpu size allows.
var fargateSizes = map[int]struct {
	memory []int
	inText string
}{
	256:   {[]int{512, 1024, 2048}, "512 MiB, 1 GB or 2 GB"},
	512:   {gigabytes(1, 4, 1), "1 to 4 GB in steps of 1"},
	1024:  {gigabytes(2, 8, 1), "2 to 8 GB in steps of 1"},
	2048:  {gigabytes(4, 16, 1), "4 to 16 GB in steps of 1"},
	4096:  {gigabytes(8, 30, 1), "8 to 30 GB in steps of 1"},
	8192:  {gigabytes(16, 60, 4), "16 to 60 GB in steps of 4"},
	16384: {gigabytes(32, 120, 8), "32 to 120 GB in steps of 8"},
	32768: {[]int{60 << 10, 120 << 10, 244 << 10}, "60, 120 or 244 GB"},
}

func gigabytes(low, high, step int) []int {
	var sizes []int
	for gb := low; gb <= high; gb += step {
		sizes = append(sizes, gb<<10)
	}
	return sizes
}

func (v *validator) checkFargateSize(cpu, memory int) {
	report := v.refuse
	if cpu > 16384 {
		report = v.warn // AWS adds sizes at the top, and its own tables lag
	}
	switch size, known := fargateSizes[cpu]; {
	case !known:
		report(checks.FargateSize, "task.cpu", "%d is not a Fargate size; use 256, 512, 1024, 2048, 4096, 8192, 16384 or 32768", cpu)
	case !slices.Contains(size.memory, memory):
		report(checks.FargateSize, "task.memory", "Fargate has no size of %d MiB with cpu %d; use %s", memory, cpu, size.inText)
	case strings.HasPrefix(v.task.Str("runtimePlatform", "operatingSystemFamily"), "WINDOWS") && (cpu < 1024 || cpu > 4096):
		v.warn(checks.FargateSize, "task.cpu", "%d is not a size for Windows on Fargate; use 1024, 2048 or 4096", cpu)
	}
}

func (v *validator) checkFargate() {
	if v.task.Str("networkMode") != "awsvpc" {
		v.refuse(checks.FargateSupport, "task.networkMode", "Fargate needs awsvpc; set it")
	}
	for _, size := range []string{"cpu", "memory"} {
		if v.task.Get(size) == nil {
			v.refuse(checks.FargateSize, "task."+size, "Fargate needs the task's size; set it")
		}
	}
	unsupported := func(path string, used bool) {
		if used {
			v.warn(checks.FargateSupport, path, "Fargate does not support this; remove it")
		}
	}
	unsupported("task.ipcMode", v.task.Get("ipcMode") != nil)
	unsupported("task.pidMode", v.task.Str("pidMode") == "host")
	unsupported("task.placementConstraints", len(v.task.All("placementConstraints")) > 0)
	for _, volume := range v.task.All("volumes") {
		path := "task.volumes." + volume.Key
		unsupported(path+".dockerVolumeConfiguration", volume.Get("dockerVolumeConfiguration") != nil)
		unsupported(path+".host.sourcePath", volume.Get("host", "sourcePath") != nil)
	}
	for _, c := range v.root.All("containers") {
		path, linux := "containers."+c.Key, c.Get("linuxParameters")
		unsupported(path+".privileged", c.Str("privileged") == "true")
		unsupported(path+".dockerSecurityOptions", len(c.All("dockerSecurityOptions")) > 0)
		unsupported(path+".logConfiguration.logDriver",
			!slices.Contains([]string{"", "awslogs", "splunk", "awsfirelens"}, c.Str("logConfiguration", "logDriver")))
		v.checkRange(path, c, "startTimeout", 2, 120)
		v.checkRange(path, c, "stopTimeout", 2, 120)
		if linux == nil {
			continue
		}
		unsupported(path+".linuxParameters.devices", len(linux.All("devices")) > 0)
		unsupported(path+".linuxParameters.capabilities.add",
			slices.ContainsFunc(linux.All("capabilities", "add"), func(n *tree.Node) bool { return n.Text != "SYS_PTRACE" }))
		for _, field := range []string{"sharedMemorySize", "maxSwap", "swappiness"} {
			unsupported(path+".linuxParameters."+field, linux.Get(field) != nil)
		}
	}
}

// checkFargateRole is for something that an EC2 instance would do under its own role.
func (v *validator) checkFargateRole(path, what string) {
	if v.fargate && v.task.Get("executionRoleArn") == nil {
		v.warn(checks.ExecutionRole, path, "on Fargate, %s needs an execution role; set task.executionRoleArn", what)
	}
}
