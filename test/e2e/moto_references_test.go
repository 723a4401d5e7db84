//go:build integration

package e2e

import (
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
)

const motoReferences = `  extraContainers:
    - name: proxy
      image: 123456789012.dkr.ecr.us-east-1.amazonaws.com/proxy:1
      secrets:
        DB: 'arn:aws:secretsmanager:us-east-1:123456789012:secret:db:password::'
        KEY: /web/key
        TOKEN: arn:aws:ssm:eu-west-1:123456789012:parameter/token
      logConfiguration: {logDriver: awslogs, options: {awslogs-group: /ecs/web, awslogs-region: us-east-1, awslogs-stream-prefix: web}}
    - name: agent
      image: registry.example/agent:1
      logConfiguration: {logDriver: awslogs, options: {awslogs-group: /ecs/new, awslogs-create-group: "true", awslogs-region: us-east-1, awslogs-stream-prefix: web}}
`

// moto has neither policies nor pull-through caches, so those are left to the simulator.
func TestReferencesAgainstMoto(t *testing.T) {
	m, sh := startMoto(t)
	ctx, ecs := t.Context(), m.api.Options()
	cfg := aws.Config{Region: ecs.Region, BaseEndpoint: ecs.BaseEndpoint, HTTPClient: ecs.HTTPClient, Credentials: ecs.Credentials}
	images, secrets, roles := ecr.NewFromConfig(cfg), secretsmanager.NewFromConfig(cfg), iam.NewFromConfig(cfg)
	do := func(_ any, err error) { t.Helper(); must(t, err) }
	pushImage := func(tag string) {
		manifest := fmt.Sprintf(`{"schemaVersion": 2, "mediaType": "application/vnd.docker.distribution.manifest.v2+json", "config": {"digest": "sha256:%064s"}, "layers": []}`, tag)
		do(images.PutImage(ctx, &ecr.PutImageInput{RepositoryName: new("proxy"), ImageTag: &tag, ImageManifest: &manifest}))
	}
	putParameter := func(name, region string) {
		do(ssm.NewFromConfig(cfg).PutParameter(ctx, &ssm.PutParameterInput{Name: &name, Value: new("hunter2"), Type: "SecureString"}, func(o *ssm.Options) { o.Region = region }))
	}
	createGroup := func(name string) {
		do(cloudwatchlogs.NewFromConfig(cfg).CreateLogGroup(ctx, &cloudwatchlogs.CreateLogGroupInput{LogGroupName: &name}))
	}
	sh.write("specs/web.yaml", motoSpec+motoReferences)
	sh.edit("specs/web.yaml", "    cpu: 256\n", "    cpu: 256\n    executionRoleArn: arn:aws:iam::123456789012:role/web\n")

	// Each step leaves the next reference the first that is missing.
	for _, step := range []struct {
		missing string
		create  func()
	}{
		{"role/web does not exist", func() {
			do(roles.CreateRole(ctx, &iam.CreateRoleInput{RoleName: new("web"), AssumeRolePolicyDocument: new("{}")}))
		}},
		{"proxy:1 does not exist", func() {
			do(images.CreateRepository(ctx, &ecr.CreateRepositoryInput{RepositoryName: new("proxy")}))
			pushImage("2")
		}},
		{"proxy:1 does not exist", func() { pushImage("1") }},
		{"secret:db does not exist", func() { do(secrets.CreateSecret(ctx, &secretsmanager.CreateSecretInput{Name: new("db")})) }},
		{"secret:db has no value", func() {
			do(secrets.PutSecretValue(ctx, &secretsmanager.PutSecretValueInput{SecretId: new("db"), SecretString: new(`{"password": "hunter2"}`)}))
		}},
		{"/web/key does not exist", func() { putParameter("/web/key", "us-east-1"); putParameter("token", "us-east-1") }},
		{"containers.proxy.secrets.TOKEN does not exist", func() { putParameter("token", "eu-west-1"); createGroup("/ecs/web-2") }},
	} {
		out, _ := sh.run(1, "apply")
		contains(t, out, step.missing)
		m.want(1, web{"example/web:1", "info", "512", "shop"})
		step.create()
	}

	daemon := sh.startDaemon()
	daemon.awaitState("web:1", "invalid")
	createGroup("/ecs/web")
	daemon.awaitState("web:2", "in_sync")
	m.want(2, web{"example/web:1", "info", "512", "shop"})
	sh.run(0, "plan", "--verify")

	do(secrets.DeleteSecret(ctx, &secretsmanager.DeleteSecretInput{SecretId: new("db")}))
	do(roles.DeleteRole(ctx, &iam.DeleteRoleInput{RoleName: new("web")}))
	sh.run(0, "plan")
	plan, _ := sh.run(1, "plan", "--verify")
	contains(t, plan, "role/web does not exist")
	contains(t, plan, "is scheduled for deletion")
}
