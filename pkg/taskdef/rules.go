package taskdef

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

// A rule says that two spellings of a field have one meaning. It rewrites the
// field, or drops it where it means the same as absence. A field with no rule
// is compared as written.
type rule struct {
	name     string
	at       string // places in the schema, separated by spaces
	evidence string
	apply    func(place) verdict
}

type verdict bool

const keep, drop verdict = false, true

// A place is a field, with what a rule may want to know around it.
type place struct {
	setting
	node, parent *tree.Node
}

type setting struct {
	scope       Scope
	networkMode string
	fargateOnly bool
}

// "API" is the ECS API reference. Issues are on GitHub.
var rules = []rule{
	{"tags", "task.tags", "API: tags are kept beside a revision and change in place", func(place) verdict { return drop }},
	{"task cpu units", "task.cpu", `API: "1 vCPU" is stored as 1024`, inUnits(cpuPattern)},
	{"task memory units", "task.memory", `API: "2 GB" is stored as 2048`, inUnits(memoryPattern)},
	{"role name", "task.taskRoleArn task.executionRoleArn",
		"capitalone/Particle-Cloud-Framework#128: a name is stored as its ARN", expand(Scope.role)},
	{"parameter name", "containers.*.secrets.* containers.*.logConfiguration.secretOptions.*",
		"API: a bare name is an SSM parameter of the task's region", expand(Scope.parameter)},
	{"bridge network", "task.networkMode", "sil-org/ecs-deploy#61: the default, and not returned", means("bridge")},
	{"EC2 compatibility", "task.requiresCompatibilities", "API: it only selects the checks made at registration", onlyEC2},
	{"platform architecture", "task.runtimePlatform.cpuArchitecture", "developer guide: the default", means("X86_64")},
	{"platform system", "task.runtimePlatform.operatingSystemFamily", "developer guide: the default", means("LINUX")},
	{"Fargate storage", "task.ephemeralStorage", "API: 20 GiB by default", holds("sizeInGiB", "20", "0")},
	{"fault injection", "task.enableFaultInjection", "aws-actions/amazon-ecs-deploy-task-definition#706: written back", means("false")},
	{"shared isolation", "task.trustedExecutionConfiguration", "API: the default", sharedIsolation},
	{"constraint type", "task.placementConstraints.*", "API: the only type", fillType("memberOf")},
	{"proxy type", "task.proxyConfiguration", "API: the only type", fillType("APPMESH")},

	{"volume at launch", "task.volumes.*.configuredAtLaunch", "API: only true has an effect", means("false")},
	{"volume root", "task.volumes.*.efsVolumeConfiguration.rootDirectory task.volumes.*.s3filesVolumeConfiguration.rootDirectory",
		"API: the default", means("/")},
	{"volume port", "task.volumes.*.efsVolumeConfiguration.transitEncryptionPort task.volumes.*.s3filesVolumeConfiguration.transitEncryptionPort",
		"API: chosen at mount unless set, and 0 is no port", means("0")},
	{"EFS switches", "task.volumes.*.efsVolumeConfiguration.transitEncryption task.volumes.*.efsVolumeConfiguration.authorizationConfig.iam",
		"API: the default", means("DISABLED")},
	{"Docker volume scope", "task.volumes.*.dockerVolumeConfiguration.scope", "eagletmt/hako#62: written back", means("task")},
	{"Docker volume driver", "task.volumes.*.dockerVolumeConfiguration.driver", "eagletmt/hako#62: written back", means("local")},
	{"Docker volume provisioning", "task.volumes.*.dockerVolumeConfiguration.autoprovision",
		"API: false by default, and used only with scope shared", autoprovision},

	{"no container size", "containers.*.cpu containers.*.memory containers.*.memoryReservation",
		"cloud-custodian's recordings: cpu is returned as 0; Docker takes 0 for no limit", means("0")},
	{"essential", "containers.*.essential", "eagletmt/hako#68: written back", means("true")},
	{"switches", "containers.*.privileged containers.*.readonlyRootFilesystem containers.*.disableNetworking " +
		"containers.*.interactive containers.*.pseudoTerminal containers.*.linuxParameters.initProcessEnabled " +
		"containers.*.mountPoints.*.readOnly containers.*.volumesFrom.*.readOnly", "API: only true has an effect", means("false")},
	{"port protocol", "containers.*.portMappings.*.protocol", "API: anything but udp is tcp, and written back",
		func(p place) verdict { return p.node.Text != "udp" }},
	{"host port", "containers.*.portMappings.*.hostPort", "turnerlabs/terraform-ecs-fargate#11: written back", hostPort},
	{"health interval", "containers.*.healthCheck.interval", "API: written back", means("30")},
	{"health timeout", "containers.*.healthCheck.timeout", "API: written back", means("5")},
	{"health retries", "containers.*.healthCheck.retries", "API: written back", means("3")},
	{"health start period", "containers.*.healthCheck.startPeriod", "API: off by default", means("0")},
	{"FireLens user", "containers.*.user", "hashicorp/terraform-provider-aws#41394: set to 0 on a log router",
		func(p place) verdict { return p.node.Text == "0" && p.parent.Get("firelensConfiguration") != nil }},
	{"restart period", "containers.*.restartPolicy.restartAttemptPeriod", "API: the default", means("300")},
	{"restarts off", "containers.*.restartPolicy", "API: no restarts unless enabled", holds("enabled", "false")},
	{"swappiness", "containers.*.linuxParameters.swappiness", "API: 60 by default, and ignored without maxSwap",
		func(p place) verdict { return p.node.Text == "60" || p.parent.Get("maxSwap") == nil }},
	{"device permissions", "containers.*.linuxParameters.devices.*.permissions", "API: all three by default",
		func(p place) verdict { return string(p.node.AppendJSON(nil)) == `["mknod","read","write"]` }},

	// On EC2 these defaults are the agent's or the instance's, so stating one is a choice.
	{"Fargate stop timeout", "containers.*.stopTimeout", "API: 30 seconds by default", onFargate(means("30"))},
	{"Fargate version consistency", "containers.*.versionConsistency", "API: the default", onFargate(means("enabled"))},
	{"Fargate open files", "containers.*.ulimits.*", "API: nofile is 65535 by default", onFargate(defaultOpenFiles)},
}

