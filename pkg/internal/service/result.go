package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/budget"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// A Result is what a pass found out and did.
type Result struct {
	// Spec is the job's, with the values of its lookups if those were read.
	Spec *spec.Service
	// Verdict is zero if the pass was interrupted, which says nothing about the service.
	Verdict status.Verdict
	// Err is why the pass ended early.
	Err error
	// Live is nil unless the live revision was compared with the spec.
	Live *Live
	// Events are the writes that the pass made, and the results of rollouts.
	Events []status.Event
	// ImageDeploys counts new deploys by others that changed only what they own.
	ImageDeploys int
	Next         Next

	// RecheckAt is when the verdict may change with nothing in ECS or git to show it, or zero.
	RecheckAt time.Time

	// Described is the service as ECS last described it in this pass, or nil.
	Described *ecsapi.Service
	// Answered says that ECS described the service.
	Answered bool
	// Compared says that the pass found out whether the service counts towards a halt, and
	// CountsForHalt that it does. Both can be known even if the pass went on to fail.
	Compared, CountsForHalt bool
	// RollingOut says that a rollout of ours needs a slot. After an error, it says that
	// this pass may have started one.
	RollingOut bool
	// PendingRollout is what the budget held, or a plan would have asked it for, if anything.
	PendingRollout *budget.RolloutRequest
	// Hold is the budget's, if it ended the pass.
	Hold *budget.Hold
	// Progress is nil if the pass was interrupted.
	Progress *budget.Progress
	// RetryPending says that [Input.Retry] has not been used up.
	RetryPending bool
}

// Next is what a service is waiting for when its pass ends without an error.
type Next uint8

// The choices of [Next].
const (
	// Nothing is under way in ECS. If the budget holds the service, it will wake it.
	Nothing Next = iota
	// WaitForECS is for a deployment, a rollback or a stale read to pass. A write may follow.
	WaitForECS
	// FollowRollout is for our rollout to end. There is nothing left to send.
	FollowRollout
	// FollowChange is for someone else's deployment to end, and Soak for a soak to. Only later waves wait for those.
	FollowChange
	Soak
)

// Live is the live revision, and how it compares with the spec.
type Live struct {
	// Revision is family:number.
	Revision, RegisteredBy string
	// Deployed says that its deployment has completed.
	Deployed bool
	// Family is where the spec registers.
	Family     string
	Images     []revision.Image
	Attributes []string
	Changes    []taskdef.Change
	// Problems are those that show only once what others own is merged into the spec.
	Problems  []spec.Problem
	Warnings  []string
	CheckedAt time.Time
}

// Interrupted reports whether the pass was cancelled, or its spec changed under it.
func (r Result) Interrupted() bool { return r.Verdict.IsZero() }

// finish completes the result of a pass that ended in a decision, or an error.
func (p *pass) finish(ctx context.Context, d decision, err error) Result {
	r := p.result
	r.Err, r.Described, r.Answered = err, p.service, p.service != nil
	// A rollout that is already running takes the place of the retry.
	r.RetryPending = p.retryPending() && d.verdict.State() != status.RollingOut
	if err == nil {
		r.RollingOut, r.Next, r.RecheckAt = d.needsSlot, p.next(d), p.recheckAt(d.verdict)
	}
	if r.Spec = p.Spec; p.lookupError() != nil {
		err = cmp.Or(err, p.lookupError())
		r.Spec, r.Err = p.declared, err
	}

	switch {
	case err != nil && ctx.Err() != nil, errors.Is(err, budget.ErrSpecChanged):
		r.Verdict = status.Verdict{}
	case r.Spec.Invalid(): // which must show even if the pass went on to follow or restore a deployment
		r.Verdict = firstError(status.InvalidSpec, p.Spec.Problems)
	case err != nil:
		r.Verdict = failedPass(err)
	case r.Hold != nil && !r.Hold.Verdict.IsZero():
		r.Verdict = r.Hold.Verdict
	default:
		r.Verdict = d.verdict
	}
	r.Progress = progressAfter(r.Verdict, d)
	return r
}

func (p *pass) next(d decision) Next {
	switch code := d.verdict.Code; {
	case d.verdict.State() == status.RollingOut && !d.stale:
		return FollowRollout
	case d.needsSlot, d.stale && p.facts.historyFetched, code == status.StaleRead, code == status.WaitingForDeployment, code == status.WaitingForRollback:
		return WaitForECS
	case len(d.progress.Unfinished) > 0 && p.facts != nil && (d.stale || p.facts.knownHistory.Last().Outcome == history.InProgress):
		return FollowChange
	case len(d.progress.Soaking) > 0:
		return Soak
	default:
		return Nothing
	}
}

// describeLive returns nil if the live revision is gone, or the spec is invalid.
func (f *serviceFacts) describeLive(v status.Verdict) *Live {
	live := f.liveIfRead()
	if live == nil || f.Spec.Invalid() {
		return nil
	}
	problems := slices.Clone(live.Problems)
	for i := range problems {
		// ECS has accepted whatever is in sync.
		problems[i].Warning = problems[i].Warning || live.MatchesSpec
	}
	return &Live{
		Revision: live.Name(), RegisteredBy: live.RegisteredBy, Family: live.Family, Images: live.Images, Attributes: live.Attributes,
		Changes: append(live.Changes(), f.settings.changes...), Problems: problems, Warnings: facts{f, live}.warnings(v), CheckedAt: f.localNow,
		Deployed: !f.service.PrimaryInProgress() && !f.service.PrimaryFailed(),
	}
}
