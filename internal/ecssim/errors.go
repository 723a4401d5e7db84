package ecssim

import (
	"errors"
	"fmt"
)

const (
	codeClient           = "ClientException"
	codeInvalidParameter = "InvalidParameterException"
	codeSerialization    = "SerializationException"
	codeServer           = "ServerException"
	codeThrottling       = "ThrottlingException"
	codeAccessDenied     = "AccessDeniedException"
	codeNotImplemented   = "NotImplemented"
	codeCanceled         = "Canceled"
)

// apiError is a refusal in ECS's words.
type apiError struct {
	Code    string `json:"__type"`
	Message string `json:"message"`
}

func (e *apiError) Error() string { return e.Code + ": " + e.Message }

func refuse(code, format string, args ...any) error {
	return &apiError{Code: code, Message: fmt.Sprintf(format, args...)}
}

func asAPIError(err error) *apiError {
	if e, ok := errors.AsType[*apiError](err); ok {
		return e
	}
	return &apiError{Code: codeServer, Message: err.Error()}
}