var rulesByType = func() map[*tree.Type][]rule {
	index := map[*tree.Type][]rule{}
	for _, r := range rules {
		for at := range strings.FieldsSeq(r.at) {
			t := tree.Root.At(at)
			index[t] = append(index[t], r)
		}
	}
	return index
}()

// means drops a field that restates its default.
func means(text string) func(place) verdict {
	return func(p place) verdict { return p.node.Text == text }
}

// holds drops an object whose field has one of the values.
func holds(field string, values ...string) func(place) verdict {
	return func(p place) verdict {
		return verdict(slices.Contains(values, p.node.Str(field)))
	}
}

// fillType states an object's only type, because the canonical form is also the
// start of an imported spec, and ECS is not known to take a request without it.
func fillType(text string) func(place) verdict {
	return func(p place) verdict {
		if p.node.Get("type") == nil {
			p.node.Ensure("type").Text = text
			order(p.node)
		}
		return keep
	}
}

func onFargate(apply func(place) verdict) func(place) verdict {
	return func(p place) verdict { return verdict(p.fargateOnly) && apply(p) }
}

// expand turns a bare name into an ARN.
func expand(toARN func(Scope, string) string) func(place) verdict {
	return func(p place) verdict {
		if p.scope.Account != "" && !strings.HasPrefix(p.node.Text, "arn:") {
			p.node.Text = toARN(p.scope, p.node.Text)
		}
		return keep
	}
}

func onlyEC2(p place) verdict {
	return len(p.node.Items) == 1 && p.node.Items[0].Text == "EC2"
}

// sharedIsolation leaves the mode beside a policy, where the SDK requires it.
func sharedIsolation(p place) verdict {
	return len(p.node.Items) == 1 && p.node.Str("isolationMode") == "SHARED"
}

func autoprovision(p place) verdict {
	return p.node.Text == "false" || p.parent.Str("scope") != "shared"
}

// hostPort 0 is never a choice. Nor is the container's own port, where the
// network mode allows no other.
func hostPort(p place) verdict {
	implied := p.networkMode == "awsvpc" || p.networkMode == "host"
	return verdict(p.node.Text == "0" || implied && p.node.Text == p.parent.Str("containerPort"))
}

func defaultOpenFiles(p place) verdict {
	return p.node.Str("name") == "nofile" && p.node.Int("softLimit") == 65535 && p.node.Int("hardLimit") == 65535
}

var (
	cpuPattern    = regexp.MustCompile(`(?i)^\s*(\d*\.?\d+)\s*(vcpu)?\s*$`)
	memoryPattern = regexp.MustCompile(`(?i)^\s*(\d*\.?\d+)\s*(gb)?\s*$`)
)

func inUnits(pattern *regexp.Regexp) func(place) verdict {
	return func(p place) verdict {
		if size, ok := parseSize(pattern, p.node.Text); ok {
			p.node.Text = strconv.Itoa(size)
		}
		return keep
	}
}

// parseSize reads a task's cpu in CPU units or its memory in MiB. Both have a
// larger unit that is worth 1024.
func parseSize(pattern *regexp.Regexp, text string) (size int, ok bool) {
	m := pattern.FindStringSubmatch(text)
	if m == nil {
		return 0, false
	}
	value, err := strconv.ParseFloat(m[1], 64)
	if m[2] != "" {
		value = math.Trunc(value * 1024)
	}
	return int(value), err == nil && value == math.Trunc(value) && value <= math.MaxInt32
}
