package taskdef_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/checks"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

const ec2 = "memory: 1024"

func TestValidate(t *testing.T) {
	volume := func(fields string) string { return ec2 + ", volumes: [{name: v, " + fields + "}] |" }
	secret := func(source string) string {
		return ec2 + ", executionRoleArn: r | secrets: [{name: A, valueFrom: '" + source + "'}]"
	}
	const awslogs, ecr = "logConfiguration: {logDriver: awslogs, options: {awslogs-group: g, awslogs-region: r}}", "123456789012.dkr.ecr.us-east-1.amazonaws.com/a"
	var manyTags, elevenContainers string
	for i := range 51 {
		manyTags += fmt.Sprintf("{key: k%d},", i)
	}
	for i := range 11 {
		elevenContainers += fmt.Sprintf("| name: c%d", i)
	}

	// want is the start of the one problem, or empty for none. "@" is containers.app.
	for _, c := range []struct{ in, want string }{
		{fargate + "|", ""},
		{"family: '' | memoryReservation: 64", ""},
		{ec2, "refused containers: no container is essential"},
		{ec2 + "| essential: false", "refused containers: no container is essential"},
		{ec2 + elevenContainers, "refused containers: there are 11"},
		{ec2 + "| command: [" + strings.Repeat("x", 64<<10) + "]", "refused task: the definition is over"},
		{ec2 + "| image: ''", "refused @.image: is required"},
		{ec2 + "| | name: app", "refused @#2.name: \"app\" is used twice"},
		{ec2 + "| name: a b", "warned containers.a b.name:"},
		{ec2 + ", family: a/b |", "warned task.family:"},
		{ec2 + ", networkMode: awsvcp |", `refused task.networkMode: unknown value "awsvcp"; did you mean "awsvpc"?`},
		{ec2 + ", taskRoleArn: 'arn:aws:iam::1:user/u' |", "refused task.taskRoleArn:"},
		{ec2 + ", taskRoleArn: '', tags: [] | repositoryCredentials: {credentialsParameter: ''}", ""},
		{ec2 + ", tags: [{key: 'AWS:x', value: v}] |", "warned task.tags.AWS:x:"},
		{ec2 + ", tags: [" + manyTags + "] |", "warned task.tags: there are 51"},
		{ec2 + ", ephemeralStorage: {sizeInGiB: 20} |", "warned task.ephemeralStorage.sizeInGiB: 20 is out of range"},
		{ec2 + ", proxyConfiguration: {containerName: envoy} |", "refused task.proxyConfiguration.containerName:"},

		{ec2 + ", cpu: 1 |", "refused task.cpu: 1 is out of range"},
		{ec2 + ", cpu: 0.25 |", `refused task.cpu: "0.25" is not a size`},
		{"memory: 512Mi |", `refused task.memory: "512Mi" is not a size`},
		{"|", "warned @.memory: no memory is set"},
		{"| memory: 64, memoryReservation: 65", "warned @.memoryReservation:"},
		{"cpu: 256, memory: 128 | cpu: 256, memory: 128, memoryReservation: 128", ""},
		{"memory: 1 GB | memoryReservation: 512 | memoryReservation: 513", "refused task.memory: the containers reserve 1025"},
		{ec2 + ", cpu: 256 | cpu: 200 | cpu: 57", "warned task.cpu: the containers ask for 257"},

		{fargate + ", cpu: 300 |", "refused task.cpu: 300 is not a Fargate size"},
		{fargate + ", memory: 3 GB |", "refused task.memory: Fargate has no size of 3072 MiB"},
		{fargate + ", cpu: 32 vCPU, memory: 244 GB |", ""},
		{fargate + ", cpu: 64 vCPU |", "warned task.cpu:"},
		{fargate + ", runtimePlatform: {operatingSystemFamily: WINDOWS_SERVER_2022_CORE} |", "warned task.cpu: 256 is not a size for Windows"},
		{fargate + ", memory: null |", "refused task.memory: Fargate needs"},
		{fargate + ", networkMode: null |", "refused task.networkMode: Fargate needs"},
		{fargate + ", pidMode: host |", "warned task.pidMode:"},
		{fargate + ", volumes: [{name: v, host: {sourcePath: /v}}] |", "warned task.volumes.v.host.sourcePath:"},
		{fargate + "| privileged: true", "warned @.privileged:"},
		{fargate + "| privileged: false, linuxParameters: {capabilities: {add: [SYS_PTRACE]}}", ""},
		{fargate + "| linuxParameters: {capabilities: {add: [NET_ADMIN]}}", "warned @.linuxParameters.capabilities.add:"},
		{fargate + "| logConfiguration: {logDriver: syslog}", "warned @.logConfiguration.logDriver:"},
		{fargate + "| stopTimeout: 121", "warned @.stopTimeout:"},

		{ec2 + "| dependsOn: [{containerName: sied, condition: START}] |", `refused @.dependsOn.sied: there is no container "sied"; did you mean "side"?`},
		{ec2 + "| dependsOn: [{containerName: app, condition: START}]", "refused @.dependsOn.app: a container cannot refer to itself"},
		{ec2 + "| dependsOn: [{containerName: side, condition: SUCCESS}] |", "refused @.dependsOn.side: SUCCESS waits"},
		{ec2 + "| dependsOn: [{containerName: side, condition: COMPLETE}] | essential: false", ""},
		{ec2 + "| dependsOn: [{containerName: side, condition: HEALTHY}] |", "warned @.dependsOn.side:"},
		{ec2 + "| links: [side] | volumesFrom: [{sourceContainer: third}] | dependsOn: [{containerName: app, condition: START}]",
			"refused @: containers wait for each other (app -> side -> third -> app)"},
		{ec2 + "| links: [side, third] | links: ['third:alias'] |", ""},
		{ec2 + "| volumesFrom: [{sourceContainer: x}]", "refused @.volumesFrom.x:"},
		{ec2 + "| mountPoints: [{sourceVolume: v, containerPath: /v}]", "refused @.mountPoints./v: task.volumes has no volume"},

		{ec2 + ", volumes: [{name: v}, {name: v}] |", "refused task.volumes.v#2.name:"},
		{volume("host: {sourcePath: /v}, dockerVolumeConfiguration: {}"), "refused task.volumes.v: a volume has one kind"},
		{volume("configuredAtLaunch: true, efsVolumeConfiguration: {fileSystemId: fs}"), "refused task.volumes.v: a volume has one kind"},
		{volume("host: {}, configuredAtLaunch: false, efsVolumeConfiguration: {fileSystemId: fs}"), ""},
		{volume("efsVolumeConfiguration: {fileSystemId: fs, authorizationConfig: {iam: ENABLED}}"), "warned task.volumes.v.efsVolumeConfiguration.transitEncryption:"},
		{volume("efsVolumeConfiguration: {fileSystemId: fs, rootDirectory: /a, transitEncryption: ENABLED, authorizationConfig: {accessPointId: ap}}"),
			"warned task.volumes.v.efsVolumeConfiguration.rootDirectory:"},
		{volume("s3filesVolumeConfiguration: {fileSystemArn: fs}"), "warned task.volumes.v.s3filesVolumeConfiguration:"},

		{ec2 + "| secrets: [{name: A, valueFrom: hunter2}]", "refused @.secrets: secrets need an execution role"},
		{ec2 + ", executionRoleArn: r | secrets: [{name: A, valueFrom: a}], environment: [{name: A, value: hunter2}]", "refused @.secrets.A: is also a variable"},
		{ec2 + "| environmentFiles: [{type: s3, value: 'arn:aws:s3:::b/a.txt'}]", "warned @.environmentFiles:"},
		{ec2 + "| logConfiguration: {logDriver: awsfirelens, options: {key: hunter2}}", "refused @.logConfiguration.logDriver:"},
		{ec2 + "| logConfiguration: {logDriver: awsfirelens} | firelensConfiguration: {type: fluentbit}, user: '0:1337'", ""},
		{ec2 + "| logConfiguration: {logDriver: awsfirelens} | firelensConfiguration: {type: fluentbit}, user: 1000", ""},
		{ec2 + "| firelensConfiguration: {type: fluentbit}", "warned @.firelensConfiguration: no container logs"},
		{ec2 + "| logConfiguration: {logDriver: awslogs, options: {awslogs-group: g}}", "warned @.logConfiguration.options.awslogs-region:"},
		{ec2 + "| logConfiguration: {logDriver: awslogs, options: {awslogs-region: r}}", "warned @.logConfiguration.options.awslogs-group:"},
		{ec2 + "| " + awslogs, ""},
		{fargate + "| " + awslogs, "warned @.logConfiguration.logDriver: on Fargate, awslogs needs an execution role"},
		{fargate + "| image: " + ecr, "warned @.image: on Fargate, an image in ECR needs an execution role"},
		{fargate + ", executionRoleArn: r | image: " + ecr + ", " + awslogs, ""},
		{ec2 + "| memory: 1025", "warned @.memory: is above the task's 1024 MiB"},
		{ec2 + "| linuxParameters: {tmpfs: [{containerPath: /t, size: 0}]}", "warned @.linuxParameters.tmpfs./t.size:"},

		{ec2 + "| image: 'localhost:5000/a/b_c:V1.0@sha256:" + strings.Repeat("0", 64) + "'", ""},
		{ec2 + "| image: 'https://example.com/a'", "warned @.image: is not the name of an image"},
		{ec2 + "| image: 'example/App:1'", "warned @.image: is not the name of an image"},
		{ec2 + "| image: 'app:'", "warned @.image: is not the name of an image"},
		{ec2 + "| image: 'app:${TAG}'", "warned @.image: is not the name of an image"},
		{ec2 + "| image: " + ecr[1:], "warned @.image: is not in a registry of ECR's"},
		{secret("arn:aws:secretsmanager:us-east-1:123456789012:secret:a/b-AbCdEf:key::"), ""},
		{secret("arn:aws-us-gov:ssm:us-gov-west-1:123456789012:parameter/a"), ""},
		{secret("/a/b.c:3"), ""},
		{secret("hunter2!"), "warned @.secrets.A: is neither an ARN nor"},
		{secret("arn:aws:hunter2"), "warned @.secrets.A: is not a valid ARN here; write it as"},
		{secret("arn:was:ssm:us-east-1:123456789012:parameter/hunter2"), "warned @.secrets.A: is not a valid ARN here; its second part"},
		{secret("arn:aws:secretsmanager:us-east-1:123456789012:secret:a-AbCdEf:API key$1::"), ""},
		{secret("arn:aws:secretsmanager:us-east-1:123456789012:secret:a-AbCdEf:${key}::"), "warned @.secrets.A: is not a valid ARN here; its last part has"},
		{secret("arn:aws:secretsmanager:us-east-1:123456789012:secret:a b-AbCdEf:key::"), "warned @.secrets.A: is not a valid ARN here; its last part has"},
		{secret("arn:aws:ssm:us-east-1::parameter/aws/service/ecs/optimized-ami"), ""},
		{secret("/aws/reference/secretsmanager/rds!db-1"), ""},
		{secret("/rds!db-1"), "warned @.secrets.A: is neither an ARN"},
		{secret("arn:aws:secretmanager:us-east-1:123456789012:secret:a"), "warned @.secrets.A: is not a valid ARN here; its third part must be secretsmanager or ssm"},
		{secret("arn:aws:ssm::123456789012:parameter/a"), "warned @.secrets.A: is not a valid ARN here; its fourth part"},
		{secret("arn:aws:ssm:us-east-1:12345678901:parameter/a"), "warned @.secrets.A: is not a valid ARN here; its fifth part"},
		{secret("arn:aws:ssm:us-east-1:123456789012:/a"), "warned @.secrets.A: is not a valid ARN here; its last part must start with parameter/"},
		{secret("arn:aws:ssm:us-east-1:123456789012:parameter/${env}/a"), "warned @.secrets.A: is not a valid ARN here; its last part has"},
		{ec2 + ", taskRoleArn: 'arn:aws:iam::12345678901:role/r' |", "warned task.taskRoleArn: is not a valid ARN here; its fifth part"},
		{ec2 + "| environmentFiles: [{type: s3, value: 's3://b/a.env'}]", "warned @.environmentFiles.s3://b/a.env: is not a valid ARN"},
		{ec2 + "| repositoryCredentials: {credentialsParameter: 'arn:aws:iam::123456789012:role/r'}", "warned @.repositoryCredentials.credentialsParameter:"},

		{fargate + "| portMappings: [{containerPort: 80}] | portMappings: [{containerPort: 80}]", `warned containers.side.portMappings.80/tcp: the container "app" has host port 80`},
		{ec2 + "| portMappings: [{containerPort: 80, hostPort: 1}] | portMappings: [{containerPort: 81, hostPort: 1}]", "warned containers.side.portMappings.81/tcp:"},
		{fargate + "| portMappings: [{containerPort: 80}] | portMappings: [{containerPort: 80, protocol: udp}]", ""},
		{ec2 + "| portMappings: [{containerPort: 80}] | portMappings: [{containerPort: 80}]", ""},

		{ec2 + "| portMappings: [{hostPort: 80}]", "refused @.portMappings./tcp: names no port"},
		{ec2 + "| portMappings: [{containerPort: 80, protocol: UDP}]", `warned @.portMappings.80/tcp.protocol: ECS takes "UDP" for tcp`},
		{ec2 + "| portMappings: [{containerPort: 80, name: HTTP}]", "warned @.portMappings.80/tcp.name:"},
		{ec2 + "| portMappings: [{containerPort: 80, hostPort: 65536}]", "warned @.portMappings.80/tcp.hostPort:"},
		{fargate + "| portMappings: [{containerPort: 80, hostPort: 8080}]", "warned @.portMappings.80/tcp.hostPort:"},
		{ec2 + ", networkMode: none | portMappings: [{containerPort: 80}]", "warned @.portMappings.80/tcp:"},
		{fargate + "| links: [side] |", "warned @.links:"},
		{fargate + "| hostname: h", "warned @.hostname:"},
		{ec2 + "| healthCheck: {command: [hunter2]}", "warned @.healthCheck.command:"},
		{ec2 + "| healthCheck: {command: []}", "refused @.healthCheck.command: is required"},
		{ec2 + "| healthCheck: {command: [CMD, ok], retries: 11}", "warned @.healthCheck.retries:"},
		{ec2 + "| restartPolicy: {enabled: true, restartAttemptPeriod: 59}", "warned @.restartPolicy.restartAttemptPeriod:"},
	} {
		var lines []string
		for _, p := range taskdef.Validate(define(t, c.in)) {
			if !slices.Contains(checks.All, p.Check) {
				t.Errorf("%s: the check is %q", p.Message, p.Check)
			}
			severity := map[bool]string{true: "refused", false: "warned"}[p.Refused]
			lines = append(lines, fmt.Sprintf("%s %s: %s", severity, strings.Replace(p.Path, "containers.app", "@", 1), p.Message))
		}
		got := strings.Join(lines, "\n")
		if len(lines) != min(len(c.want), 1) || !strings.HasPrefix(got, c.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%.200s:\n got %s\nwant %s", c.in, got, c.want)
		}
	}
}
