package deployer

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

const (
	// maxTries is how often a write is sent that gets no clear answer.
	maxTries = 3
	// lostReplyWait is how long an update that got none is given to show.
	lostReplyWait = 20 * time.Second
	// cleanupTime is how long a command goes on after its context has ended, so as not to
	// leave a deploy overwritten or a revision behind.
	cleanupTime = 15 * time.Second
)

// errServiceChanged says that an update was not sent, because it was built on what no longer runs.
var errServiceChanged = errors.New("someone else changed the service just then")

// registerCopy registers a definition that is to replace live, unless it refers to something that is missing.
func (d *Deployer) registerCopy(ctx context.Context, live *revision.Revision, def taskdef.Definition, tags func() map[string]string) (*revision.Revision, error) {
	if err := d.checkReferences(ctx, live, def); err != nil {
		return nil, err
	}
	return d.register(ctx, def, func() (*revision.Revision, error) { return d.revisions.RegisterCopy(ctx, def, tags) })
}

// register makes the call that registers def. A lost reply can leave a spare revision, below the one that is used.
func (d *Deployer) register(ctx context.Context, def taskdef.Definition, call func() (*revision.Revision, error)) (*revision.Revision, error) {
	for try := 1; ; try++ {
		r, err := call()
		switch {
		case err == nil:
			d.report("registered %s", r.Name())
			return r, nil
		case try == maxTries, !ecsapi.MayHaveTakenEffect(err), sleep(ctx, minPollInterval) != nil:
			return nil, status.HideValues(err, def)
		}
	}
}

// deregisterIfUndeployed is S6, since other deployers may clone the family's latest revision.
func (d *Deployer) deregisterIfUndeployed(ctx context.Context, r *revision.Revision) {
	if d.tracker.WasDeployed(r.ARN) || d.unconfirmed == r.ARN {
		return
	}
	ctx, stop := withCleanupTime(ctx)
	defer stop()
	if err := d.revisions.Deregister(ctx, r.ARN); err != nil {
		d.warn("%s was never deployed, and stays ACTIVE: %v", r.Name(), err)
		return
	}
	d.OnProgress("deregistered " + r.Name() + ", which was never deployed")
}

// update points the service at a revision, if its PRIMARY deployment is still that of the last
// read, and allowed has no objection. Each try reads the service just before it writes (S2).
func (d *Deployer) update(ctx context.Context, u history.Update, allowed func() error) (err error) {
	planned := d.service.Primary()
	changed := func() bool {
		return d.service.Primary().ID != planned.ID || d.service.Primary().Revision != planned.Revision
	}
	for range maxTries {
		if err := d.ECS.ReserveUpdate(ctx); err != nil {
			return err
		}
		if err = d.describe(ctx); err != nil || changed() { // or else that read was stale
			if err := d.readCurrent(ctx); err != nil {
				return err
			}
			if changed() {
				return errServiceChanged
			}
			err = errServiceChanged
			continue
		}
		if err := allowed(); err != nil {
			return err
		}
		if err = d.send(ctx, u); !ecsapi.MayHaveTakenEffect(err) || ctx.Err() != nil {
			return err
		}
	}
	return err
}

// send makes one call. If that gets no clear answer, it looks whether it took effect.
func (d *Deployer) send(ctx context.Context, u history.Update) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, stop := withCleanupTime(ctx)
	defer stop()
	before := d.deployments.Last()
	u.SentAt = d.now()
	reply, err := d.ECS.Update(ctx, d.service.Service, u.Revision)
	if err != nil && !ecsapi.MayHaveTakenEffect(err) {
		return status.HideValues(err, d.revisions.Get(u.Revision).Definition)
	}
	if service, ok := history.AsLive(reply); ok {
		service.Tags, u.DeploymentID = d.service.Tags, service.Primary().ID // the reply has no tags
		d.tracker.Sent(u)
		d.observe(service)
		d.sent = true
		return nil
	}

	d.tracker.Sent(u)
	d.unconfirmed = u.Revision
	started := false
	pollErr := d.poll(ctx, func() (bool, error) {
		started = d.deployments.LastIndexOf(u.Revision) > d.indexOf(before)
		return started || d.now().Sub(u.SentAt) >= lostReplyWait, nil
	})
	d.sent = d.sent || started || pollErr != nil
	switch {
	case pollErr != nil:
		return pollErr
	case started:
		return nil
	}
	d.unconfirmed = ""
	return cmp.Or(err, errServiceChanged)
}

// withCleanupTime returns a context that ends a little after ctx does.
func withCleanupTime(ctx context.Context) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		_ = sleep(longer, cleanupTime) // an error only says that longer has been cancelled already
		cancel()
	})
	return longer, func() { stop(); cancel() }
}
