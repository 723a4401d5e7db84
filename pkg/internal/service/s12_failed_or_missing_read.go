package service

import (
	"errors"
	"fmt"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// S12: a failed read is not an empty one. It ends that service's pass with an error, and
// the others go on. A service that is missing is reported, unless its spec has it created.

var errNoLiveRevision = errors.New("ECS cannot describe the live revision")

// failedPass returns the verdict on a pass that ended in an error.
func failedPass(err error) status.Verdict {
	if errors.Is(err, errNoLiveRevision) {
		return status.Verdict{Code: status.LiveRevisionNotFound, Reason: err.Error()}
	}
	return status.OfError(err)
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
