// Package verify checks that the images, secrets, parameters, roles and log groups that a task
// definition refers to exist. A result is present, missing or unknown, and only missing is a
// reason not to deploy: our role and network are not the task's.
package verify

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/distribution/reference"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// An Extent says which references to check. Package reconcile documents them.
type Extent uint8

// The extents.
const (
	Changes Extent = iota
	Nothing
	All
)

// A Reference is a field of a task definition that names a resource.
type Reference struct {
	Path string
	ecsapi.Resource
	// Shown is the resource's name, or empty if that may be a secret in the wrong place (S13).
	Shown string
}

// Introduced returns the references of next to resources that live does not refer to.
func Introduced(next, live taskdef.Definition, scope taskdef.Scope) []Reference {
	before := References(live, scope)
	return slices.DeleteFunc(References(next, scope), func(r Reference) bool {
		return slices.ContainsFunc(before, func(b Reference) bool { return b.Resource == r.Resource })
	})
}

// References returns those of a definition that can be checked from the account and region in
// which it runs. That leaves out other registries, and other accounts' roles and parameters.
func References(d taskdef.Definition, scope taskdef.Scope) []Reference {
	var refs []Reference
	add := func(path string, r Reference) {
		if r.Path = path; r.Kind != "" {
			refs = append(refs, r)
		}
	}
	addSecrets := func(path string, secrets []types.Secret) {
		for _, s := range secrets {
			add(path+aws.ToString(s.Name), secretOrParameter(aws.ToString(s.ValueFrom), scope))
		}
	}
	in := d.Input()
	add("task.executionRoleArn", role(aws.ToString(in.ExecutionRoleArn), scope))
	add("task.taskRoleArn", role(aws.ToString(in.TaskRoleArn), scope))
	for _, c := range in.ContainerDefinitions {
		path := "containers." + aws.ToString(c.Name)
		add(path+".image", image(aws.ToString(c.Image)))
		addSecrets(path+".secrets.", c.Secrets)
		if login := c.RepositoryCredentials; login != nil {
			add(path+".repositoryCredentials.credentialsParameter", secret(aws.ToString(login.CredentialsParameter)))
		}
		if log := c.LogConfiguration; log != nil {
			add(path+".logConfiguration.options.awslogs-group", logGroup(log, scope))
			addSecrets(path+".logConfiguration.secretOptions.", log.SecretOptions)
		}
	}
	return refs
}

// Each function below returns the zero Reference for what it cannot check.

var ecrRegistry = regexp.MustCompile(`^(\d{12})\.dkr[.-]ecr(?:-fips)?\.([a-z\d-]+)\.(?:amazonaws\.com(?:\.cn)?|on\.aws)$`)

func image(text string) Reference {
	named, err := reference.ParseDockerRef(text) // which keeps a digest in place of a tag, or adds latest
	if err != nil {
		return Reference{}
	}
	registry := ecrRegistry.FindStringSubmatch(reference.Domain(named))
	if registry == nil {
		return Reference{}
	}
	r := ecsapi.Resource{Kind: ecsapi.ResourceImage, Account: registry[1], Region: registry[2], Name: reference.Path(named)}
	switch named := named.(type) {
	case reference.Digested:
		r.Version = named.Digest().String()
	case reference.Tagged:
		r.Version = named.Tag()
	}
	return Reference{Resource: r, Shown: text}
}

// role takes an ARN, or a name.
func role(text string, scope taskdef.Scope) Reference {
	if a, err := arn.Parse(text); text == "" || err == nil && a.AccountID != scope.Account {
		return Reference{}
	}
	return Reference{Resource: ecsapi.Resource{Kind: ecsapi.ResourceRole, Name: text[strings.LastIndexByte(text, '/')+1:]}, Shown: text}
}

func logGroup(log *types.LogConfiguration, scope taskdef.Scope) Reference {
	name := log.Options["awslogs-group"]
	if log.LogDriver != types.LogDriverAwslogs || name == "" || log.Options["awslogs-endpoint"] != "" ||
		slices.Contains([]string{"true", "t", "1"}, strings.ToLower(log.Options["awslogs-create-group"])) {
		return Reference{}
	}
	region := cmp.Or(log.Options["awslogs-region"], scope.Region)
	return Reference{Resource: ecsapi.Resource{Kind: ecsapi.ResourceLogGroup, Region: region, Name: name}, Shown: name}
}

func secretOrParameter(text string, scope taskdef.Scope) Reference {
	switch a, err := arn.Parse(text); {
	case err != nil: // a bare name is never a secret's
		return parameter(text, scope.Region)
	case a.Service == "ssm" && a.AccountID == scope.Account && strings.HasPrefix(a.Resource, "parameter/"):
		return parameter(strings.TrimPrefix(a.Resource, "parameter"), a.Region)
	default:
		return secret(text)
	}
}

// secret takes an ARN that ends in secret:<name>, or secret:<name>:<json-key>:<stage>:<id>.
func secret(text string) Reference {
	a, err := arn.Parse(text)
	parts := strings.Split(a.Resource, ":")
	if err != nil || a.Service != "secretsmanager" || parts[0] != "secret" || len(parts) != 2 && len(parts) != 5 {
		return Reference{}
	}
	stage := "AWSCURRENT"
	if len(parts) == 5 && parts[3]+parts[4] != "" {
		stage = parts[3]
	}
	a.Resource = "secret:" + parts[1]
	return Reference{Resource: ecsapi.Resource{Kind: ecsapi.ResourceSecret, Region: a.Region, Name: a.String(), Version: stage}, Shown: a.String()}
}

var (
	parameterName = regexp.MustCompile(`^[\w./-]+$`)
	// awsParameter is among AWS's own, which SSM serves and does not list.
	awsParameter = regexp.MustCompile(`(?i)^/?(aws|ssm)`)
	// plainPath has two parts or more, none of which mixes digits with both cases as a key would.
	plainPath = regexp.MustCompile(`^(/([a-z\d_.-]+|[A-Z\d_.-]+|[A-Za-z_.-]+)){2,}$`)
)

// parameter takes a name, with or without a version or label.
func parameter(text, region string) Reference {
	name, _, _ := strings.Cut(text, ":")
	if !parameterName.MatchString(name) || awsParameter.MatchString(name) {
		return Reference{}
	}
	return Reference{Resource: ecsapi.Resource{Kind: ecsapi.ResourceParameter, Region: region, Name: name}, Shown: plainPath.FindString(name)}
}
