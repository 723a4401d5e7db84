package reconcile

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/deployer"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// planDeploy plans every service, one of them with a deploy's edit. So the daemon's rules, waves,
// windows and halts decide whether its spec may roll out, and one that is held is not written to.
func (r *Reconciler) planDeploy(ctx context.Context, key spec.Key, edit deployer.Edit) (deployer.SpecPlan, error) {
	r.mu.Lock()
	e := r.entries[key]
	if e == nil || e.readOnly {
		r.mu.Unlock()
		return deployer.SpecPlan{}, fmt.Errorf("there is no spec for %s; write one, or deploy without it", status.ServiceName(key))
	}
	apply := func(def taskdef.Definition) taskdef.Definition {
		def, _ = edit.Apply(def) // the deployer reports an edit that does not fit
		return def
	}
	e.edit = apply
	r.mu.Unlock()
	statuses, err := r.Plan(ctx)

	r.mu.Lock()
	defer r.mu.Unlock()
	if e.edit = nil; err != nil {
		return deployer.SpecPlan{}, err
	}
	s := r.status(e)
	plan := deployer.SpecPlan{Spec: e.checkedSpec, Commit: r.specs.Commit, Live: s.Revision, Differs: slices.ContainsFunc(s.Changes, changesDefinition)}
	changesService := slices.ContainsFunc(s.Changes, changesSetting)
	switch {
	case slices.Contains([]Code{CodeStaleRead, CodeWaitingForDeployment, CodeWaitingForRollback, CodeDeploymentNotListed}, s.Code):
		plan.Live = ""
	case s.Code == CodeChangePending, s.Code == CodeCreationPending:
		if r.warnOfUnread(statuses); changesService {
			plan.Apply = r.applyAlone(e.spec, apply, plan.Differs)
		}
	case s.State == Error, s.State == Invalid, !s.Compared, plan.Differs, changesService && !leavesNothingToWrite(s):
		return plan, fmt.Errorf("the spec of %s cannot roll out now, so nothing was written. It is %s: %s", status.ServiceName(key), s.State, s.Reason)
	}
	return plan, nil
}

func changesSetting(c taskdef.Change) bool { return strings.HasPrefix(c.Path, "service") }

func changesDefinition(c taskdef.Change) bool {
	return c.Path == "service" || !changesSetting(c) && !strings.HasPrefix(c.Path, "task.tags.")
}

// leavesNothingToWrite reports whether a service runs its spec, but for tags and for settings that are only reported.
func leavesNothingToWrite(s Status) bool {
	return slices.Contains([]Code{CodeMatchesSpec, CodeTagsDiffer, CodeTagConflict, CodeSettingsObserved, CodeSettingsNotUpdatable, CodeSettingsNotRecorded}, s.Code)
}

// applyAlone returns a [deployer.SpecPlan.Apply] for a service that a plan has let go ahead. Once it has sent an
// edit it stops, or it would take a later deploy for drift and send the edit again. It is called with the lock held.
func (r *Reconciler) applyAlone(s *spec.Service, edit func(taskdef.Definition) taskdef.Definition, sendsEdit bool) func(context.Context, func(string)) error {
	opts, specs := r.opts, Specs{Services: []*spec.Service{s}, Commit: r.specs.Commit, FetchedAt: r.specs.FetchedAt}
	return func(ctx context.Context, onProgress func(string)) error {
		opts.Named = true
		opts.OnEvent = func(e Event) {
			if e.State != Drifted {
				onProgress(e.Text)
			}
		}
		alone := New(opts)
		if alone.SetSpecs(specs); sendsEdit {
			alone.entries[s.Key].edit = edit
		}
		statuses, err := alone.Apply(ctx, ApplyOptions{NoWait: sendsEdit})
		if err != nil {
			return err
		}
		if result := statuses[0]; result.State != RollingOut && !leavesNothingToWrite(result) {
			return fmt.Errorf("%s is %s: %s", status.ServiceName(s.Key), result.State, result.Reason)
		}
		return nil
	}
}

func (r *Reconciler) warnOfUnread(statuses []Status) {
	var names []string
	for _, s := range statuses {
		if s.State == Error {
			names = append(names, status.ServiceName(s.Key))
		}
	}
	if len(names) > 0 {
		r.opts.Logger.Warn("this goes on without " + status.List(names) + ", which could not be read; a failure there does not count towards a halt")
	}
}
