//go:build integration

package deploy

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/internal/testing/mototest"
)

const (
	ecsARN  = "arn:aws:ecs:us-east-1:123456789012:"
	roleARN = "arn:aws:iam::123456789012:role/"
)

func TestTerraformIsFormatted(t *testing.T) {
	workspace{}.run(t, "tofu", "fmt", "-check", "-diff", "-recursive")
}

func TestTheManualsTerraformPlans(t *testing.T) {
	t.Parallel()
	var config []byte
	for _, block := range regexp.MustCompile("(?s)```hcl\n(.*?)```").FindAllSubmatch(readFile(t, "../docs/deploy.md"), -1) {
		config = append(config, block[1]...)
	}
	plan := newTofu(t, config, mototest.Env(mototest.Start(t))).run(t, "tofu", "plan")
	if !strings.Contains(plan, "module.ecsreconciler.aws_ecs_service.this will be created") {
		t.Errorf("the plan has no service:\n%s", plan)
	}
}

// TestTerraformModule follows docs/deploy.md: observe, enforce, upgrade, hand over.
func TestTerraformModule(t *testing.T) {
	t.Parallel()
	url := mototest.Start(t)
	tofu := newTofu(t, readFile(t, "testdata/moto.tf"), mototest.Env(url))
	client := ecs.New(ecs.Options{
		BaseEndpoint: &url,
		Region:       "us-east-1",
		Credentials:  credentials.NewStaticCredentialsProvider("test", "test", ""),
	})
	tofu.run(t, "tofu", "validate")

	t.Run("unsafe input is refused", func(t *testing.T) {
		_, stderr, err := tofu.try(t, "tofu", "plan", "-var=pass_role="+roleARN+"*")
		if err == nil || !strings.Contains(stderr, "Name the roles") {
			t.Errorf("passing every role: %v\n%s", err, stderr)
		}
		_, stderr, err = tofu.try(t, "tofu", "plan", "-var=git_url=https://me:token@git.example.com/a.git")
		if err == nil || !strings.Contains(stderr, "Credentials in git.url") {
			t.Errorf("a token in the URL: %v\n%s", err, stderr)
		}
	})

	s := apply(t, tofu)
	t.Run("the defaults only observe", func(t *testing.T) { checkDefaults(t, s, client) })
	t.Run("every option", func(t *testing.T) { checkOptions(t, s, client) })
	t.Run("existing roles", func(t *testing.T) { checkExistingRoles(t, s, client) })

	enforce := []string{"-target=module.plain", "-var=mode=enforce", "-var=release=v0.1.0"}
	s = apply(t, tofu, enforce...)
	t.Run("enforce and an upgrade are deployed", func(t *testing.T) {
		grants := s.grants(t, "plain", "task")
		equal(t, "roles it can pass", grants["iam:PassRole"], []string{roleARN + "app-*"})
		equal(t, "services it can create", grants["ecs:CreateService"], nil)
		policy := attributes[struct{ Policy string }](t, s, "module.plain.aws_iam_role_policy.task[0]").Policy
		equal(t, "it can write settings", strings.Contains(policy, "ecsreconciler:settings"), false)
		_, task := live(t, client, "ecsreconciler")
		checkSelfSpec(t, task)
	})

	t.Run("a self-managed service keeps its own revision and its pause", func(t *testing.T) {
		revision := deployAndPause(t, client)
		s := apply(t, tofu, append(enforce, "-var=self_managed=true")...)
		service, _ := live(t, client, "ecsreconciler")
		equal(t, "revision", *service.TaskDefinition, revision)
		equal(t, "tags", len(service.Tags), 1)
		equal(t, "roles it can pass", s.grants(t, "plain", "task")["iam:PassRole"],
			[]string{roleARN + "app-*", roleARN + "ecsreconciler-task", roleARN + "ecsreconciler-execution"}, anyOrder())
	})
}

