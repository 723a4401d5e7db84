package awscall_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// The tests of awsecs cover ECS. This one has STS stand for any other service.
func TestFailuresOfAnotherService(t *testing.T) {
	for _, c := range []struct {
		status        int
		code, message string
		attempts      int
		kind          error
		want          string
	}{
		{403, "AccessDenied", "Not allowed on resource: arn:aws:sts::123456789012:self", 1, reconcile.ErrDenied,
			"sts:GetCallerIdentity was denied (Not allowed); grant it as docs/deploy.md shows"},
		{403, "InvalidClientTokenId", "No such key.", 1, reconcile.ErrDenied, "AWS does not accept the credentials (No such key); renew them"},
		{400, "ValidationError", "Not\ntoday.", 1, reconcile.ErrRefused, "STS refused GetCallerIdentity: Not today"},
		{400, "Throttling", "Rate exceeded", 4, nil, "STS is throttling GetCallerIdentity; lower apiShare, or have the quota raised"},
		{500, "InternalFailure", "Sorry", 4, nil, "GetCallerIdentity failed with InternalFailure: Sorry"},
	} {
		t.Run(c.code, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				sent := 0
				reply := smithyhttp.ClientDoFunc(func(*http.Request) (*http.Response, error) {
					sent++
					body := fmt.Sprintf("<ErrorResponse><Error><Code>%s</Code><Message>%s</Message></Error></ErrorResponse>", c.code, c.message)
					return &http.Response{StatusCode: c.status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}, nil
				})
				var reported []string
				session := awscall.NewSession(aws.Config{
					Region: "us-east-1", BaseEndpoint: new("http://127.0.0.1:1"), HTTPClient: reply,
					Credentials:      credentials.NewStaticCredentialsProvider("dummy", "dummy", ""),
					RetryMaxAttempts: 10, // as AWS_MAX_ATTEMPTS sets it; it must add no request
				}, awscall.Options{OnRequest: func(operation, code string) { reported = append(reported, operation+" "+code) }})

				_, err := awscall.Do(t.Context(), awscall.Service{Session: session, Name: "STS", Namespace: "sts"},
					awscall.Idempotent("GetCallerIdentity", awscall.NewBucket(10, 1, 0.5)),
					sts.NewFromConfig(session.Config()).GetCallerIdentity, &sts.GetCallerIdentityInput{})

				if err == nil || err.Error() != c.want {
					t.Errorf("got %v, want %s", err, c.want)
				}
				for _, kind := range []error{reconcile.ErrDenied, reconcile.ErrRefused} {
					if got, want := errors.Is(err, kind), errors.Is(c.kind, kind); got != want {
						t.Errorf("is %q: got %v, want %v", kind, got, want)
					}
				}
				if want := slices.Repeat([]string{"GetCallerIdentity " + c.code}, c.attempts); sent != c.attempts || !slices.Equal(reported, want) {
					t.Errorf("sent %d requests and reported %q, want %q", sent, reported, want)
				}
			})
		})
	}
}
