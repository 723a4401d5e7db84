package oneshot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/internal/catalog"
	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/console"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/internal/targets"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// A Job is one run of a command.
type Job struct {
	Config config.Config
	// Names are the services that it is about. None means all.
	Names []string
	// VerifyAll has a plan check every reference.
	VerifyAll bool
	console.Console
	// passesHolds says that naming the services is a decision to roll them out now.
	passesHolds bool
}

// read returns the job's services. Pick is [catalog.Catalog.Matching] or [catalog.Catalog.Exactly].
func (j Job) read(ctx context.Context, pick func(catalog.Catalog, []string) (catalog.Catalog, error)) (catalog.Catalog, error) {
	all, err := catalog.Read(ctx, j.Config)
	if err != nil {
		return all, err
	}
	return j.explainUnknownName(pick(all, j.Names))
}

// explainUnknownName passes on the result of picking services by name. If that failed it prints
// the specs' errors, since the service may be in a file that is too broken to name it.
func (j Job) explainUnknownName(found catalog.Catalog, err error) (catalog.Catalog, error) {
	if err != nil {
		j.Err.Problems(errorsOf(found.Source.Problems))
	}
	return found, err
}

// readMatching is read for a command that changes nothing. It only warns of a selector that matches nothing.
func (j Job) readMatching(ctx context.Context) (catalog.Catalog, error) {
	found, err := j.read(ctx, catalog.Catalog.Matching)
	if err == nil && len(found.Services) == 0 && !found.HasErrors() {
		j.Err.Linef("warning: %v", j.noService(found))
	}
	return found, err
}

// noService returns the error for specs among which the selector, if there is one, finds nothing.
func (j Job) noService(found catalog.Catalog) error {
	if j.Config.Selector.String() == "" {
		return fmt.Errorf("there is no service in %s", found.Source.Name)
	}
	return fmt.Errorf("no service in %s has the labels %s", found.Source.Name, j.Config.Selector)
}

// specsGiven reports whether the user has said where the specs are.
func (j Job) specsGiven() bool {
	return j.Config.Git.URL != "" || j.Config.Specs != config.Default().Specs
}

func errorsOf(problems []spec.Problem) []spec.Problem {
	return slices.DeleteFunc(slices.Clone(problems), func(p spec.Problem) bool { return p.Warning })
}

// reconciler returns one that manages found. It fails if none of their targets
// can be used; if only some cannot, their services will be in error.
func (j Job) reconciler(ctx context.Context, found catalog.Catalog, onEvent func(reconcile.Event)) (*reconcile.Reconciler, error) {
	clients, err := targets.ConnectUsed(ctx, j.Config, slices.Concat(found.Services, found.EarlierWaves))
	if err != nil {
		j.Err.Problems(errorsOf(found.Source.Problems))
		return nil, err
	}
	opts := targets.ReconcilerOptions(j.Config, clients)
	opts.Logger, opts.OnEvent = j.logger(), onEvent
	opts.Named = j.passesHolds
	if j.VerifyAll {
		opts.Verification = reconcile.VerifyAll
	}
	r := reconcile.New(opts)
	r.SetSpecs(found.Specs())
	return r, nil
}

// reconcilerFor returns one that can reach a service, and has no specs.
func (j Job) reconcilerFor(s located) *reconcile.Reconciler {
	opts := targets.ReconcilerOptions(j.Config, map[string]reconcile.ECS{s.key.Target: targets.FullClient(s.client, j.Config.APIShare)})
	opts.Logger = j.logger()
	return reconcile.New(opts)
}

// plan checks each service once.
func (j Job) plan(ctx context.Context, r *reconcile.Reconciler, found catalog.Catalog) (report.Fleet, error) {
	stop := j.Err.Ticker(func() string {
		stats := r.Stats()
		return fmt.Sprintf("Checked %d of %s", stats.Checked+stats.CheckedTasks, report.CountBoth(stats.Services, stats.Tasks))
	})
	_, err := r.Plan(ctx)
	stop()
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted; nothing was changed")
	}
	return report.FleetOf(r, found.Source), err
}

// imagesIn reads the values of --image.
func imagesIn(flags []string) ([]taskdef.Image, error) {
	var images []taskdef.Image
	for _, flag := range flags {
		container, ref, _ := strings.Cut(flag, "=")
		if container == "" || ref == "" {
			return nil, fmt.Errorf("--image %q: write it as CONTAINER=REF, like app=example/app:1.2", flag)
		}
		images = append(images, taskdef.Image{Container: container, Ref: ref})
	}
	return images, nil
}