func checkDefaults(t *testing.T, s state, client *ecs.Client) {
	service, task := live(t, client, "ecsreconciler")
	equal(t, "launch type", service.LaunchType, types.LaunchTypeFargate)
	equal(t, "size", *task.Cpu+"/"+*task.Memory, "256/512")
	equal(t, "read-only root", aws.ToBool(task.ContainerDefinitions[0].ReadonlyRootFilesystem), true)
	equal(t, "mode", environment(task)["ECSRECONCILER_MODE"], "observe")
	equal(t, "open ports", s.ports(t, "plain"), []string{"egress 443 0.0.0.0/0"})

	type breaker struct{ Enable, Rollback bool }
	equal(t, "breaker", attributes[struct {
		Breaker []breaker `json:"deployment_circuit_breaker"`
	}](t, s, "module.plain.aws_ecs_service.this").Breaker, []breaker{{true, true}})

	services := ecsARN + "service/tools/*"
	equal(t, "task role", s.grants(t, "plain", "task"), map[string][]string{
		"ecs:DescribeServices":         {services},
		"ecs:ListServiceDeployments":   {services},
		"ecs:DescribeServiceRevisions": {services, ecsARN + "service-revision/tools/*/*"},
		"ecs:DescribeTaskDefinition":   {"*"},
		"ecs:ListTasks":                {"*"},
		"ecs:DescribeTasks":            {ecsARN + "task/tools/*"},

		"ecr:DescribeImages": {"*"}, "ecr:DescribePullThroughCacheRules": {"*"}, "secretsmanager:DescribeSecret": {"*"},
		"ssm:DescribeParameters": {"*"}, "iam:GetRole": {"*"}, "logs:DescribeLogGroups": {"*"},
	}, anyOrder())

	logs := []string{"arn:aws:logs:us-east-1:123456789012:log-group:/ecs/ecsreconciler:*"}
	repository := []string{"arn:aws:ecr:us-east-1:123456789012:repository/ecsreconciler"}
	equal(t, "execution role", s.grants(t, "plain", "execution"), map[string][]string{
		"logs:CreateLogStream":            logs,
		"logs:PutLogEvents":               logs,
		"ecr:GetAuthorizationToken":       {"*"},
		"ecr:BatchCheckLayerAvailability": repository,
		"ecr:BatchGetImage":               repository,
		"ecr:GetDownloadUrlForLayer":      repository,
		"secretsmanager:GetSecretValue":   {*task.ContainerDefinitions[0].Secrets[0].ValueFrom},
	})
}

