package deployer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
)

// Rollback deploys a copy of a plan's target, whether or not the service is paused or in the
// middle of a rollout. It returns the revision that ran, or with noWait the one that it sent.
func (d *Deployer) Rollback(ctx context.Context, plan RollbackPlan, noWait bool) (name string, err error) {
	defer func() { err = d.explainStop(ctx, err, d.rollbackAdvice(plan)) }()
	live, err := d.readLive(ctx)
	if err != nil {
		return "", err
	}
	target, err := d.namedTarget(ctx, live, plan.To)
	if err != nil {
		return "", err
	}
	since := d.lastGood()
	switch {
	case live.SameContent(target) && d.deployments[d.primaryIndex()].Outcome != history.Failed:
		d.report("%s is already the same as %s, so nothing is written", live.Name(), target.Name())
	case live.Name() != plan.From:
		err = errServiceChanged
	default:
		live, since, err = d.rollBackTo(ctx, live, target)
	}
	switch {
	case errors.Is(err, errServiceChanged):
		return "", fmt.Errorf("the service has gone from %s to %s meanwhile, so nothing was deployed; see `ecsreconciler history %s`, and roll back again if need be",
			plan.From, ecsapi.RevisionName(d.service.Primary().Revision), d.name())
	case err != nil:
		return "", err
	case noWait:
		return live.Name(), nil
	}
	// ECS may store the copy with defaults that it did not fill in when it stored the target.
	return d.follow(ctx, since, live.SameContent)
}

func (d *Deployer) rollbackAdvice(plan RollbackPlan) string {
	if d.sent || d.following {
		return fmt.Sprintf("ECS goes on with the rollback, and `ecsreconciler rollback %s --to %s` follows it again", d.name(), plan.To)
	}
	return "nothing was deployed"
}

// rollBackTo records the hold (S8) twice. The copy has it from the moment that it is live, so a
// rollback that is never sent holds nothing. On the service, no deployer drops it.
func (d *Deployer) rollBackTo(ctx context.Context, live, target *revision.Revision) (r *revision.Revision, sent history.Deployment, err error) {
	earlier, base := revision.RollbackRequestsIn(d.service.Tags, live.Tags), d.service.AsBase()
	var requests revision.RollbackRequests
	r, err = d.registerCopy(ctx, live, target.Definition, func() map[string]string {
		requests = append(slices.Clip(earlier), revision.RollbackRequest{At: d.now(), From: live.Name(), To: target.Name()})
		return target.TagsForRollback(live, requests)
	})
	if err != nil {
		return nil, sent, err
	}
	if err := d.update(ctx, history.Update{Revision: r.ARN, Base: base}, func() error { return nil }); err != nil {
		d.deregisterIfUndeployed(ctx, r)
		return nil, sent, err
	}
	d.report("deployed %s, a copy of %s", r.Name(), target.Name())
	i := d.deployments.LastIndexOf(r.ARN)
	if lost := d.overwrittenBy(i, base); lost != nil {
		d.warn("a deploy of %s began just before this rollback, which has replaced it too", ecsapi.RevisionName(lost.Revision))
	}
	if before := d.replacedBy(i); before >= 0 && d.deployments[before].Revision != live.ARN {
		// That may be another rollback, which asked later. The daemon skips a request that is older than its record.
		requests = append(requests, revision.RollbackRequest{At: d.deployments[i].CreatedAt, From: live.Name(), To: target.Name()})
	}
	d.recordOnService(ctx, requests)
	return r, d.deployments[i], nil
}

func (d *Deployer) recordOnService(ctx context.Context, requests revision.RollbackRequests) {
	if d.TagService == nil {
		return
	}
	ctx, stop := withCleanupTime(ctx)
	defer stop()
	if err := d.TagService(ctx, d.service.Service, requests.Tags()); err != nil {
		d.warn("the rollback is recorded only on its revision, so it may hold only while history shows that: %v", err)
	}
}
