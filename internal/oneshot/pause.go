package oneshot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsecs"
	"github.com/ecsreconciler/ecsreconciler/internal/catalog"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/internal/targets"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// lookupTimeout keeps on-call from waiting minutes on a git server that hangs.
const lookupTimeout = 20 * time.Second

// Pause stops writes to the job's one service for a time or, if that is zero,
// until it is resumed.
func (j Job) Pause(ctx context.Context, length time.Duration) error {
	s, err := j.locate(ctx)
	if err != nil {
		return err
	}
	var until time.Time
	end := "it is resumed"
	if length > 0 {
		// The tag holds whole seconds.
		until = time.Now().Add(length + time.Second - 1).Truncate(time.Second)
		end = until.UTC().Format(time.RFC3339)
	}
	if err := s.client.Pause(ctx, s.service, until); err != nil {
		return err
	}
	j.Out.Linef("Paused %s until %s. Drift is still reported.", report.Name(s.key), end)
	return nil
}

// Resume undoes Pause.
func (j Job) Resume(ctx context.Context) error {
	s, err := j.locate(ctx)
	if err != nil {
		return err
	}
	// Untag even if the read showed no tag: it may have missed a very recent pause.
	if err := s.client.Resume(ctx, s.service); err != nil {
		return err
	}
	if _, tagged := s.service.Tags[reconcile.PauseTag]; tagged {
		j.Out.Linef("Resumed %s.", report.Name(s.key))
	} else {
		j.Out.Linef("%s is not paused.", report.Name(s.key))
	}
	return nil
}

// A lookup is the result of looking for a service in one target.
type lookup struct {
	key     spec.Key
	client  *awsecs.Client
	service *reconcile.Service
	err     error
}

var errNoService = errors.New("ECS has no service")

// locate finds the job's one service. It reads the source only for a name
// without a cluster, so that on-call can pause while git is down.
func (j Job) locate(ctx context.Context) (lookup, error) {
	key, err := catalog.ParseName(j.Names[0])
	switch {
	case err != nil:
		return lookup{}, err
	case key.Cluster == "":
		readCtx, cancel := context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
		found, err := j.read(readCtx, catalog.Catalog.Exactly)
		if err != nil {
			return lookup{}, fmt.Errorf("%w (CLUSTER/%s needs no spec)", err, key.Name)
		}
		key = found.Services[0].Key
	case key.Target == "" && len(j.Config.Targets) > 1:
		return j.search(ctx, key)
	case key.Target == "":
		key.Target = spec.DefaultTarget
	}
	s := j.findInTarget(ctx, key)
	return s, s.err
}

func (j Job) findInTarget(ctx context.Context, key spec.Key) lookup {
	client, err := targets.Connect(ctx, j.Config, key.Target)
	if err != nil {
		return lookup{key: key, err: err}
	}
	services, err := client.Services(ctx, key.Cluster, []string{key.Name})
	service := services[key.Name]
	if err == nil && (service == nil || service.Status != "ACTIVE") {
		err = fmt.Errorf("%w %s/%s; check the name, the region and the account", errNoService, key.Cluster, key.Name)
	}
	if err != nil {
		err = targets.WrapError(j.Config, key.Target, err)
	}
	return lookup{key, client, service, err}
}

// search looks in every target. It does not guess: pausing a namesake would
// leave on-call believing that the real service is safe.
func (j Job) search(ctx context.Context, key spec.Key) (lookup, error) {
	names := targets.Names(j.Config)
	lookups := make([]lookup, len(names))
	var wg sync.WaitGroup
	for i, name := range names {
		wg.Go(func() { lookups[i] = j.findInTarget(ctx, spec.Key{Target: name, Cluster: key.Cluster, Name: key.Name}) })
	}
	wg.Wait()

	var found []lookup
	var keys []spec.Key
	for _, s := range lookups {
		switch {
		case errors.Is(s.err, errNoService), s.client == nil && targets.IsImplicitDefault(j.Config, s.key.Target):
		case s.err != nil:
			return s, fmt.Errorf("%w (TARGET/%s asks only one target)", s.err, j.Names[0])
		case !slices.ContainsFunc(found, func(other lookup) bool { return other.service.ARN == s.service.ARN }):
			found, keys = append(found, s), append(keys, s.key)
		}
	}
	switch len(found) {
	case 0:
		return lookup{}, fmt.Errorf("%w %s in any target (%s); check the name", errNoService, j.Names[0], list(names))
	case 1:
		return found[0], nil
	default:
		return lookup{}, catalog.Ambiguous(j.Names[0], keys)
	}
}
