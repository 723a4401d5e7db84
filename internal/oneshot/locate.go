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
	"github.com/ecsreconciler/ecsreconciler/internal/targets"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// sourceTimeout keeps on-call from waiting minutes on a git server that hangs.
const sourceTimeout = 20 * time.Second

var errNoService = errors.New("ECS has no service")

// A located is the result of looking for a service in one target.
type located struct {
	key     spec.Key
	client  *awsecs.Client
	service *reconcile.Service
	err     error
}

// A locator finds services in ECS. It reads the source, and connects to each target, at most once.
type locator struct {
	Job
	specs   func() (catalog.Catalog, error)
	clients map[string]func() (*awsecs.Client, error)
}

func (j Job) newLocator(ctx context.Context) locator {
	l := locator{Job: j, clients: map[string]func() (*awsecs.Client, error){}}
	l.specs = sync.OnceValues(func() (catalog.Catalog, error) {
		ctx, cancel := context.WithTimeout(ctx, sourceTimeout)
		defer cancel()
		return catalog.Read(ctx, j.Config)
	})
	for _, name := range targets.Names(j.Config) {
		l.clients[name] = sync.OnceValues(func() (*awsecs.Client, error) { return targets.Connect(ctx, j.Config, name) })
	}
	return l
}

// locate finds a service by name. It reads the source only for a name
// without a cluster, so that on-call can pause while git is down.
func (l locator) locate(ctx context.Context, name string) (located, error) {
	key, err := catalog.ParseName(name)
	switch {
	case err != nil:
		return located{}, err
	case key.IsTask():
		return located{}, notAService(name)
	case key.Cluster == "":
		if key, err = l.keyInSpecs(name); err != nil {
			return located{}, fmt.Errorf("%w (CLUSTER/%s needs no spec)", err, name)
		} else if key.IsTask() {
			return located{}, notAService(name)
		}
	case key.Target == "" && len(l.Config.Targets) > 1:
		return l.search(ctx, key, name)
	case key.Target == "":
		key.Target = spec.DefaultTarget
	}
	s := l.findInTarget(ctx, key)
	return s, s.err
}

func notAService(name string) error {
	return fmt.Errorf("%s is a Task, which has no deployments or tags of its own; name the service in its imageFrom, since it follows that one's deploys, rollbacks and pauses", name)
}

func (l locator) keyInSpecs(name string) (spec.Key, error) {
	all, err := l.specs()
	if err != nil {
		return spec.Key{}, err
	}
	found, err := l.explainUnknownName(all.Exactly([]string{name}))
	if err != nil {
		return spec.Key{}, err
	}
	return found.Services[0].Key, nil
}

func (l locator) findInTarget(ctx context.Context, key spec.Key) located {
	if err := targets.Known(l.Config, key.Target); err != nil {
		return located{key: key, err: err}
	}
	client, err := l.clients[key.Target]()
	if err != nil {
		return located{key: key, err: err}
	}
	services, err := client.Services(ctx, key.Cluster, []string{key.Name})
	service := services[key.Name]
	if err == nil && (service == nil || service.Status != "ACTIVE") {
		err = fmt.Errorf("%w %s/%s; check the name, the region and the account", errNoService, key.Cluster, key.Name)
	}
	if err != nil {
		err = targets.WrapError(l.Config, key.Target, err)
	}
	return located{key, client, service, err}
}

// search looks in every target. It does not guess: pausing a namesake would
// leave on-call believing that the real service is safe.
func (l locator) search(ctx context.Context, key spec.Key, name string) (located, error) {
	names := targets.Names(l.Config)
	results := make([]located, len(names))
	var wg sync.WaitGroup
	for i, target := range names {
		wg.Go(func() {
			results[i] = l.findInTarget(ctx, spec.Key{Target: target, Cluster: key.Cluster, Name: key.Name})
		})
	}
	wg.Wait()

	var found []located
	var keys []spec.Key
	for _, s := range results {
		switch {
		case errors.Is(s.err, errNoService), s.client == nil && targets.IsImplicitDefault(l.Config, s.key.Target):
		case s.err != nil:
			return s, fmt.Errorf("%w (TARGET/%s asks only one target)", s.err, name)
		case !slices.ContainsFunc(found, func(other located) bool { return other.service.ARN == s.service.ARN }):
			found, keys = append(found, s), append(keys, s.key)
		}
	}
	switch len(found) {
	case 0:
		return located{}, fmt.Errorf("%w %s in any target (%s); check the name", errNoService, name, list(names))
	case 1:
		return found[0], nil
	default:
		return located{}, catalog.Ambiguous(name, keys)
	}
}
