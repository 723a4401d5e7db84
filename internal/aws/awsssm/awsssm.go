// Package awsssm is the only code that calls SSM Parameter Store.
package awsssm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// quota is SSM's default for reads each second. Starting tasks draw on it too, for their secrets.
const quota = 40

// A Client is one account and region of SSM. It is safe for concurrent use.
type Client struct {
	api               methods
	calls             awscall.Service
	bucket, describes *awscall.Bucket
}

var _ reconcile.ParameterReader = (*Client)(nil)

type methods struct {
	GetParameters      awscall.Method[ssm.GetParametersInput, ssm.GetParametersOutput, ssm.Options]
	DescribeParameters awscall.Method[ssm.DescribeParametersInput, ssm.DescribeParametersOutput, ssm.Options]
}

// New returns a client that uses a share of the quota. It makes no call.
func New(session *awscall.Session, share float64) *Client {
	sdk := ssm.NewFromConfig(session.Config())
	return &Client{
		api:       methods{sdk.GetParameters, sdk.DescribeParameters},
		calls:     awscall.Service{Session: session, Name: "SSM", Namespace: "ssm"},
		bucket:    awscall.NewBucket(quota, quota, share),
		describes: awscall.NewBucket(describeQuota, describeQuota, share),
	}
}

// Parameters reads up to [reconcile.BatchSize] parameters, and leaves out those that do not
// exist. It never asks for one to be decrypted.
func (c *Client) Parameters(ctx context.Context, names []string) (map[string]reconcile.Parameter, error) {
	out, err := awscall.Do(ctx, c.calls, awscall.Idempotent("GetParameters", c.bucket), c.api.GetParameters, &ssm.GetParametersInput{Names: names})
	if err != nil {
		return nil, err
	}
	found := map[string]reconcile.Parameter{}
	for _, name := range names {
		i := slices.IndexFunc(out.Parameters, func(p types.Parameter) bool { return answers(p, name) })
		switch {
		case i >= 0 && out.Parameters[i].Type == types.ParameterTypeSecureString:
			found[name] = reconcile.Parameter{Version: out.Parameters[i].Version, Secure: true}
		case i >= 0:
			found[name] = reconcile.Parameter{Version: out.Parameters[i].Version, Value: strings.Clone(aws.ToString(out.Parameters[i].Value))}
		case !slices.Contains(out.InvalidParameters, name):
			return nil, awscall.Errorf(nil, nil, "SSM's reply says nothing of the parameter %s", name)
		}
	}
	return found, nil
}

// answers reports whether p is what was asked for by name or ARN. The reply has a version or
// a label apart from the name, and a name of one part may come back with or without its slash.
func answers(p types.Parameter, asked string) bool {
	selector := aws.ToString(p.Selector)
	if selector != "" {
		selector = ":" + selector[strings.LastIndexByte(selector, ':')+1:]
	}
	version := fmt.Sprint(":", p.Version) // moto leaves out the selector
	arn, name := aws.ToString(p.ARN), strings.TrimPrefix(aws.ToString(p.Name), "/")
	return slices.Contains([]string{arn + selector, arn + version, name + selector, name + version}, strings.TrimPrefix(asked, "/"))
}
