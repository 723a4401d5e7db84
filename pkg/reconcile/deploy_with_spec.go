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
	e.edit = func(def taskdef.Definition) taskdef.Definition {
		def, _ = edit.Apply(def) // the deployer reports an edit that does not fit
		return def
	}
	r.mu.Unlock()
	statuses, err := r.Plan(ctx)

	r.mu.Lock()
	defer r.mu.Unlock()
	if e.edit = nil; err != nil {
		return deployer.SpecPlan{}, err
	}
	s := r.status(e)
	plan := deployer.SpecPlan{
		Spec: e.checkedSpec, Commit: r.specs.Commit, Live: s.Revision,
		Differs: slices.ContainsFunc(s.Changes, func(c taskdef.Change) bool { return !strings.HasPrefix(c.Path, "task.tags.") }),
	}
	switch {
	case slices.Contains([]Code{CodeStaleRead, CodeWaitingForDeployment, CodeWaitingForRollback, CodeDeploymentNotListed}, s.Code):
		plan.Live = ""
	case s.State == Error, s.State == Invalid, !s.Compared, plan.Differs && s.Code != CodeChangePending:
		return plan, fmt.Errorf("the spec of %s cannot roll out now, so nothing was written. It is %s: %s", status.ServiceName(key), s.State, s.Reason)
	case plan.Differs:
		r.warnOfUnread(statuses)
	}
	return plan, nil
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
