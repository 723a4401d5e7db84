package task

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/budget"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// A Result is what a pass found out and did.
type Result struct {
	// Spec is the job's, with the values of its lookups if those were read.
	Spec *spec.Service
	// Verdict is zero if the pass was interrupted, which says nothing about the Task.
	Verdict status.Verdict
	// Err is why the pass ended early.
	Err    error
	Events []status.Event
	// Answered says that ECS described the family.
	Answered bool
	// PendingRollout is what the budget held, or a plan would have asked it for, if anything.
	PendingRollout *budget.RolloutRequest
	Hold           *budget.Hold
	// RetryPending says that [Input.Retry] has not been used up.
	RetryPending bool
	// Progress is nil if the pass was interrupted.
	Progress *budget.Progress

	// Compared says that the rest is known. Revision is the live one as family:number, or "" if there is none.
	Compared               bool
	Revision, RegisteredBy string
	Images                 []revision.Image
	Changes                []taskdef.Change
	Problems               []spec.Problem
	Warnings               []string
}

// finish completes the result of a pass that ended in a verdict, or an error.
func (p *pass) finish(ctx context.Context, verdict status.Verdict, err error) Result {
	compared := err == nil && p.next != nil && !p.Spec.Invalid()
	if compared && verdict.State() == status.Error {
		err = p.staleLookups
	} else if compared {
		err = p.hideValues(p.failedSchedule())
	}
	r := &p.result
	r.Spec, r.Err, r.Hold, r.RetryPending = p.Spec, err, p.hold, p.Retry && len(r.Events) == 0
	if err != nil && ctx.Err() != nil || errors.Is(err, budget.ErrSpecChanged) {
		return *r
	}
	if r.Verdict = verdict; err != nil {
		r.Verdict = status.OfError(err)
	}
	if r.Compared = compared; compared {
		p.describe(r)
	}
	if !compared {
		verdict = r.Verdict
	}
	r.Progress = p.progressAfter(verdict, compared) // trouble with a schedule holds no other wave
	p.memory.sawStaleRead = verdict.Code == status.StaleRead
	return *r
}

func (f facts) describe(r *Result) {
	r.Problems = slices.Clone(f.problems())
	for _, problem := range f.scheduleProblems() {
		if problem != r.Verdict {
			r.Warnings = append(r.Warnings, problem.Reason)
		}
	}
	if f.live == nil {
		scope := taskdef.ScopeOf(f.next.ARN)
		r.Changes = taskdef.Diff(taskdef.Normalize(taskdef.Definition{}, scope), taskdef.Normalize(f.withImages.Definition, scope))
		return
	}
	for i := range r.Problems { // ECS has accepted whatever is in sync
		r.Problems[i].Warning = r.Problems[i].Warning || f.live.MatchesSpec
	}
	r.Revision, r.RegisteredBy, r.Images = f.live.Name(), f.live.RegisteredBy, slices.Clone(f.live.Images)
	r.Changes = slices.Concat(f.live.Changes(), f.imageChanges)
	for _, update := range f.scheduleUpdates() {
		r.Changes = append(r.Changes, f.changeOf(update))
		if ecsapi.IsNewerOrOtherFamily(update.pinned, f.live.ARN) {
			r.Warnings = append(r.Warnings, fmt.Sprintf("the %s runs %s, which is not active, so each run fails until it is pointed at %s", update.schedule, ecsapi.RevisionName(update.pinned), f.live.Name()))
		}
	}
	for _, image := range f.images {
		if i := slices.IndexFunc(r.Images, func(i revision.Image) bool { return i.Container == image.Container }); i >= 0 {
			r.Images[i].Declared = "" // it is the service's, and not one that is passed over
		}
		if image.completed.Revision == "" && r.Verdict.State() == status.InSync {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s lists no completed deployment just now, so the image stays as it is", status.ServiceName(image.Service)))
		}
	}
}
