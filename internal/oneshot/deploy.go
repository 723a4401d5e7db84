package oneshot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/catalog"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// DeployOptions adjust [Job.Deploy].
type DeployOptions struct {
	// Images are CONTAINER=REF, and External are PATH=VALUE.
	Images, External []string
	WithSpec, NoWait bool
	Timeout          time.Duration
}

// Deploy gives the named service new images. It returns nil only if they ran to completion or,
// with NoWait, were sent.
func (j Job) Deploy(ctx context.Context, opts DeployOptions) error {
	images, err := imagesIn(opts.Images)
	if err != nil {
		return err
	}
	values, err := valuesIn(opts.External)
	if err != nil {
		return err
	}
	var r *reconcile.Reconciler
	var key spec.Key
	if opts.WithSpec {
		r, key, err = j.reconcilerOfAll(ctx)
	} else {
		r, key, err = j.reconcilerOfOne(ctx, slices.Sorted(maps.Keys(values)))
	}
	if err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, opts.Timeout)
	defer cancel()
	revision, err := r.Deploy(ctx, key, reconcile.DeployOptions{
		Images: images, Values: values, WithSpec: opts.WithSpec, NoWait: opts.NoWait, OnProgress: j.progressOf(key),
	})
	switch {
	case err != nil:
		return explainStop(ctx, err, opts.Timeout)
	case opts.NoWait && (opts.WithSpec || len(values) > 0): // the images may have been there already
		j.Out.Linef("%s is pointed at %s. The same command without --no-wait follows it.", report.Name(key), revision)
	case opts.NoWait:
		j.Out.Linef("%s is pointed at %s. `ecsreconciler wait %[1]s --image %[3]s` follows it.", report.Name(key), revision, strings.Join(opts.Images, " --image "))
	default:
		j.Out.Linef("Deploy complete: %s rolled out on %s.", revision, report.Name(key))
	}
	return nil
}

// reconcilerOfAll returns one that has every spec, since others can hold the named service's.
func (j Job) reconcilerOfAll(ctx context.Context) (*reconcile.Reconciler, spec.Key, error) {
	all, err := catalog.Read(ctx, j.Config)
	if err != nil {
		return nil, spec.Key{}, err
	}
	named, err := j.explainUnknownName(all.Exactly(j.Names))
	if err != nil {
		return nil, spec.Key{}, err
	}
	if s := named.Services[0]; s.Key.IsTask() {
		return nil, spec.Key{}, notAService(j.Names[0])
	} else if s.Invalid() {
		j.Err.Problems(errorsOf(s.Problems))
		return nil, spec.Key{}, errors.New("the spec is invalid; fix it, or deploy without --with-spec")
	}
	r, err := j.reconciler(ctx, all, nil)
	return r, named.Services[0].Key, err
}

// reconcilerOfOne returns one that has the named service's spec, if that is to be had. If not,
// it warns of the paths that the deploy sets.
func (j Job) reconcilerOfOne(ctx context.Context, paths []string) (*reconcile.Reconciler, spec.Key, error) {
	l := j.newLocator(ctx)
	s, err := l.locate(ctx, j.Names[0])
	if err != nil {
		return nil, spec.Key{}, err
	}
	r := j.reconcilerFor(s)
	if declared := l.specIfGiven(s.key); declared != nil {
		r.SetSpecs(reconcile.Specs{Services: []*spec.Service{declared}})
	} else if len(paths) > 0 {
		j.Err.Linef("warning: the service's spec must list %s in externalFields, or the daemon undoes this; pass --specs to have that checked", list(paths))
	}
	return r, s.key, nil
}

// specIfGiven returns a service's spec, or nil. A deploy can do without one, so specs that were asked
// for and are of no use get a warning. The default folder may be another program's, or not exist.
func (l locator) specIfGiven(key spec.Key) *spec.Service {
	found, err := l.specs()
	i := slices.IndexFunc(found.Services, func(s *spec.Service) bool { return s.Key == key })
	switch {
	case i >= 0 && !found.Services[i].Invalid():
		return found.Services[i]
	case i >= 0:
		err = fmt.Errorf("the spec is invalid: %s", errorsOf(found.Services[i].Problems)[0])
	case !l.specsGiven():
		return nil
	case err == nil:
		err = fmt.Errorf("%s has no spec for %s", found.Source.Name, report.Name(key))
	}
	l.Err.Linef("warning: going on without a check of what git owns: %v", err)
	return nil
}

// valuesIn reads the values of --set-external. It quotes no flag that lacks a path, since all of it may be a value.
func valuesIn(flags []string) (map[string]string, error) {
	values := map[string]string{}
	for _, flag := range flags {
		path, value, ok := strings.Cut(flag, "=")
		if !ok || !strings.HasPrefix(path, "containers.") && !strings.HasPrefix(path, "task.") {
			return nil, errors.New("--set-external: write it as PATH=VALUE, like containers.app.environment.GIT_SHA=abc123")
		}
		if earlier, given := values[path]; given && earlier != value {
			return nil, fmt.Errorf("--set-external: %s is given two values; give one", path)
		}
		values[path] = value
	}
	return values, nil
}
