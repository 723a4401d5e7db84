package awsssm

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

const (
	// describeQuota is SSM's default for DescribeParameters each second.
	describeQuota = 3
	// A filter takes 50 names, and a parameter can need two.
	describeBatch = 25
	// A filtered page can be empty, and still not the last.
	maxPages = 50
)

// CheckResources says whether parameters exist. See [reconcile.ResourceChecker]. It does not use
// GetParameters, since the right to call that is the right to decrypt them.
func (c *Client) CheckResources(ctx context.Context, resources []reconcile.Resource) []error {
	var errs []error
	var found []string
	var err error
	for batch := range slices.Chunk(resources, describeBatch) {
		if !errors.Is(err, context.DeadlineExceeded) {
			found, err = c.describe(ctx, batch)
		}
		for _, r := range batch {
			switch {
			case slices.Contains(found, strings.TrimPrefix(r.Name, "/")):
				errs = append(errs, nil)
			case err != nil:
				errs = append(errs, err)
			default:
				errs = append(errs, reconcile.ErrMissing)
			}
		}
	}
	return errs
}

// describe returns the names that exist, less any leading slash. A name of one part is the same
// parameter with or without it.
func (c *Client) describe(ctx context.Context, batch []reconcile.Resource) (found []string, err error) {
	var names []string
	for _, r := range batch {
		name := strings.TrimPrefix(r.Name, "/")
		if names = append(names, "/"+name); !strings.Contains(name, "/") {
			names = append(names, name)
		}
	}
	describe := c.api.DescribeParameters.With(func(o *ssm.Options) { o.Region = batch[0].Region })
	in := &ssm.DescribeParametersInput{
		MaxResults: new(int32(50)), ParameterFilters: []types.ParameterStringFilter{{Key: new("Name"), Option: new("Equals"), Values: names}},
	}
	for range maxPages {
		out, err := awscall.Do(ctx, c.calls, awscall.Idempotent("DescribeParameters", c.describes), describe, in)
		if err != nil {
			return found, err
		}
		for _, p := range out.Parameters {
			found = append(found, strings.TrimPrefix(aws.ToString(p.Name), "/"))
		}
		if in.NextToken = out.NextToken; aws.ToString(in.NextToken) == "" || len(found) >= len(batch) {
			return found, nil
		}
	}
	return found, awscall.Errorf(nil, nil, "DescribeParameters had not ended after %d pages", maxPages)
}
