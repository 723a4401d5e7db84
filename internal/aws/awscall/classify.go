package awscall

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

var (
	deniedCodes = []string{"AccessDeniedException", "AccessDenied"}
	badKeyCodes = []string{
		"UnrecognizedClientException", "InvalidSignatureException", "InvalidClientTokenId",
		"ExpiredTokenException", "ExpiredToken", "MissingAuthenticationTokenException",
	}
)

// Code names the result of a call, from a small set that suits a metric's label:
// "OK", AWS's error code, or a word for a call that got none.
func Code(err error) string {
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
	case HTTPStatus(err) != 0:
		return fmt.Sprint("HTTP", HTTPStatus(err))
	default:
		return "NetworkError"
	}
}

// messageOf returns AWS's own words, or else the innermost error's.
func messageOf(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return strings.TrimSuffix(api.ErrorMessage(), ".")
	}
	if status := HTTPStatus(err); status >= http.StatusMultipleChoices {
		return http.StatusText(status)
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err.Error()
}

// HTTPStatus returns the HTTP status of a failed call, or 0 if there was no answer.
func HTTPStatus(err error) int {
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && response.Response != nil && response.Response.Response != nil {
		return response.HTTPStatusCode()
	}
	return 0
}

// IsDenied reports whether IAM denied the call.
func IsDenied(err error) bool { return slices.Contains(deniedCodes, Code(err)) }

// IsThrottled reports whether the call was over a quota, and so had no effect.
func IsThrottled(err error) bool {
	return retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err) == aws.TrueTernary || HTTPStatus(err) == http.StatusTooManyRequests
}

// MessageContains looks in AWS's message, in any letter case, since most
// refusals share one error code.
func MessageContains(err error, text string) bool {
	api, ok := errors.AsType[smithy.APIError](err)
	return ok && strings.Contains(strings.ToLower(api.ErrorMessage()), strings.ToLower(text))
}

// IsTransient is the retry rule of calls that are safe to repeat. A call that
// hung has used up its time.
func IsTransient(err error) bool {
	return !errors.Is(err, context.DeadlineExceeded) && retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err) == aws.TrueTernary
}