func checkOptions(t *testing.T, s state, client *ecs.Client) {
	service, task := live(t, client, "ecsreconciler-payments")
	equal(t, "settings", environment(task), map[string]string{
		"ECSRECONCILER_MODE":            "enforce",
		"ECSRECONCILER_SPECS":           "specs",
		"ECSRECONCILER_GIT_URL":         "ssh://git@git.example.com:7999/platform/ecs-config.git",
		"ECSRECONCILER_GIT_REF":         "main",
		"ECSRECONCILER_GIT_KNOWN_HOSTS": "[git.example.com]:7999 ssh-ed25519 AAAA",
		"ECSRECONCILER_SELECTOR":        "team=payments",
		"ECSRECONCILER_INTERVAL":        "1m",
		"ECSRECONCILER_TARGETS": `{"europe":{"region":"eu-west-1"},` +
			`"prod":{"accountId":"444455556666","region":"us-west-2","roleArn":"arn:aws:iam::444455556666:role/ecsreconciler"}}`,
	})

	checkSettingsLoad(t, environment(task))

	type identity struct{ ID, ARN string }
	key := attributes[identity](t, s, ".aws_secretsmanager_secret.key").ARN
	const slack = "arn:aws:secretsmanager:us-east-1:123456789012:secret:slack-AbCdEf"
	equal(t, "secrets", secrets(task), map[string]string{"SLACK_URL": slack, "ECSRECONCILER_GIT_SSH_KEY": key + ":key::"})
	equal(t, "readable secrets", s.grants(t, "full", "execution")["secretsmanager:GetSecretValue"], []string{key, slack})

	for _, role := range []string{"task", "execution"} {
		equal(t, role+" role's boundary", attributes[struct {
			Boundary string `json:"permissions_boundary"`
		}](t, s, "module.full.aws_iam_role."+role+"[0]").Boundary, attributes[identity](t, s, ".aws_iam_policy.operator").ARN)
	}
	equal(t, "log key", attributes[struct {
		Key string `json:"kms_key_id"`
	}](t, s, "module.full.aws_cloudwatch_log_group.this").Key, attributes[identity](t, s, ".aws_kms_key.logs").ARN)

	equal(t, "open ports", s.ports(t, "full"), []string{
		"egress 443 0.0.0.0/0", "egress 7999 0.0.0.0/0", "ingress 8080 10.1.0.0/16",
		"ingress 8080 " + attributes[identity](t, s, ".aws_security_group.prometheus").ID,
	})
	if len(service.ServiceRegistries) != 1 {
		t.Fatalf("registries = %v, want one", service.ServiceRegistries)
	}
	equal(t, "registry", *service.ServiceRegistries[0].RegistryArn, attributes[identity](t, s, "module.full.aws_service_discovery_service.this[0]").ARN)

	const europe = "arn:aws:ecs:eu-west-1:123456789012:"
	grants := s.grants(t, "full", "task")
	equal(t, "parameters it can read", slices.Contains(grants["ssm:GetParameters"], "arn:aws:ssm:us-east-1:123456789012:parameter/ecs/payments/*"), true)
	for action, want := range map[string][]string{
		"ecs:DescribeTasks":          {ecsARN + "task/payments/*", europe + "task/payments/*"},
		"iam:GetRole":                {"*"},
		"ecs:UpdateService":          {ecsARN + "service/payments/*", europe + "service/payments/*"},
		"ecs:CreateService":          {ecsARN + "service/payments/*", europe + "service/payments/*"},
		"ecs:RegisterTaskDefinition": {ecsARN + "task-definition/payments-*:*", europe + "task-definition/payments-*:*"},
		"events:PutTargets":          {"arn:aws:events:us-east-1:123456789012:rule/payments-*", "arn:aws:events:eu-west-1:123456789012:rule/payments-*"},
		"scheduler:UpdateSchedule":   {"arn:aws:scheduler:us-east-1:123456789012:schedule/default/payments-*", "arn:aws:scheduler:eu-west-1:123456789012:schedule/default/payments-*"},
		"sts:AssumeRole":             {"arn:aws:iam::444455556666:role/ecsreconciler"},
		"aps:RemoteWrite":            {"arn:aws:aps:us-east-1:123456789012:workspace/ws-1"},
		"iam:PassRole":               nil,
	} {
		equal(t, action, grants[action], want, anyOrder())
	}
}

func checkExistingRoles(t *testing.T, s state, client *ecs.Client) {
	_, task := live(t, client, "own-roles")
	equal(t, "roles", []string{*task.TaskRoleArn, *task.ExecutionRoleArn}, []string{roleARN + "own-task", roleARN + "own-execution"})
	for address := range s {
		if strings.HasPrefix(address, "module.own_roles.aws_iam_") {
			t.Errorf("%s was created", address)
		}
	}
	grants := func(role string) map[string][]string {
		return parsePolicy(t, attributes[struct{ Policy string }](t, s, `.aws_iam_role_policy.own["`+role+`"]`).Policy).grants()
	}
	equal(t, "task role", grants("task"), s.grants(t, "plain", "task"), anyOrder())
	equal(t, "log streams", grants("execution")["logs:PutLogEvents"], []string{"arn:aws:logs:us-east-1:123456789012:log-group:/ecs/own-roles:*"})
}

