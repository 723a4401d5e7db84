package taskdef

import (
	_ "crypto/sha256" // an image's digest is valid only if its algorithm is linked in
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/distribution/reference"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/checks"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

// ECS registers most malformed ARNs and image names, and the tasks then fail to start.
// No message quotes one, since a password may have been written in its place (S13).

// resourcePrefixes are how each service's resources begin.
var resourcePrefixes = map[string]string{"iam": "role/", "secretsmanager": "secret:", "ssm": "parameter/", "s3": ""}

var (
	partitionPattern = regexp.MustCompile(`^aws(-[a-z]+)*$`)
	regionPattern    = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-\d+$`)
	accountPattern   = regexp.MustCompile(`^\d{12}$`)
	// A parameter may be followed by a version or a label.
	// One that stands for a secret has that secret's name in it.
	parameterPattern = regexp.MustCompile(`^([\w./-]+|/aws/reference/secretsmanager/[\w./+=@!-]+)(:[\w.-]+)?$`)
	// A secret's name may be followed by a JSON key, which can have a space or a $ in it.
	notInResource = regexp.MustCompile(`[\t\n{}<>]|^(secret:)?[^:]*[ $]| $`)
	ecrPattern    = regexp.MustCompile(`^([^./]*)\.dkr[.-]ecr(?:-fips)?\.([^./]*)\.`)
)

func (v *validator) checkAddresses(path string, c *tree.Node) {
	v.checkImage(path+".image", c.Str("image"))
	for _, secret := range c.All("secrets") {
		v.checkSecretSource(path+".secrets."+secret.Key, secret.Text)
	}
	for _, secret := range c.All("logConfiguration", "secretOptions") {
		v.checkSecretSource(path+".logConfiguration.secretOptions."+secret.Key, secret.Text)
	}
	if credentials := c.Str("repositoryCredentials", "credentialsParameter"); isARN(credentials) {
		v.checkARN(path+".repositoryCredentials.credentialsParameter", credentials, "secretsmanager")
	}
	for _, file := range c.All("environmentFiles") {
		v.checkARN(path+".environmentFiles."+file.Key, file.Str("value"), "s3")
	}
}

func isARN(text string) bool { return strings.HasPrefix(strings.ToLower(text), "arn:") }

func (v *validator) checkSecretSource(path, source string) {
	if isARN(source) {
		v.checkARN(path, source, "secretsmanager", "ssm")
	} else if !parameterPattern.MatchString(source) {
		v.warn(checks.ParameterName, path, "is neither an ARN nor the name of an SSM parameter, which has only letters, digits and _.-/; correct it")
	}
}

// checkARN checks that text is the ARN of a resource in one of some services.
func (v *validator) checkARN(path, text string, services ...string) {
	a, err := arn.Parse(text)
	var fault string
	switch regional := a.Service != "iam" && a.Service != "s3"; {
	case err != nil:
		fault = "write it as arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE"
	case !partitionPattern.MatchString(a.Partition):
		fault = "its second part must be a partition, such as aws"
	case !slices.Contains(services, a.Service):
		fault = "its third part must be " + strings.Join(services, " or ")
	case regional && !regionPattern.MatchString(a.Region):
		fault = "its fourth part must be a region, such as us-east-1"
	case a.Service != "s3" && !isPublicParameter(a) && !accountPattern.MatchString(a.AccountID):
		fault = "its fifth part must be an account of 12 digits"
	case !strings.HasPrefix(a.Resource, resourcePrefixes[a.Service]):
		fault = "its last part must start with " + resourcePrefixes[a.Service]
	case a.Service != "s3" && notInResource.MatchString(a.Resource):
		fault = "its last part has a space or a placeholder in it; write the name out"
	default:
		return
	}
	v.warn(checks.ARNFormat, path, "is not a valid ARN here; %s", fault)
}

func isPublicParameter(a arn.ARN) bool {
	return a.AccountID == "" && strings.HasPrefix(a.Resource, "parameter/aws/")
}

func (v *validator) checkImage(path, image string) {
	if image == "" { // reported as a required field
		return
	}
	ecr := ecrPattern.FindStringSubmatch(image)
	if _, err := reference.ParseNormalizedNamed(image); err != nil {
		v.warn(checks.ImageFormat, path, "is not the name of an image; write [REGISTRY/]REPOSITORY[:TAG][@DIGEST], with the repository in lower case")
	} else if ecr != nil && (!accountPattern.MatchString(ecr[1]) || !regionPattern.MatchString(ecr[2])) {
		v.warn(checks.ImageFormat, path, "is not in a registry of ECR's; start it with an account of 12 digits and a region, as in 123456789012.dkr.ecr.us-east-1")
	}
	if ecr != nil {
		v.checkFargateRole(path, "an image in ECR")
	}
}
