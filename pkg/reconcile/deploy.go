package reconcile

import (
	"context"
	"fmt"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/deployer"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/verify"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// Deploy, Wait and Rollback are about one service, which needs no spec. Each goes on until it has a
// result or ctx ends, and tells of its progress through OnProgress, which may be nil.

// DeployOptions say what [Reconciler.Deploy] changes.
type DeployOptions struct {
	Images []taskdef.Image
	// Values are single values by their paths, such as containers.app.environment.GIT_SHA.
	Values map[string]string
	// WithSpec builds on the service's spec, in manual mode too. It plans every service, so it may not overlap
	// Plan, Apply or Run. If the spec changes what git owns, whatever would hold the daemon makes it fail.
	WithSpec bool
	// NoWait returns once the update is sent, and is known to have overwritten no other.
	NoWait     bool
	OnProgress func(text string)
}

// Deploy waits out any rollout, deploys a copy of the live revision with new images, and follows that.
// It returns the revision that ran them to completion, as family:number. If the Reconciler has a spec for
// the service, it refuses to change what git owns.
func (r *Reconciler) Deploy(ctx context.Context, key spec.Key, opts DeployOptions) (string, error) {
	edit, err := deployer.NewEdit(opts.Images, opts.Values)
	if err != nil {
		return "", err
	}
	d, err := r.newDeployer(key, opts.OnProgress)
	if err != nil {
		return "", err
	}
	if opts.WithSpec {
		return d.DeployWithSpec(ctx, edit, opts.NoWait, func(ctx context.Context) (deployer.SpecPlan, error) { return r.planDeploy(ctx, key, edit) })
	}
	return d.Deploy(ctx, edit, opts.NoWait)
}

func (r *Reconciler) specOf(key spec.Key) *spec.Service {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e := r.entries[key]; e != nil {
		return e.spec
	}
	return nil
}

// WaitOptions say what [Reconciler.Wait] waits for.
type WaitOptions struct {
	Images     []taskdef.Image
	OnProgress func(text string)
}

// Wait follows someone else's deploy of some images, and writes nothing. It returns the revision
// that ran them to completion, and fails if they are rolled back or replaced first.
func (r *Reconciler) Wait(ctx context.Context, key spec.Key, opts WaitOptions) (string, error) {
	edit, err := deployer.NewEdit(opts.Images, nil)
	if err != nil {
		return "", err
	}
	d, err := r.newDeployer(key, opts.OnProgress)
	if err != nil {
		return "", err
	}
	return d.Wait(ctx, edit)
}

// A RollbackPlan is what a rollback would do. Its fields are those of [deployer.RollbackPlan]:
//
//	From, To  string            // the live revision and the one to go back to, as family:number
//	Changes   []taskdef.Change  // their values may be secret
type RollbackPlan = deployer.RollbackPlan

// PlanRollback writes nothing. Unless to names a revision, it chooses the last that rolled out,
// differs from the live one, and was not itself rolled back from.
func (r *Reconciler) PlanRollback(ctx context.Context, key spec.Key, to string) (RollbackPlan, error) {
	d, err := r.newDeployer(key, nil)
	if err != nil {
		return RollbackPlan{}, err
	}
	return d.PlanRollback(ctx, to)
}

// RollbackOptions adjust [Reconciler.Rollback].
type RollbackOptions struct {
	// NoWait returns once the update is sent.
	NoWait     bool
	OnProgress func(text string)
}

// Rollback deploys a copy of a plan's revision, and returns that once it has rolled out. No reconciler
// sends what it undid again until a person decides. It fails if the live revision is no longer the plan's.
func (r *Reconciler) Rollback(ctx context.Context, key spec.Key, plan RollbackPlan, opts RollbackOptions) (string, error) {
	d, err := r.newDeployer(key, opts.OnProgress)
	if err != nil {
		return "", err
	}
	return d.Rollback(ctx, plan, opts.NoWait)
}

func (r *Reconciler) newDeployer(key spec.Key, onProgress func(string)) (*deployer.Deployer, error) {
	ecs := r.opts.Targets[key.Target]
	if ecs == nil {
		return nil, fmt.Errorf("there is no target %q; add it to the configuration's targets", key.Target)
	}
	opts := deployer.Options{
		Key: key, Spec: r.specOf(key), ECS: ecs, ClockOffset: func() time.Duration { return 0 }, RolloutTimeout: r.opts.Rollouts.Timeout,
		OnProgress: func(string) {}, OnWarning: func(text string) { r.opts.Logger.Warn(text) },
	}
	if onProgress != nil {
		opts.OnProgress = onProgress
	}
	if tagger, ok := ecs.(ServiceTagger); ok {
		opts.TagService = tagger.TagService
	}
	if checker, ok := ecs.(ResourceChecker); ok && r.opts.Verification != VerifyNothing {
		opts.Checker = verify.NewChecker(checker)
	}
	if clock, ok := ecs.(Clock); ok {
		opts.ClockOffset = clock.ClockOffset
	}
	return deployer.New(opts), nil
}
