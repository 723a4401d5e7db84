package taskdef_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

const (
	efs    = "volumes: [{name: v, efsVolumeConfiguration: {fileSystemId: fs, %s}}] |"
	s3     = "volumes: [{name: v, s3filesVolumeConfiguration: {fileSystemArn: fs, %s}}] |"
	docker = "volumes: [{name: v, dockerVolumeConfiguration: {%s}}] |"
	port   = "| portMappings: [{containerPort: 80, %s}]"
	health = "| healthCheck: {command: [CMD, ok], %s}"
	linux  = "| linuxParameters: {%s}"
)

// A contrast is two ways to fill the %s of a definition.
type contrast struct{ in, a, b string }

func (c contrast) definitions(t *testing.T) (a, b taskdef.Definition) {
	return define(t, fmt.Sprintf(c.in, c.a)), define(t, fmt.Sprintf(c.in, c.b))
}

// same has, by rule, pairs that only that rule makes equal. Those under "" need none.
var same = map[string][]contrast{
	"": {
		{"%s |", "volumes: [], placementConstraints: [], taskRoleArn: '', runtimePlatform: {}", ""},
		{"volumes: [{name: v, %s}] |", "host: {}", ""},
		{"volumes: [{name: v, %s}] |", "host: {sourcePath: ''}", ""},
		{"| %s", "command: [], entryPoint: [], dockerLabels: {}, user: '', repositoryCredentials: {}", ""},
		{linux, "capabilities: {add: [], drop: []}, devices: []", ""},
		{"| environment: [%s]", "{name: A, value: 1}, {name: B}, {name: A, value: 2}", "{name: A, value: 2}"},
		{"| links: [%s]", "a, b, a", "b, a"},
		{"| restartPolicy: {enabled: true, ignoredExitCodes: [%s]}", "10, 2", "2, 10"},
		{"| portMappings: [%s]", "{containerPort: 80, hostPort: 1}, {containerPort: 80, hostPort: 2}", "{containerPort: 80, hostPort: 2}, {containerPort: 80, hostPort: 1}"},
	},
	"tags":              {{"%s |", "tags: [{key: a, value: b}]", ""}},
	"task cpu units":    {{"cpu: %s |", ".25 vCPU", "256"}, {"cpu: %s |", "1vcpu", "1024"}},
	"task memory units": {{"memory: %s |", "0.5 GB", "512"}, {"memory: %s |", "2gb", "2048"}},
	"role name": {
		{"taskRoleArn: %s |", "app", "'arn:aws:iam::123456789012:role/app'"},
		{"executionRoleArn: %s |", "/team/app", "'arn:aws:iam::123456789012:role/team/app'"},
	},
	"parameter name": {
		{"| secrets: [{name: A, valueFrom: %s}]", "/prod/db", "'arn:aws:ssm:us-east-1:123456789012:parameter/prod/db'"},
		{"| logConfiguration: {logDriver: splunk, secretOptions: [{name: A, valueFrom: %s}]}", "db", "'arn:aws:ssm:us-east-1:123456789012:parameter/db'"},
	},
	"bridge network":        {{"%s |", "networkMode: bridge", ""}},
	"EC2 compatibility":     {{"%s |", "requiresCompatibilities: [EC2]", ""}},
	"platform architecture": {{"%s |", "runtimePlatform: {cpuArchitecture: X86_64}", ""}},
	"platform system":       {{"runtimePlatform: {cpuArchitecture: ARM64, %s} |", "operatingSystemFamily: LINUX", ""}},
	"Fargate storage":       {{fargate + ", %s |", "ephemeralStorage: {sizeInGiB: 20}", ""}, {"%s |", "ephemeralStorage: {}", ""}},
	"fault injection":       {{"%s |", "enableFaultInjection: false", ""}},
	"shared isolation":      {{"%s |", "trustedExecutionConfiguration: {isolationMode: SHARED}", ""}},
	"constraint type":       {{"placementConstraints: [{expression: e, %s}] |", "type: memberOf", ""}},
	"proxy type":            {{"proxyConfiguration: {containerName: app, %s} |", "type: APPMESH", ""}},

	"volume at launch":           {{"volumes: [{name: v, %s}] |", "configuredAtLaunch: false", ""}},
	"volume root":                {{efs, "rootDirectory: /", ""}, {s3, "rootDirectory: /", ""}},
	"volume port":                {{efs, "transitEncryptionPort: 0", ""}, {s3, "transitEncryptionPort: 0", ""}},
	"EFS switches":               {{efs, "transitEncryption: DISABLED, authorizationConfig: {iam: DISABLED}", ""}},
	"Docker volume scope":        {{docker, "scope: task", ""}},
	"Docker volume driver":       {{docker, "driver: local", ""}},
	"Docker volume provisioning": {{docker, "autoprovision: true", ""}, {docker, "scope: shared, autoprovision: false", "scope: shared"}},

	"no container size": {{"| %s", "cpu: 0, memory: 0, memoryReservation: 0", ""}},
	"essential":         {{"| %s", "essential: true", ""}},
	"switches": {
		{"| %s", "privileged: false, readonlyRootFilesystem: false, disableNetworking: false, interactive: false, pseudoTerminal: false", ""},
		{linux, "initProcessEnabled: false", ""},
		{"| mountPoints: [{sourceVolume: v, containerPath: /v, %s}]", "readOnly: false", ""},
		{"| volumesFrom: [{sourceContainer: side, %s}]", "readOnly: false", ""},
	},
	"port protocol": {{port, "protocol: tcp", ""}, {port, "protocol: UDP", "protocol: tcp"}},
	"host port": {
		{port, "hostPort: 0", ""},
		{"networkMode: awsvpc" + port, "hostPort: 80", "hostPort: 0"},
		{"networkMode: host" + port, "hostPort: 80", ""},
	},
	"health interval":     {{health, "interval: 30", ""}},
	"health timeout":      {{health, "timeout: 5", ""}},
	"health retries":      {{health, "retries: 3", ""}},
	"health start period": {{health, "startPeriod: 0", ""}},
	"FireLens user":       {{"| firelensConfiguration: {type: fluentbit}, %s", "user: 0", ""}},
	"restart period":      {{"| restartPolicy: {enabled: true, %s}", "restartAttemptPeriod: 300", ""}},
	"restarts off":        {{"| %s", "restartPolicy: {enabled: false, ignoredExitCodes: [0]}", ""}},
	"swappiness":          {{linux, "swappiness: 10", ""}, {linux, "maxSwap: 1, swappiness: 60", "maxSwap: 1"}},
	"device permissions":  {{"| linuxParameters: {devices: [{hostPath: /d, %s}]}", "permissions: [write, read, mknod]", ""}},

	"Fargate stop timeout":        {{fargate + "| %s", "stopTimeout: 30", ""}},
	"Fargate version consistency": {{fargate + "| %s", "versionConsistency: enabled", ""}},
	"Fargate open files":          {{fargate + "| %s", "ulimits: [{name: nofile, softLimit: 65535, hardLimit: 65535}]", ""}},
}

