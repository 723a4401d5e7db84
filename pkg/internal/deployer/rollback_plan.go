package deployer

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// A RollbackPlan is what a rollback would do. Package reconcile exports it, so its fields are public API.
type RollbackPlan struct {
	// From is the live revision, and To the one to go back to. Each is family:number.
	From, To string
	// Changes would turn the one into the other. Their values may be secret.
	Changes []taskdef.Change
}

// PlanRollback chooses the last good revision, unless to names another. It writes nothing.
func (d *Deployer) PlanRollback(ctx context.Context, to string) (plan RollbackPlan, err error) {
	defer func() { err = d.explainStop(ctx, err, "nothing was deployed") }()
	live, err := d.readLive(ctx)
	if err != nil {
		return plan, err
	}
	var target *revision.Revision
	if to != "" {
		target, err = d.namedTarget(ctx, live, to)
	} else {
		target, err = d.defaultTarget(ctx, live)
	}
	if err != nil {
		return plan, err
	}
	return RollbackPlan{From: live.Name(), To: target.Name(), Changes: live.Diff(target.Definition)}, nil
}

// namedTarget takes a number, family:number or an ARN.
func (d *Deployer) namedTarget(ctx context.Context, live *revision.Revision, to string) (*revision.Revision, error) {
	liveFamily, _ := ecsapi.SplitRevision(live.ARN)
	if _, err := strconv.Atoi(to); err == nil {
		to = liveFamily + ":" + to
	}
	arn := ecsapi.RevisionARN(ecsapi.RevisionName(to), live.ARN)
	switch family, number := ecsapi.SplitRevision(to); {
	case number < 1, to != arn && to != ecsapi.RevisionName(to):
		return nil, fmt.Errorf("%q is not a revision in the service's account and region; write it like %s", to, live.Name())
	case family != liveFamily && !d.deployments.Has(arn):
		return nil, fmt.Errorf("%s runs the family %s, and is not known to have run %s; %s", d.name(), liveFamily, to, d.chooseAdvice())
	}
	target, err := d.revision(ctx, arn)
	if target == nil && err == nil {
		err = fmt.Errorf("ECS has no revision %s; %s", to, d.chooseAdvice())
	}
	return target, err
}

func (d *Deployer) chooseAdvice() string {
	return "choose a revision from `ecsreconciler history " + d.name() + "`, and pass it to --to"
}

// defaultTarget does not guess: going back one revision too far is an outage of its own.
func (d *Deployer) defaultTarget(ctx context.Context, live *revision.Revision) (*revision.Revision, error) {
	h, last := d.deployments, len(d.deployments)-1
	switch before := d.replacedBy(last); {
	case d.service.RollingBack() && !d.service.PrimaryFailed():
		return nil, fmt.Errorf("ECS is already rolling the service back to %s; to go further back, %s", live.Name(), d.chooseAdvice())
	case live.IsRollback() && h[last].Outcome == history.InProgress:
		return live, nil // another rollback is under way, so follow that one
	case before >= 0 && h[before].Revision == h[last].Revision:
		return nil, fmt.Errorf("the last deployment changed only the service's settings or restarted its tasks, which another revision would not undo; change the settings back, or %s", d.chooseAdvice())
	case d.wasRolledBackByECS(last):
		d.warn("ECS has already rolled back the last deployment, of %s; this goes further back", ecsapi.RevisionName(h[last].Revision))
	}
	target, err := d.lastGoodRevision(ctx, live)
	switch {
	case target != nil && h[last].Outcome == history.InProgress && !sameContent(target, d.revisions.Get(d.lastGood().Revision)):
		return nil, fmt.Errorf("someone has already gone back to an earlier revision, and %s is still rolling out; to undo that or go further back, %s", live.Name(), d.chooseAdvice())
	case target != nil || err != nil:
		return target, err
	case d.historyWarning() != "":
		return nil, fmt.Errorf("%s; name the revision to go back to with --to", d.historyWarning())
	}
	return nil, fmt.Errorf("history has no other revision that rolled out and was not rolled back; %s", d.chooseAdvice())
}

// lastGoodRevision returns the newest that rolled out, differs from live, and was not itself
// rolled back from, or nil. With P' a copy of P, or P again:
//
//	O P Q          P
//	O P Q(failed)  P if Q is live, and O if ECS has gone back to P
//	O P Q P'       O: someone went back from Q, and P is what runs
//	O P Q R P' S   P'
func (d *Deployer) lastGoodRevision(ctx context.Context, live *revision.Revision) (*revision.Revision, error) {
	for i := d.primaryIndex(); i >= 0; {
		deployment := d.deployments[i]
		rolledOut := deployment.Outcome == history.Succeeded
		r, err := d.revision(ctx, deployment.Revision)
		switch {
		case err != nil:
			return nil, err
		case r == nil && rolledOut:
			return nil, fmt.Errorf("ECS no longer describes %s, the last revision that rolled out; %s", ecsapi.RevisionName(deployment.Revision), d.chooseAdvice())
		case r == nil, deployment.Outcome == history.Failed:
			i--
		case rolledOut && !r.SameContent(live):
			return r, nil
		default:
			if i, err = d.skipUndone(ctx, i, r); err != nil {
				return nil, err
			}
		}
	}
	return nil, nil
}

// skipUndone returns the index of the deployment to which the one at i, of r, went back.
// If it went back to none, that is i-1.
func (d *Deployer) skipUndone(ctx context.Context, i int, r *revision.Revision) (int, error) {
	for j, earlier := range slices.Backward(d.deployments[:i]) {
		if earlier.Outcome != history.Succeeded {
			continue
		}
		if other, err := d.revision(ctx, earlier.Revision); err != nil || sameContent(r, other) {
			return j, err
		}
	}
	if r.IsRollback() { // to one that history does not show
		return -1, nil
	}
	return i - 1, nil
}
