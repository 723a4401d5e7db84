package deployer

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
)

// S2: nobody's deploy is lost. As the daemon does, `deploy` points the service back at
// one that landed between its last read and its write, and goes on top of it afterwards.

// errOverwrote says that someone's deploy is lost, which matters more than a timeout or Ctrl-C.
var errOverwrote = errors.New("this deploy overwrote one")

// restoreOverwritten returns nil if a deployment that we built on base overwrote nothing, and
// errServiceChanged once what it overwrote is back.
func (d *Deployer) restoreOverwritten(ctx context.Context, sent history.Deployment, base history.Base) error {
	ctx, stop := withCleanupTime(ctx)
	defer stop()
	var restored error
	for range maxRaces { // putting one back can overwrite another
		lost, err := d.findOverwritten(ctx, sent, base)
		if lost == nil {
			return cmp.Or(err, restored)
		}
		name, theirs := ecsapi.RevisionName(lost.Revision), d.revisions.Get(lost.Revision)
		switch last := d.deployments.Last(); {
		case last.Revision == lost.Revision: // someone else has put it back
			return errServiceChanged
		case last.Revision != sent.Revision:
			err = errServiceChanged
		case theirs == nil || !theirs.Active:
			err = errors.New("it has been deregistered")
		default:
			err = d.update(ctx, history.Update{Revision: lost.Revision, Base: lost.AsBase(), Restore: true}, func() error { return nil })
		}
		if err != nil {
			return fmt.Errorf("%w of %s, and could not put it back (%s); see `ecsreconciler history %s`, and run both deploys again", errOverwrote, name, err.Error(), d.name())
		}
		d.sent = false
		d.report("put back %s, a deploy that this one had overwritten", name)
		sent, base, restored = d.deployments[d.deployments.LastIndexOf(lost.Revision)], lost.AsBase(), errServiceChanged
	}
	return restored
}

// findOverwritten waits until it is known what a deployment of ours overwrote, if anything.
func (d *Deployer) findOverwritten(ctx context.Context, sent history.Deployment, base history.Base) (lost *history.Deployment, err error) {
	err = d.poll(ctx, func() (bool, error) {
		h, now := d.deployments, d.now()
		if lost = d.overwrittenBy(min(d.indexOf(sent), len(h)-1), base); lost == nil {
			return !d.isStale() && !d.tracker.JustFellShort(), nil
		}
		// History that lags may not yet say that ECS had rolled it back.
		unsure := h.Contradicts(d.service, now, d.RolloutTimeout) || h.Lags(now, d.RolloutTimeout) && !d.service.Lists(lost.Revision)
		return !unsure && (!d.service.RollingBack() || d.service.Stalled(now, d.RolloutTimeout)), nil
	})
	if err != nil {
		return nil, err
	}
	return lost, nil
}

// overwrittenBy returns the last deploy that the one at i overwrote, or nil. If that is the daemon's,
// and overwrote another in turn, it returns the other: the daemon sends its change again by itself.
func (d *Deployer) overwrittenBy(i int, base history.Base) (lost *history.Deployment) {
	h := d.deployments
	for j, deployment := range h.Between(base, i) {
		if deployment.Update != nil || h[:j].JustRestored(deployment) {
			continue
		}
		r := d.revisions.Get(deployment.Revision)
		if sameContent(r, d.revisions.Get(h[i].Revision)) {
			return nil
		}
		if r == nil || !r.RegisteredByReconciler || r.IsDeploy() || h[:j].Has(r.ARN) {
			return &deployment
		}
		lost = cmp.Or(lost, &deployment)
	}
	return lost
}

// sameContent is false if either is nil.
func sameContent(a, b *revision.Revision) bool { return a != nil && b != nil && a.SameContent(b) }