func TestSameMeaning(t *testing.T) {
	equal := func(c contrast) bool {
		a, b := c.definitions(t)
		return taskdef.Normalize(a, scope) == taskdef.Normalize(b, scope)
	}
	for _, contrasts := range same {
		for _, c := range contrasts {
			if !equal(c) {
				t.Errorf("%q: %q differs from %q", c.in, c.a, c.b)
			}
		}
	}
	for _, rule := range taskdef.Rules() {
		restore := taskdef.SuspendRule(rule.Name)
		if len(same[rule.Name]) == 0 || slices.ContainsFunc(same[rule.Name], equal) {
			t.Errorf("the rule %q needs pairs that are equal only because of it", rule.Name)
		}
		restore()
	}
}

// Pairs that look alike, by the changes from b to a. "@" is containers.app.
var different = map[string][]contrast{
	"remove @.essential":          {{"| %s", "", "essential: false"}},
	"add @.user":                  {{"| %s", "user: 0", ""}, {"| firelensConfiguration: {type: fluentbit}, %s", "user: '0:1337'", ""}},
	"add @.entryPoint":            {{"| entryPoint: [%s]", "''", ""}},
	"change @.command":            {{"| command: [%s]", "a, b", "b, a"}, {"| command: [%s]", "a, a", "a"}, {"| command: [%s]", "a b", "a, b"}},
	"change @.dnsSearchDomains":   {{"| dnsSearchDomains: [%s]", "a, b", "b, a"}},
	"change @.image":              {{"| image: %s", "nginx", "'nginx:latest'"}},
	"add @.environment.A":         {{"| environment: [{name: A, %s}]", "value: ''", ""}},
	"change @.environment.A":      {{"| environment: [{name: A, value: %s}]", "1.10", "1.1"}, {"| environment: [{name: A, value: %s}]", "'a '", "a"}},
	"add @.dockerLabels.a.b":      {{"| dockerLabels: {%s}", "a.b: ''", ""}},
	"add @.stopTimeout":           {{"| %s", "stopTimeout: 30", ""}, {fargate + "| %s", "stopTimeout: 0", ""}, {"requiresCompatibilities: [FARGATE, EC2] | %s", "stopTimeout: 30", ""}},
	"add @.versionConsistency":    {{"| %s", "versionConsistency: enabled", ""}},
	"add @.ulimits.core":          {{"| ulimits: [%s]", "{name: core, softLimit: 0, hardLimit: 0}", ""}},
	"change @.extraHosts":         {{"| extraHosts: [%s]", "{hostname: h, ipAddress: 1}, {hostname: h, ipAddress: 2}", "{hostname: h, ipAddress: 2}, {hostname: h, ipAddress: 1}"}},
	"add @.restartPolicy.enabled": {{"| %s", "restartPolicy: {enabled: true}", ""}},
	"add @.ulimits.nofile": {
		{"| ulimits: [%s]", "{name: nofile, softLimit: 65535, hardLimit: 65535}", ""},
		{fargate + "| ulimits: [%s]", "{name: nofile, softLimit: 1024, hardLimit: 65535}", ""},
	},
	"add @.restartPolicy.ignoredExitCodes":                    {{"| restartPolicy: {enabled: true, ignoredExitCodes: [%s]}", "0", ""}},
	"add @.linuxParameters.maxSwap":                           {{linux, "maxSwap: 0", ""}},
	"add @.linuxParameters.swappiness":                        {{linux, "maxSwap: 1, swappiness: 0", "maxSwap: 1"}},
	"add @.linuxParameters.devices./d.permissions":            {{"| linuxParameters: {devices: [{hostPath: /d, %s}]}", "permissions: [read, write]", ""}},
	"change @.linuxParameters.tmpfs./t.mountOptions":          {{"| linuxParameters: {tmpfs: [{containerPath: /t, size: 1, mountOptions: [%s]}]}", "ro, rw", "rw, ro"}},
	"add @.portMappings.80/tcp.hostPort":                      {{port, "hostPort: 80", ""}},
	"add @.portMappings.80/tcp#2":                             {{"| portMappings: [{containerPort: 80}, %s]", "{containerPort: 80}", ""}},
	"remove @.portMappings.80/tcp, add @.portMappings.80/udp": {{port, "protocol: udp", ""}},
	"change @.mountPoints./a#2.sourceVolume": {{"| mountPoints: [{containerPath: /a, sourceVolume: a}, {containerPath: /a, sourceVolume: %s}, " +
		"{containerPath: '/a#2', sourceVolume: z}]", "b", "c"}},
	"change @.secrets.A": {{"| secrets: [{name: A, valueFrom: %s}]", "db", "'arn:aws:ssm:eu-west-1:123456789012:parameter/db'"}},

	"change task.family":                                         {{"family: %s |", "a", "b"}},
	"change task.cpu":                                            {{"cpu: %s |", "1 vCPU", "1"}},
	"add task.ipcMode":                                           {{"%s |", "ipcMode: none", ""}},
	"add task.requiresCompatibilities":                           {{"%s |", "requiresCompatibilities: [EC2, EXTERNAL]", ""}},
	"add task.volumes.v.dockerVolumeConfiguration":               {{"volumes: [{name: v, %s}] |", "dockerVolumeConfiguration: {scope: task, driver: local}", ""}},
	"add task.volumes.v.dockerVolumeConfiguration.autoprovision": {{docker, "scope: shared, autoprovision: true", "scope: shared"}},
	"change task.taskRoleArn": {
		{"taskRoleArn: %s |", "app", "'arn:aws:iam::210987654321:role/app'"},
		{"taskRoleArn: %s |", "app", "'arn:aws:iam::123456789012:role/team/my-app'"},
	},
}

