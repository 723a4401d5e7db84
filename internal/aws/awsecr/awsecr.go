// Package awsecr is the only code that calls ECR.
package awsecr

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/aws-sdk-go-v2/service/ecr/types"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// quota is how many calls to make each second. AWS publishes none for these.
const quota = 20

// A Client is one account's ECR. It is safe for concurrent use.
type Client struct {
	api    methods
	calls  awscall.Service
	bucket *awscall.Bucket
}

type methods struct {
	DescribeImages                awscall.Method[ecr.DescribeImagesInput, ecr.DescribeImagesOutput, ecr.Options]
	DescribePullThroughCacheRules awscall.Method[ecr.DescribePullThroughCacheRulesInput, ecr.DescribePullThroughCacheRulesOutput, ecr.Options]
}

// New returns a client that uses a share of the quota. It makes no call.
func New(session *awscall.Session, share float64) *Client {
	sdk := ecr.NewFromConfig(session.Config())
	return &Client{
		api:    methods{sdk.DescribeImages, sdk.DescribePullThroughCacheRules},
		calls:  awscall.Service{Session: session, Name: "ECR", Namespace: "ecr"},
		bucket: awscall.NewBucket(quota, quota, share),
	}
}

// CheckResources says whether images exist. See [reconcile.ResourceChecker].
func (c *Client) CheckResources(ctx context.Context, resources []reconcile.Resource) []error {
	return awscall.CheckEach(ctx, resources, c.check)
}

func (c *Client) check(ctx context.Context, image reconcile.Resource) error {
	id := types.ImageIdentifier{ImageTag: &image.Version}
	if strings.Contains(image.Version, ":") {
		id = types.ImageIdentifier{ImageDigest: &image.Version}
	}
	_, err := awscall.Do(ctx, c.calls, awscall.Idempotent("DescribeImages", c.bucket), c.api.DescribeImages.With(in(image.Region)),
		&ecr.DescribeImagesInput{RegistryId: &image.Account, RepositoryName: &image.Name, ImageIds: []types.ImageIdentifier{id}})
	if code := awscall.Code(err); code != "ImageNotFoundException" && code != "RepositoryNotFoundException" {
		return err
	}
	switch cached, err := c.isBehindCache(ctx, image); {
	case err != nil:
		return err
	case cached:
		return awscall.Errorf(reconcile.ErrRefused, nil, "%s is in a pull-through cache, which has an image only once it has been pulled", image.Name)
	default:
		return reconcile.ErrMissing
	}
}

// isBehindCache reports whether a pull-through cache rule covers an image's repository.
func (c *Client) isBehindCache(ctx context.Context, image reconcile.Resource) (bool, error) {
	// A registry can have 50 rules, so one page holds them all.
	out, err := awscall.Do(ctx, c.calls, awscall.Idempotent("DescribePullThroughCacheRules", c.bucket), c.api.DescribePullThroughCacheRules.With(in(image.Region)),
		&ecr.DescribePullThroughCacheRulesInput{RegistryId: &image.Account, MaxResults: new(int32(1000))})
	if isUnimplemented(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return slices.ContainsFunc(out.PullThroughCacheRules, func(rule types.PullThroughCacheRule) bool {
		prefix := strings.TrimSuffix(aws.ToString(rule.EcrRepositoryPrefix), "/")
		return prefix == "ROOT" || strings.HasPrefix(image.Name, prefix+"/")
	}), nil
}

// isUnimplemented recognizes an emulator, such as moto, that has no caches. It answers with
// a bare HTTP 500, where ECR would name an error.
func isUnimplemented(err error) bool {
	return awscall.HTTPStatus(err) == http.StatusInternalServerError && slices.Contains([]string{"HTTP500", "UnknownError"}, awscall.Code(err))
}

func in(region string) func(*ecr.Options) { return func(o *ecr.Options) { o.Region = region } }
