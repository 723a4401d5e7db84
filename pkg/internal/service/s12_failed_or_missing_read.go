package service

import (
	"errors"
	"fmt"

	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// S12: a failed read is not an empty one. It ends that service's pass with an error, and
// the others go on. A service that is missing is reported, and never created.

// errInternal marks an error that is a bug of ours.
var errInternal = errors.New("internal error")

var errNoLiveRevision = errors.New("ECS cannot describe the live revision")

// failedPass returns the verdict on a pass that ended in an error.
func failedPass(err error) status.Verdict {
	code := status.CallFailed
	switch {
	case errors.Is(err, errNoLiveRevision):
		code = status.LiveRevisionNotFound
	case errors.Is(err, errInternal):
		code = status.InternalError
	case errors.Is(err, ecsapi.ErrDenied):
		code = status.AccessDenied
	}
	return status.Verdict{Code: code, Reason: err.Error()}
}

// recoverPanic turns a panic into an error, so that one service cannot stop the rest.
func recoverPanic(log *zap.Logger, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Error("recovered from a panic", zap.Any("cause", cause), zap.Stack("stack"))
			err = fmt.Errorf("%w (%v); please report it with the log", errInternal, cause)
		}
	}()
	return work()
}

// withoutLiveRevision returns the verdict on a service that [history.AsLive] rejects.
func withoutLiveRevision(key spec.Key, s *ecsapi.Service) status.Verdict {
	switch {
	case s == nil:
		return status.Because(status.ServiceNotFound, "cluster %q has no service %q; create it, or correct the spec's name, cluster or target", key.Cluster, key.Name)
	case s.Status != "ACTIVE":
		return status.Because(status.ServiceDeleted, "the service was deleted and is %s; create it again, or remove its spec", s.Status)
	case s.Controller == "ECS":
		return status.Because(status.NoDeployment, "ECS lists no deployment of the service; if this lasts, deploy a revision to it")
	default:
		return unsupportedController(s)
	}
}

func liveRevisionNotFound(s history.LiveService) error {
	return fmt.Errorf("%w %s; if this lasts, deploy one that exists", errNoLiveRevision, ecsapi.RevisionName(s.Primary().Revision))
}

// otherController leaves a service that another controller deploys alone, though it is still compared.
func otherController(f facts) (status.Verdict, *need) {
	if f.service.Controller == "ECS" {
		return notApplicable, nil
	}
	return unsupportedController(f.service.Service), nil
}

func unsupportedController(s *ecsapi.Service) status.Verdict {
	return status.Because(status.UnsupportedController, "the %s controller deploys this service, so drift is only reported; deploy what `ecsreconciler render` prints through it", s.Controller)
}
