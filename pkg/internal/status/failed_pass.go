package status

import (
	"errors"
	"fmt"

	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// ErrInternal marks an error that is a bug of ours.
var ErrInternal = errors.New("internal error")

// OfError returns the verdict on a pass that ended in an error.
func OfError(err error) Verdict {
	code := CallFailed
	switch {
	case errors.Is(err, ErrInternal):
		code = InternalError
	case errors.Is(err, ecsapi.ErrDenied):
		code = AccessDenied
	}
	return Verdict{code, err.Error()}
}

// OfUnknownTarget returns the verdict on a spec whose target has no client.
func OfUnknownTarget(s *spec.Service) Verdict {
	return Because(UnknownTarget, "%s: there is no target %q; add it to the configuration's targets, or correct spec.target", s.Position, s.Key.Target)
}

// RecoverPanic turns a panic into an error, so that one pass cannot stop the rest.
func RecoverPanic(log *zap.Logger, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Error("recovered from a panic", zap.Any("cause", cause), zap.Stack("stack"))
			err = fmt.Errorf("%w (%v); please report it with the log", ErrInternal, cause)
		}
	}()
	return work()
}
