package verify

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

func TestWhatAReferenceNames(t *testing.T) {
	const (
		digest    = "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
		ecr       = "444455556666.dkr.ecr.eu-west-1.amazonaws.com/"
		secretARN = "arn:aws:secretsmanager:eu-west-1:123456789012:secret:prod/db-AbCdEf"
	)
	scope := taskdef.ScopeOf("arn:aws:ecs:us-east-1:123456789012:task-definition/web:1")
	source := func(text string) Reference { return secretOrParameter(text, scope) }
	logs := func(key, value string) Reference {
		return logGroup(&types.LogConfiguration{LogDriver: "awslogs", Options: map[string]string{"awslogs-group": "web", key: value}}, scope)
	}
	resource := func(kind ecsapi.ResourceKind, region, account, name, version string) ecsapi.Resource {
		return ecsapi.Resource{Kind: kind, Region: region, Account: account, Name: name, Version: version}
	}
	var unchecked ecsapi.Resource
	for name, c := range map[string]struct {
		got  Reference
		want ecsapi.Resource
	}{
		"no tag":                     {image(ecr + "team/web"), resource("image", "eu-west-1", "444455556666", "team/web", "latest")},
		"a tag and a digest":         {image(ecr + "web:1@" + digest), resource("image", "eu-west-1", "444455556666", "web", digest)},
		"another registry":           {image("public.ecr.aws/nginx/nginx:1"), unchecked},
		"a role with a path":         {role("arn:aws:iam::123456789012:role/apps/web", scope), resource("role", "", "", "web", "")},
		"another account's role":     {role("arn:aws:iam::444455556666:role/web", scope), unchecked},
		"a secret's key":             {source(secretARN + ":password::"), resource("secret", "eu-west-1", "", secretARN, "AWSCURRENT")},
		"a secret's stage":           {source(secretARN + "::AWSPREVIOUS:"), resource("secret", "eu-west-1", "", secretARN, "AWSPREVIOUS")},
		"a secret's version":         {source(secretARN + ":::0123"), resource("secret", "eu-west-1", "", secretARN, "")},
		"a parameter's version":      {source("/prod/key:3"), resource("parameter", "us-east-1", "", "/prod/key", "")},
		"a parameter's ARN":          {source("arn:aws:ssm:eu-west-1:123456789012:parameter/prod/key"), resource("parameter", "eu-west-1", "", "/prod/key", "")},
		"a shared parameter":         {source("arn:aws:ssm:us-east-1:444455556666:parameter/prod/key"), unchecked},
		"a secret by way of SSM":     {source("/aws/reference/secretsmanager/db"), unchecked},
		"logs in another region":     {logs("awslogs-region", "eu-west-1"), resource("log group", "eu-west-1", "", "web", "")},
		"a log group that ECS makes": {logs("awslogs-create-group", "true"), unchecked},
		"logs at another endpoint":   {logs("awslogs-endpoint", "https://logs.example"), unchecked},
	} {
		if c.got.Resource != c.want {
			t.Errorf("%s: got %+v, want %+v", name, c.got.Resource, c.want)
		}
	}
	for name, shown := range map[string]bool{"/prod/db/PASSWORD": true, "/Prod/api-v2/key": true, "hunter2": false, "/hunter2": false, "/wJalr7XUtn/K7MDENG": false} {
		if got := source(name).Shown; (got != "") != shown {
			t.Errorf("the parameter %s is shown as %q", name, got)
		}
	}
}
