// Package awscall is what the adapters for AWS services share: credentials,
// quotas, deadlines, retries, and errors of one line that say what to do.
//
// An adapter makes its SDK client from a [Session]'s Config, describes its
// service in a [Service], and sends each request through [Do].
package awscall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
)

// LoadConfig reads the SDK's usual settings. Region, if set, overrides theirs.
// It makes no call.
func LoadConfig(ctx context.Context, region string) (aws.Config, error) {
	// The SDK keeps ten idle connections, fewer than a sweep uses at once.
	pooled := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) { t.MaxIdleConnsPerHost = 64 })
	cfg, err := config.LoadDefaultConfig(ctx, config.WithRegion(region), config.WithHTTPClient(pooled), config.WithLogger(logging.Nop{}))
	if err != nil {
		return aws.Config{}, fmt.Errorf("reading the AWS configuration: %w", err)
	}
	if cfg.Region == "" {
		return aws.Config{}, errors.New("no AWS region: set AWS_REGION, or the target's region in the configuration")
	}
	return cfg, nil
}

// Options describe one target.
type Options struct {
	// Region overrides the SDK's.
	Region string
	// RoleARN, if set, is assumed, with ExternalID if that is set.
	RoleARN, ExternalID string
	// OnRequest is told of each attempt at a call, and its [Code].
	OnRequest func(operation, code string)
}

// A Session is one account and region. Adapters that share one assume its role
// once between them. It is safe for concurrent use.
type Session struct {
	config aws.Config
	opts   Options
}

// NewSession returns a session that starts from cfg. It makes no call.
func NewSession(cfg aws.Config, opts Options) *Session {
	cfg.Region = cmp.Or(opts.Region, cfg.Region)
	if opts.RoleARN != "" {
		role := stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), opts.RoleARN, func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName = "ecsreconciler"
			if opts.ExternalID != "" {
				o.ExternalID = &opts.ExternalID
			}
		})
		cfg.Credentials = aws.NewCredentialsCache(timeoutProvider{role})
	}
	// Retries are ours, since each needs a token and some writes must have none.
	cfg.Retryer, cfg.RetryMaxAttempts = func() aws.Retryer { return aws.NopRetryer{} }, 0
	return &Session{config: cfg, opts: opts}
}

// Config is what to make an SDK client from. The SDK's own retries are off.
func (s *Session) Config() aws.Config { return s.config }

// timeoutProvider gives a provider a deadline. The cache in front of it drops the
// caller's, and has every later caller wait on the same attempt. It embeds the
// concrete type, whose other methods have the cache renew credentials ahead of time.
type timeoutProvider struct{ *stscreds.AssumeRoleProvider }

func (p timeoutProvider) Retrieve(ctx context.Context) (aws.Credentials, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return p.AssumeRoleProvider.Retrieve(ctx)
}

// CheckCredentials reports whether the session has credentials to sign with.
func (s *Session) CheckCredentials(ctx context.Context) error {
	provider := s.config.Credentials
	if provider == nil || aws.IsCredentialsProvider(provider, aws.AnonymousCredentials{}) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if _, err := provider.Retrieve(ctx); err != nil {
		return credentialsFailure(s.opts.RoleARN, err)
	}
	return nil
}
