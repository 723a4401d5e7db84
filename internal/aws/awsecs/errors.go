package awsecs

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

var (
	deniedCodes = []string{"AccessDeniedException", "AccessDenied"}
	badKeyCodes = []string{
		"UnrecognizedClientException", "InvalidSignatureException", "InvalidClientTokenId",
		"ExpiredTokenException", "ExpiredToken", "MissingAuthenticationTokenException",
	}
	// These are about the moment, not the request. The next read shows what happened.
	passingCodes = []string{"ServiceNotFoundException", "ServiceNotActiveException", "ClusterNotFoundException", "ConflictException"}
)

// onResource is left out of a denial, so that one missing permission reads the
// same for every service and can be said once.
var onResource = regexp.MustCompile(` on resource: arn:[^:]*:ecs:\S*`)

// A failure is an SDK error in one line, free of the request id that would make
// each occurrence look new.
type failure struct {
	text  string
	kind  error // one of reconcile's, or nil
	cause error
}

func (f *failure) Error() string        { return f.text }
func (f *failure) Is(target error) bool { return target == f.kind }
func (f *failure) Unwrap() error        { return f.cause }

func fail(kind, cause error, format string, args ...any) error {
	return &failure{text: strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " "), kind: kind, cause: cause}
}

// explain says what a failed call means.
func explain(op string, err error) error {
	code, message := codeOf(err), messageOf(err)
	_, invalid := errors.AsType[smithy.InvalidParamsError](err)
	switch {
	case slices.Contains(deniedCodes, code):
		return fail(reconcile.ErrDenied, err, "ecs:%s was denied (%s); grant it as docs/deploy.md shows", op, onResource.ReplaceAllString(message, ""))
	case slices.Contains(badKeyCodes, code):
		return fail(reconcile.ErrDenied, err, "AWS does not accept the credentials (%s); renew them", message)
	case throttled(err):
		return fail(nil, err, "ECS is throttling %s; lower apiShare, or have the quota raised", op)
	case errors.Is(err, context.DeadlineExceeded):
		return fail(nil, err, "%s got no answer in %s; check the network path to ECS", op, callTimeout)
	case invalid, statusOf(err) == http.StatusBadRequest && !collided(err) && !slices.Contains(passingCodes, code):
		return fail(reconcile.ErrRefused, err, "ECS refused %s: %s", op, message)
	case statusOf(err) == 0:
		return fail(nil, err, "%s could not reach ECS (%s); check the network and AWS_ENDPOINT_URL", op, message)
	default:
		return fail(nil, err, "%s failed with %s: %s", op, code, message)
	}
}

func credentialsFailure(role string, err error) error {
	_, fromAWS := errors.AsType[smithy.APIError](err)
	switch {
	case role != "":
		return fail(reconcile.ErrDenied, err, "cannot assume %s (%s); check the credentials, the role's trust policy and externalId", role, messageOf(err))
	case fromAWS || !strings.Contains(err.Error(), "IMDS"):
		return fail(reconcile.ErrDenied, err, "cannot get AWS credentials (%s); check AWS_PROFILE, or sign in again", messageOf(err))
	default: // the instance's role is the last place that the SDK looks
		return fail(reconcile.ErrDenied, err, "no AWS credentials: set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or run with a task role")
	}
}

// codeOf names the result of a call, from a small set that suits a metric's label.
func codeOf(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return api.ErrorCode()
	}
	switch {
	case err == nil:
		return "OK"
	case errors.Is(err, context.DeadlineExceeded):
		return "Timeout"
	case errors.Is(err, context.Canceled):
		return "Canceled"
	case statusOf(err) != 0:
		return fmt.Sprint("HTTP", statusOf(err))
	default:
		return "NetworkError"
	}
}

// messageOf returns ECS's own words, or else the innermost error's.
func messageOf(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return strings.TrimSuffix(api.ErrorMessage(), ".")
	}
	if status := statusOf(err); status >= http.StatusMultipleChoices {
		return http.StatusText(status)
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err.Error()
}

// statusOf returns the HTTP status of a failed call, or 0 if there was no answer.
func statusOf(err error) int {
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && response.Response != nil && response.Response.Response != nil {
		return response.HTTPStatusCode()
	}
	return 0
}

func throttled(err error) bool {
	return retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err) == aws.TrueTernary || statusOf(err) == http.StatusTooManyRequests
}

// collided reports that another registration in the same family got in the way.
func collided(err error) bool { return says(err, "Too many concurrent attempts") }

// says looks in ECS's message, since most refusals share one error code.
func says(err error, text string) bool {
	api, ok := errors.AsType[smithy.APIError](err)
	return ok && strings.Contains(strings.ToLower(api.ErrorMessage()), strings.ToLower(text))
}

// transient is the retry rule of calls that are safe to repeat. A call that
// hung has used up its time.
func transient(err error) bool {
	return !errors.Is(err, context.DeadlineExceeded) && retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err) == aws.TrueTernary
}
