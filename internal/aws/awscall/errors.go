package awscall

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/smithy-go"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// A failure is an SDK error in one line, free of the request id that would make
// each occurrence look new.
type failure struct {
	text  string
	kind  error // one of reconcile's, or nil
	cause error
}

func (f *failure) Error() string        { return f.text }
func (f *failure) Is(target error) bool { return f.kind != nil && errors.Is(f.kind, target) }
func (f *failure) Unwrap() error        { return f.cause }

// Errorf returns an error of one line that wraps cause and, for [errors.Is], is
// also kind. Either may be nil.
func Errorf(kind, cause error, format string, args ...any) error {
	return &failure{text: strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " "), kind: kind, cause: cause}
}

// explain says what a failed call means.
func (s Service) explain(op string, err error) error {
	code, message := Code(err), messageOf(err)
	_, invalid := errors.AsType[smithy.InvalidParamsError](err)
	switch {
	case IsDenied(err):
		return Errorf(reconcile.ErrDenied, err, "%s:%s was denied (%s); grant it as docs/deploy.md shows", s.Namespace, op, s.withoutResource(message))
	case slices.Contains(badKeyCodes, code):
		return Errorf(reconcile.ErrCredentials, err, "AWS does not accept the credentials (%s); renew them", message)
	case IsThrottled(err):
		return Errorf(nil, err, "%s is throttling %s; lower apiShare, or have the quota raised", s.Name, op)
	case errors.Is(err, context.DeadlineExceeded):
		return Errorf(nil, err, "%s got no answer in %s; check the network path to %s", op, callTimeout, s.Name)
	case invalid, HTTPStatus(err) == http.StatusBadRequest && (s.IsTemporary == nil || !s.IsTemporary(err)):
		return Errorf(reconcile.ErrRefused, err, "%s refused %s: %s", s.Name, op, message)
	case HTTPStatus(err) == 0:
		return Errorf(nil, err, "%s could not reach %s (%s); check the network and AWS_ENDPOINT_URL", op, s.Name, message)
	default:
		return Errorf(nil, err, "%s failed with %s: %s", op, code, message)
	}
}

// withoutResource drops the ARN from a denial, so that one missing permission
// reads the same for every resource and can be reported once.
func (s Service) withoutResource(message string) string {
	return regexp.MustCompile(` on resource: arn:[^:]*:`+regexp.QuoteMeta(s.Namespace)+`:\S*`).ReplaceAllString(message, "")
}

func credentialsFailure(role string, err error) error {
	_, fromAWS := errors.AsType[smithy.APIError](err)
	switch {
	case role != "":
		return Errorf(reconcile.ErrCredentials, err, "cannot assume %s (%s); check the credentials, the role's trust policy and externalId", role, messageOf(err))
	case fromAWS || !strings.Contains(err.Error(), "IMDS"):
		return Errorf(reconcile.ErrCredentials, err, "cannot get AWS credentials (%s); check AWS_PROFILE, or sign in again", messageOf(err))
	default: // the instance's role is the last place that the SDK looks
		return Errorf(reconcile.ErrCredentials, err, "no AWS credentials: set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or run with a task role")
	}
}