// checkSelfSpec checks that, its collector aside, the example spec describes the module's task.
func checkSelfSpec(t *testing.T, live *types.TaskDefinition) {
	text := string(readFile(t, "self/ecsreconciler.yaml"))
	var doc struct {
		Spec struct {
			Vars            map[string]string
			Task, Container map[string]any
		}
	}
	must(t, yaml.Unmarshal([]byte(text), &doc))
	for name, value := range doc.Spec.Vars {
		text = strings.ReplaceAll(text, "$(vars."+name+")", value)
	}
	must(t, yaml.Unmarshal([]byte(strings.ReplaceAll(text, "$(service.name)", "ecsreconciler")), &doc))

	// The spec's keys are the API's, which encoding/json matches to the SDK's fields.
	var task struct {
		types.TaskDefinition
		Cpu, Memory json.Number //nolint:revive // shadows the SDK's field
	}
	var container struct {
		types.ContainerDefinition
		Environment, Secrets map[string]string
	}
	convert(t, doc.Spec.Task, &task)
	convert(t, doc.Spec.Container, &container)

	equal(t, "size", task.Cpu.String()+"/"+task.Memory.String(), *live.Cpu+"/"+*live.Memory)
	equal(t, "environment", container.Environment, environment(live))
	equal(t, "secrets", container.Secrets, secrets(live))
	task.ContainerDefinitions = []types.ContainerDefinition{container.ContainerDefinition}
	equal(t, "task definition", task.TaskDefinition, *live, cmpopts.EquateEmpty(),
		cmpopts.IgnoreFields(types.TaskDefinition{}, "Cpu", "Memory", "Family", "Revision", "Status", "TaskDefinitionArn", "Compatibilities"),
		cmpopts.IgnoreFields(types.ContainerDefinition{}, "Environment", "Secrets"),
		cmpopts.IgnoreUnexported(types.TaskDefinition{}, types.ContainerDefinition{}, types.RuntimePlatform{}, types.PortMapping{},
			types.HealthCheck{}, types.LogConfiguration{}, types.LinuxParameters{}, types.KernelCapabilities{}))
}

func convert[T any](t *testing.T, from map[string]any, to *T) {
	t.Helper()
	data, err := json.Marshal(from)
	must(t, err)
	must(t, json.Unmarshal(data, to))
}

// deployAndPause changes the service behind Terraform's back, and returns the revision it now runs.
func deployAndPause(t *testing.T, client *ecs.Client) string {
	t.Helper()
	service, task := live(t, client, "ecsreconciler")
	out, err := client.RegisterTaskDefinition(t.Context(), &ecs.RegisterTaskDefinitionInput{
		Family: task.Family, Memory: aws.String("1024"), ContainerDefinitions: task.ContainerDefinitions,
	})
	must(t, err)
	revision := out.TaskDefinition.TaskDefinitionArn
	_, err = client.UpdateService(t.Context(), &ecs.UpdateServiceInput{Cluster: service.ClusterArn, Service: service.ServiceName, TaskDefinition: revision})
	must(t, err)
	_, err = client.TagResource(t.Context(), &ecs.TagResourceInput{
		ResourceArn: service.ServiceArn, Tags: []types.Tag{{Key: aws.String("ecsreconciler:paused"), Value: aws.String("true")}},
	})
	must(t, err)
	return *revision
}

func live(t *testing.T, client *ecs.Client, name string) (types.Service, *types.TaskDefinition) {
	t.Helper()
	found, err := client.DescribeServices(t.Context(), &ecs.DescribeServicesInput{
		Cluster: aws.String("tools"), Services: []string{name}, Include: []types.ServiceField{types.ServiceFieldTags},
	})
	must(t, err)
	if len(found.Services) != 1 {
		t.Fatalf("no service %s", name)
	}
	out, err := client.DescribeTaskDefinition(t.Context(), &ecs.DescribeTaskDefinitionInput{TaskDefinition: found.Services[0].TaskDefinition})
	must(t, err)
	return found.Services[0], out.TaskDefinition
}

func environment(task *types.TaskDefinition) map[string]string {
	return variables(task.ContainerDefinitions[0])
}

func secrets(task *types.TaskDefinition) map[string]string {
	values := map[string]string{}
	for _, v := range task.ContainerDefinitions[0].Secrets {
		values[*v.Name] = *v.ValueFrom
	}
	return values
}

// ports lists a module's security group rules as "direction port peer".
func (s state) ports(t *testing.T, module string) []string {
	t.Helper()
	var rules []string
	for _, address := range slices.Sorted(maps.Keys(s)) {
		kind, ok := strings.CutPrefix(address, "module."+module+".aws_vpc_security_group_")
		if !ok {
			continue
		}
		direction, _, _ := strings.Cut(kind, "_")
		rule := attributes[struct {
			Port  json.Number `json:"to_port"`
			CIDR  string      `json:"cidr_ipv4"`
			Group string      `json:"referenced_security_group_id"`
		}](t, s, address)
		rules = append(rules, direction+" "+rule.Port.String()+" "+rule.CIDR+rule.Group)
	}
	return rules
}

func anyOrder() cmp.Option {
	return cmpopts.SortSlices(strings.Compare)
}
