//go:build integration

package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	events "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/scheduler"
	schedules "github.com/aws/aws-sdk-go-v2/service/scheduler/types"
)

const (
	motoCluster = "arn:aws:ecs:us-east-1:123456789012:cluster/main"
	motoNightly = "arn:aws:ecs:us-east-1:123456789012:task-definition/nightly:"
	motoRole    = "arn:aws:iam::123456789012:role/cron"
)

// motoSchedules are a rule and a schedule of the family nightly, both disabled.
type motoSchedules struct {
	t         *testing.T
	rules     *eventbridge.Client
	scheduler *scheduler.Client
}

func createMotoSchedules(m motoService) motoSchedules {
	o, t := m.api.Options(), m.t
	s := motoSchedules{t,
		eventbridge.New(eventbridge.Options{Region: o.Region, BaseEndpoint: o.BaseEndpoint, HTTPClient: o.HTTPClient, Credentials: o.Credentials}),
		scheduler.New(scheduler.Options{Region: o.Region, BaseEndpoint: o.BaseEndpoint, HTTPClient: o.HTTPClient, Credentials: o.Credentials}),
	}
	_, err := s.rules.PutRule(t.Context(), &eventbridge.PutRuleInput{Name: new("nightly"), ScheduleExpression: new("cron(0 3 * * ? *)"), State: "DISABLED"})
	must(t, err)
	_, err = s.rules.PutTargets(t.Context(), &eventbridge.PutTargetsInput{Rule: new("nightly"), Targets: []events.Target{{
		Id: new("job"), Arn: new(motoCluster), RoleArn: new(motoRole), Input: new(`{"containerOverrides":[]}`), RetryPolicy: &events.RetryPolicy{MaximumRetryAttempts: new(int32(2))},
		EcsParameters: &events.EcsParameters{
			TaskDefinitionArn: new(motoNightly + "1"), LaunchType: "FARGATE", TaskCount: new(int32(2)),
			NetworkConfiguration: &events.NetworkConfiguration{AwsvpcConfiguration: &events.AwsVpcConfiguration{Subnets: []string{"subnet-a"}}},
		},
	}}})
	must(t, err)
	_, err = s.scheduler.CreateSchedule(t.Context(), &scheduler.CreateScheduleInput{
		Name: new("nightly"), ScheduleExpression: new("cron(0 3 * * ? *)"), ScheduleExpressionTimezone: new("Europe/Berlin"), State: "DISABLED", Description: new("every night"),
		FlexibleTimeWindow: &schedules.FlexibleTimeWindow{Mode: "FLEXIBLE", MaximumWindowInMinutes: new(int32(5))},
		Target:             &schedules.Target{Arn: new(motoCluster), RoleArn: new(motoRole), EcsParameters: &schedules.EcsParameters{TaskDefinitionArn: new(motoNightly + "1"), LaunchType: "FARGATE"}},
	})
	must(t, err)
	return s
}

// describe returns every field of both, as JSON.
func (s motoSchedules) describe() string {
	rule, err := s.rules.DescribeRule(s.t.Context(), &eventbridge.DescribeRuleInput{Name: new("nightly")})
	must(s.t, err)
	targets, err := s.rules.ListTargetsByRule(s.t.Context(), &eventbridge.ListTargetsByRuleInput{Rule: new("nightly")})
	must(s.t, err)
	schedule, err := s.scheduler.GetSchedule(s.t.Context(), &scheduler.GetScheduleInput{Name: new("nightly")})
	must(s.t, err)
	schedule.LastModificationDate = nil
	text, err := json.MarshalIndent([]any{rule, targets.Targets, schedule}, "", " ")
	must(s.t, err)
	return string(text)
}

// moto has no rollouts, so an image that is still rolling out, or is rolled back, is left to the simulator.
func TestTasksAgainstMoto(t *testing.T) {
	m, sh := startMoto(t)
	s := createMotoSchedules(m)
	before := s.describe()
	want := func(number, image, level string) {
		t.Helper()
		out, err := m.api.DescribeTaskDefinition(t.Context(), &ecs.DescribeTaskDefinitionInput{TaskDefinition: new("nightly")})
		must(t, err)
		c := out.TaskDefinition.ContainerDefinitions[0]
		equal(t, "the latest revision", []string{*out.TaskDefinition.TaskDefinitionArn, *c.Image, *c.Environment[0].Value}, []string{motoNightly + number, image, level})
		equal(t, "the schedules", s.describe(), strings.ReplaceAll(before, motoNightly+"1", motoNightly+number))
	}
	sh.edit("specs/web.yaml", "    environment: {LEVEL: info}\n", "  templates: [shop]\n")
	sh.write("specs/shop.yaml", "{apiVersion: ecsreconciler/v1, kind: Template, metadata: {name: shop}, spec: {container: {environment: {LEVEL: info}}}}")
	sh.write("specs/nightly.yaml", `apiVersion: ecsreconciler/v1
kind: Task
metadata: {name: nightly}
spec:
  cluster: main
  templates: [shop]
  container: {name: web, memory: 256, imageFrom: {service: web}}
  schedules: [{rule: nightly}, {schedule: nightly}]
`)
	sh.run(0, "apply")
	want("1", "example/web:1", "info")

	m.deploy(web{"example/web:2", "info", "512", "shop"})
	sh.run(0, "apply")
	want("2", "example/web:2", "info")

	sh.edit("specs/shop.yaml", "info", "warn")
	sh.run(0, "apply")
	_, live := m.live()
	equal(t, "the service", live, web{"example/web:2", "warn", "512", "shop"})
	want("3", "example/web:2", "warn")

	sh.run(0, "plan")
	out, _ := sh.run(0, "apply")
	contains(t, out, "0 revisions registered")
	want("3", "example/web:2", "warn")

	sh.run(0, "import", "--cluster", "main", "--scheduled", "--force")
	out, _ = sh.run(0, "plan", "nightly")
	contains(t, out, "1 task: 1 in sync")

	sh.edit("specs/nightly.yaml", "{schedule: nightly}", "{schedule: gone}\n    - {rule: gone}")
	out, _ = sh.run(1, "plan")
	contains(t, out, "there is no schedule gone", "there is no rule gone")
}
