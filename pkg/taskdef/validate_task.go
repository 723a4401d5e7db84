package taskdef

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/checks"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

const (
	maxContainers = 10
	maxBytes      = 64 << 10
	maxTags       = 50
)

var (
	rolePattern = regexp.MustCompile(`^(arn:[\w-]+:iam::\d+:role/[!-~]+|[\w+=,.@/-]+)$`)
	tagPattern  = regexp.MustCompile(`^[\pL\pN\pZ+=._:/@-]*$`)
)

func (v *validator) checkTask() {
	containers := v.root.All("containers")
	if len(containers) > maxContainers {
		v.refuse(checks.ContainerCount, "containers", "there are %d containers; ECS allows %d", len(containers), maxContainers)
	}
	if !slices.ContainsFunc(containers, essential) {
		v.refuse(checks.EssentialContainer, "containers", "no container is essential; make at least one so")
	}
	if len(v.root.AppendJSON(make([]byte, 0, 8<<10))) > maxBytes {
		v.refuse(checks.DefinitionSize, "task", "the definition is over ECS's limit of 64 KiB; move variables to environmentFiles")
	}
	for _, role := range []string{"taskRoleArn", "executionRoleArn"} {
		if n := v.task.Get(role); n != nil && !rolePattern.MatchString(n.Text) {
			v.refuse(checks.ARNFormat, "task."+role, "%q is not a role; give its name or its ARN", n.Text)
		} else if isARN(n.Str()) {
			v.checkARN("task."+role, n.Text, "iam")
		}
	}
	if proxy := v.task.Get("proxyConfiguration", "containerName"); proxy != nil {
		v.checkContainerRef("task.proxyConfiguration.containerName", proxy.Text, "")
	}
	v.checkName("task.family", v.task.Get("family"))
	v.checkRange("task.ephemeralStorage", v.task.Get("ephemeralStorage"), "sizeInGiB", 21, 200)
	v.checkTags()
}

func essential(container *tree.Node) bool { return container.Str("essential") != "false" }

func (v *validator) checkTags() {
	tags := v.task.All("tags")
	if len(tags) > maxTags {
		v.warn(checks.Tags, "task.tags", "there are %d tags; ECS allows %d", len(tags), maxTags)
	}
	valid := func(text string, limit int) bool {
		return utf8.RuneCountInString(text) <= limit && tagPattern.MatchString(text) && !strings.HasPrefix(strings.ToLower(text), "aws:")
	}
	for _, tag := range tags {
		if !valid(tag.Key, 128) || !valid(tag.Text, 256) {
			v.warn(checks.Tags, "task.tags."+tag.Key, "is not a tag that ECS allows; use letters, digits, spaces and +-=._:/@, "+
				"up to 128 in a key and 256 in a value, with no aws: prefix")
		}
	}
}

// checkSize checks the task's cpu and memory, and that its containers fit them.
func (v *validator) checkSize() {
	cpu, cpuOK := parseSize(cpuPattern, v.task.Str("cpu"))
	memory, memoryOK := parseSize(memoryPattern, v.task.Str("memory"))
	if n := v.task.Get("cpu"); n != nil && !cpuOK {
		v.refuse(checks.TaskSize, "task.cpu", "%q is not a size; write CPU units (256) or vCPUs (0.25 vCPU)", n.Text)
	}
	if n := v.task.Get("memory"); n != nil && !memoryOK {
		v.refuse(checks.TaskSize, "task.memory", "%q is not a size; write MiB (2048) or GB (2 GB)", n.Text)
	}

	var cpuSum, reservedSum int
	for _, c := range v.root.All("containers") {
		cpuSum += c.Int("cpu")
		reservedSum += c.Int("memoryReservation")
		if v.task.Get("memory") == nil && !v.fargate && c.Int("memory") == 0 && c.Int("memoryReservation") == 0 {
			v.warn(checks.ContainerSize, "containers."+c.Key+".memory", "no memory is set; set task.memory, or memory or memoryReservation here")
		}
		if memoryOK && c.Int("memory") > memory {
			v.warn(checks.ContainerSize, "containers."+c.Key+".memory", "is above the task's %d MiB; lower it or raise that", memory)
		}
	}
	if cpuOK && cpuSum > cpu {
		v.warn(checks.ContainerSize, "task.cpu", "the containers ask for %d CPU units and the task has %d; raise it or lower theirs", cpuSum, cpu)
	}
	if memoryOK && reservedSum > memory {
		v.refuse(checks.ContainerSize, "task.memory", "the containers reserve %d MiB and the task has %d; raise it or lower theirs", reservedSum, memory)
	}
	switch {
	case v.fargate && cpuOK && memoryOK:
		v.checkFargateSize(cpu, memory)
	case cpuOK && (cpu < 128 || cpu > 196608):
		v.refuse(checks.TaskSize, "task.cpu", "%d is out of range; use 128 to 196608 CPU units, or write the unit, as in 1 vCPU", cpu)
	}
}

// volumeKinds returns the fields by which a volume says where its data is.
func volumeKinds(volume *tree.Node) []string {
	var kinds []string
	for _, c := range volume.Items {
		if c.Type.Kind == tree.Object || c.Key == "configuredAtLaunch" && c.Text == "true" {
			kinds = append(kinds, c.Key)
		}
	}
	slices.Sort(kinds)
	return kinds
}

func (v *validator) checkVolume(path string, volume *tree.Node) {
	v.checkItemName(path, volume)
	if kinds := volumeKinds(volume); len(kinds) > 1 {
		v.refuse(checks.VolumeSettings, path, "a volume has one kind; keep one of %s", strings.Join(kinds, " and "))
	}
	if volume.Get("s3filesVolumeConfiguration") != nil && v.task.Get("taskRoleArn") == nil {
		v.warn(checks.VolumeSettings, path+".s3filesVolumeConfiguration", "S3 Files needs a task role; set task.taskRoleArn")
	}

	efs := volume.Get("efsVolumeConfiguration")
	accessPoint := efs.Get("authorizationConfig", "accessPointId") != nil
	if root := efs.Str("rootDirectory"); accessPoint && root != "" && root != "/" {
		v.warn(checks.VolumeSettings, path+".efsVolumeConfiguration.rootDirectory", "an access point sets the root directory; leave this out")
	}
	if (accessPoint || efs.Str("authorizationConfig", "iam") == "ENABLED") && efs.Str("transitEncryption") != "ENABLED" {
		v.warn(checks.VolumeSettings, path+".efsVolumeConfiguration.transitEncryption", "an access point or IAM needs encryption; set it to ENABLED")
	}
}