func TestDifferentMeaning(t *testing.T) {
	for want, contrasts := range different {
		for _, c := range contrasts {
			written, live := c.definitions(t)
			var got []string
			for _, change := range drift(live, written, scope) {
				got = append(got, string(change.Op)+" "+strings.Replace(change.Path, "containers.app", "@", 1))
			}
			if strings.Join(got, ", ") != want {
				t.Errorf("%q from %q to %q: got %q, want %q", c.in, c.b, c.a, got, want)
			}
		}
	}
}

func TestNamesStayBareWithoutAScope(t *testing.T) {
	d := define(t, "taskRoleArn: app | secrets: [{name: A, valueFrom: /db}]")
	if got := asJSON(taskdef.Normalize(d, taskdef.ScopeOf("web:3")).Definition()); got != asJSON(d) {
		t.Errorf("got %s", got)
	}
	china := taskdef.ScopeOf("arn:aws-cn:ecs:cn-north-1:123456789012:task-definition/web:3")
	if got := asJSON(taskdef.Normalize(d, china).Definition()); !strings.Contains(got, `"arn:aws-cn:ssm:cn-north-1:123456789012:parameter/db"`) {
		t.Errorf("got %s", got)
	}
}

func TestEmptyValuesAreOne(t *testing.T) {
	if taskdef.Normalize(define(t, "family: '', volumes: []"), scope) != (taskdef.Canonical{}) {
		t.Error("an empty definition's form is not the zero Canonical")
	}
}

