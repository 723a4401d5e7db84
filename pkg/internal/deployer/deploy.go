package deployer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/pausetag"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// maxRaces is how often a deploy starts over because someone else got in first.
const maxRaces = 5

// Deploy rolls out a copy of the live revision with an edit, and returns the revision that ran it.
// With noWait it returns the one that it sent, once it knows that this overwrote nothing.
func (d *Deployer) Deploy(ctx context.Context, e Edit, noWait bool) (name string, err error) {
	defer func() { err = d.explainStop(ctx, err, d.deployAdvice()) }()
	return d.deploy(ctx, e, noWait)
}

func (d *Deployer) deploy(ctx context.Context, e Edit, noWait bool) (string, error) {
	for range maxRaces {
		live, err := d.waitOutRollouts(ctx, e)
		if err != nil {
			return "", err
		}
		since := d.lastGood()
		if d.isAlreadyDeployed(e, live) {
			d.report("%s already has those images, so nothing is written", live.Name())
			d.warnOfUnsetTags(e, live)
		} else if live, since, err = d.deployOn(ctx, live, e); errors.Is(err, errServiceChanged) {
			continue
		} else if err != nil {
			return "", err
		}
		if noWait {
			return live.Name(), nil
		}
		return d.follow(ctx, since, e.isIn)
	}
	return "", d.lostEveryRace()
}

func (d *Deployer) warnOfUnsetTags(e Edit, live *revision.Revision) {
	for key, value := range e.tags() {
		if live.Tags[key] != value {
			d.warn("task.tags.%s is not set, since a tag alone is no reason to restart the service", key)
		}
	}
}

func (d *Deployer) lostEveryRace() error {
	return failedError{fmt.Errorf("others deployed first %d times in a row; see `ecsreconciler history %s`, and deploy again", maxRaces, d.name())}
}

func (d *Deployer) deployAdvice() string {
	if d.sent || d.following {
		return "ECS goes on with the rollout, and the same command follows it again"
	}
	return "nothing was deployed"
}

// waitOutRollouts waits out any rollout or rollback that is not of the edit (S3), and returns the live revision.
// It refuses at once what it would refuse afterwards.
func (d *Deployer) waitOutRollouts(ctx context.Context, e Edit) (live *revision.Revision, err error) {
	err = d.pollCurrent(ctx, func() (bool, error) {
		if err := d.mayDeploy(); err != nil {
			return false, err
		}
		if live, err = d.liveRevision(ctx); err != nil {
			return false, err
		}
		if _, err := e.applyTo(live); err != nil {
			return false, err
		}
		if err := e.refuseWhatGitOwns(d.Spec); err != nil {
			return false, err
		}
		return d.isAlreadyDeployed(e, live) || d.hasNothingToWaitOut(), nil
	})
	return live, err
}

// hasNothingToWaitOut is false during a rollout or a rollback that has not stalled, which it reports.
func (d *Deployer) hasNothingToWaitOut() bool {
	switch {
	case d.service.Stalled(d.now(), d.RolloutTimeout):
		return true
	case d.service.RollingBack():
		d.report("waiting for ECS to roll the service back")
	case d.service.PrimaryInProgress():
		d.report("waiting for the rollout of %s to end", ecsapi.RevisionName(d.service.Primary().Revision))
	default:
		return true
	}
	return false
}

// isAlreadyDeployed reports whether the live revision has the edit, and has not failed.
func (d *Deployer) isAlreadyDeployed(e Edit, live *revision.Revision) bool {
	return e.isIn(live) && d.deployments[d.primaryIndex()].Outcome != history.Failed
}

// mayDeploy is S10: on-call wins. That goes for a rollback since the command began too, since
// the deploy may well have what was rolled back.
func (d *Deployer) mayDeploy() error {
	if err := d.requireECSController(); err != nil {
		return err
	}
	if p, paused := pausetag.ActiveIn(d.service.Tags, time.Now()); paused {
		return failedError{fmt.Errorf("%s is paused%s; ask whoever paused it, then run `ecsreconciler resume %[1]s` and deploy again", d.name(), p.Details())}
	}
	if rollback := d.rollbackAfter(min(d.indexOf(d.newestAtStart), len(d.deployments)-1)); rollback != nil {
		return failedError{fmt.Errorf("someone rolled the service back to %s while this deploy was waiting; ask them why, then deploy again", ecsapi.RevisionName(rollback.Revision))}
	}
	return nil
}

// deployOn registers the edit on top of live, and sends it.
func (d *Deployer) deployOn(ctx context.Context, live *revision.Revision, e Edit) (r *revision.Revision, sent history.Deployment, err error) {
	def, err := e.applyTo(live)
	if err != nil {
		return nil, sent, err
	}
	tags := live.TagsForCopy()
	maps.Copy(tags, e.tags())
	if r, err = d.registerCopy(ctx, live, def, func() map[string]string { return tags }); err != nil {
		return nil, sent, err
	}
	sent, err = d.rollOut(ctx, live, r)
	return r, sent, err
}

// rollOut starts the deployment of r, which was built on live. It returns errServiceChanged if
// someone else got in first. Their deploy is then what the service is pointed at.
func (d *Deployer) rollOut(ctx context.Context, live, r *revision.Revision) (history.Deployment, error) {
	base := d.service.AsBase()
	if err := d.update(ctx, history.Update{Revision: r.ARN, Base: base}, d.mayDeploy); err != nil {
		d.deregisterIfUndeployed(ctx, r)
		return history.Deployment{}, err
	}
	d.report("deployed %s, which changes %s", r.Name(), cmp.Or(status.List(status.Paths(live.Diff(r.Definition))), "nothing, as another try"))
	sent := d.deployments[d.deployments.LastIndexOf(r.ARN)]
	return sent, d.restoreOverwritten(ctx, sent, base)
}