func TestWithout(t *testing.T) {
	for _, c := range []struct{ from, without, want string }{
		{"cpu: 256 | |", "task.cpu containers.side", "|"},
		{"| environment: [{name: OTEL_A, value: 1}, {name: B, value: 1}] | environment: [{name: OTEL_B, value: 1}]",
			"containers.*.environment.OTEL_*", "| environment: [{name: B, value: 1}] |"},
		{"| linuxParameters: {capabilities: {add: [A]}}", "containers.app.linuxParameters.capabilities.add", "|"},
		{"| user: a", "containers.side.user containers.app.hostname", "| user: a"},
		{fmt.Sprintf(docker, "driver: d"), "task.volumes.v.dockerVolumeConfiguration.driver", fmt.Sprintf(docker, "")},
		// What was removed must leave no trace in the order of what stays.
		{"| portMappings: [{containerPort: 80, hostPort: 1, name: b}, {containerPort: 80, hostPort: 2, name: a}]",
			"containers.app.portMappings.*.hostPort", "| portMappings: [{containerPort: 80, name: a}, {containerPort: 80, name: b}]"},
	} {
		got := taskdef.Normalize(define(t, c.from), scope).Without(append(paths(t, strings.Fields(c.without)...), taskdef.Path{}))
		if got != taskdef.Normalize(define(t, c.want), scope) {
			t.Errorf("%q without %s: got %s", c.from, c.without, asJSON(got.Definition()))
		}
	}
}
