package deployer

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// S4: the result is true. A service looks just as stable after a rollback as after a success,
// so a command goes by the deployments that have what it wants. With X such a one, and P and Y not:
//
//	P X(succeeded)                 success
//	P X(superseded) X'(succeeded)  success: the daemon's change came on top, say
//	P X(succeeded) X'(failed)      success: ECS goes back to X
//	P X(succeeded) Y               success, unless Y is someone's rollback
//	P X(succeeded) Y X'            as X' ends, unless ECS goes back to X: Y has replaced X's tasks
//	P X(failed)                    failure, whether or not ECS went back
//	P X(superseded) Y              failure, unless Y overwrote X and X is soon put back (S2)

const (
	// staleReadWait is how long a failure must stand if a deployment that ECS does not show yet could undo it.
	staleReadWait = 5 * time.Second
	// restoreWait is how long a deployment that was replaced is given to be put back.
	restoreWait = time.Minute
)

// A failedError says that a deployment did not run to completion.
type failedError struct{ error }

// An outcome is where the wanted deployments stand. It has no failure if it has completed.
type outcome struct {
	// completed is family:number.
	completed string
	progress  string
	failure   error
	// wait is how long the failure must stand to be final.
	wait time.Duration
}

// Wait follows whoever deploys an edit, and returns the revision that ran it. It writes nothing.
func (d *Deployer) Wait(ctx context.Context, e Edit) (completed string, err error) {
	defer func() { err = d.explainStop(ctx, err, "see `ecsreconciler history "+d.name()+"`") }()
	live, err := d.readLive(ctx)
	if err != nil {
		return "", err
	}
	if _, err := e.applyTo(live); err != nil {
		return "", err
	}
	return d.follow(ctx, d.lastGood(), e.isIn)
}

// follow waits until a wanted revision has run to completion, in the deployment since or a later one.
func (d *Deployer) follow(ctx context.Context, since history.Deployment, wanted func(*revision.Revision) bool) (string, error) {
	d.following = true
	var last outcome
	var failingSince time.Time
	err := d.pollCurrent(ctx, func() (bool, error) {
		if last = d.outcome(ctx, since, wanted); last.failure == nil || failingSince.IsZero() {
			failingSince = time.Now()
		}
		if last.progress != "" {
			d.report("%s", last.progress)
		}
		return last.completed != "" || last.failure != nil && time.Since(failingSince) >= last.wait, nil
	})
	switch {
	case err != nil:
		return "", err
	case last.failure != nil:
		return "", failedError{last.failure}
	}
	d.report("%s rolled out", last.completed)
	if d.service.DesiredCount == 0 {
		d.warn("the service's desired count is 0, so it may be that no task has run %s", last.completed)
	}
	return last.completed, nil
}

func (d *Deployer) outcome(ctx context.Context, since history.Deployment, wanted func(*revision.Revision) bool) outcome {
	h, latest, succeeded := d.deployments, -1, -1
	isWanted := func(i int) bool {
		r := d.revisions.Get(h[i].Revision)
		return r != nil && wanted(r)
	}
	for i := d.indexOf(since); i < len(h); i++ {
		if !isWanted(i) {
			continue
		}
		if latest = i; h[i].Outcome == history.Succeeded {
			succeeded = i
		} else if succeeded >= 0 && !isWanted(max(0, d.replacedBy(i))) && !d.wasRolledBackByECS(i) {
			succeeded = -1
		}
	}
	if latest < 0 {
		return outcome{progress: "no deployment has those images yet"}
	}
	name, last := ecsapi.RevisionName(h[latest].Revision), h.Last()
	switch rollback := d.rollbackAfter(latest); {
	case rollback != nil:
		return outcome{failure: fmt.Errorf("someone rolled %s back, to %s; ask them why before deploying it again", name, ecsapi.RevisionName(rollback.Revision))}
	case succeeded >= 0 && d.service.RollingBack() && !d.service.Stalled(d.now(), d.RolloutTimeout):
		return outcome{progress: "waiting for ECS to roll the service back"}
	case succeeded >= 0:
		return outcome{completed: ecsapi.RevisionName(h[succeeded].Revision)}
	case h[latest].Outcome == history.Failed:
		return d.failure(ctx, latest)
	case latest == len(h)-1:
		return outcome{progress: d.rollingOut(ctx, last)}
	}
	replaced := outcome{progress: fmt.Sprintf("%s replaced %s before it had rolled out", ecsapi.RevisionName(last.Revision), name), wait: staleReadWait}
	replaced.failure = fmt.Errorf("%s; see `ecsreconciler history %s`, and deploy again if this is still wanted", replaced.progress, d.name())
	if last.Outcome == history.InProgress {
		replaced.wait = restoreWait
	}
	return replaced
}

// failure returns the outcome of the failed deployment at i.
func (d *Deployer) failure(ctx context.Context, i int) outcome {
	failed, primary := d.deployments[i], ecsapi.RevisionName(d.service.Primary().Revision)
	name := ecsapi.RevisionName(failed.Revision)
	what, next := "failed", "see `ecsreconciler history "+d.name()+"`"
	switch {
	case i < len(d.deployments)-1:
	case d.service.RollingBack():
		what, next = "is being rolled back", "fix that, and deploy again"
	case primary != name:
		what, next = "was rolled back to "+primary, "fix that, and deploy again"
	default:
		next = "ECS does not go back by itself, so deploy a fix or run `ecsreconciler rollback " + d.name() + "`"
	}
	o := outcome{failure: fmt.Errorf("%s %s (%s)%s; %s", name, what, quote(failed.Reason, d.revisions.Get(failed.Revision)), d.cause(ctx, failed), next)}
	if !d.sent { // it may be an earlier try, of which a pipeline has just sent the next
		o.progress, o.wait = name+" "+what, staleReadWait
	}
	return o
}

func (d *Deployer) rollingOut(ctx context.Context, deployment history.Deployment) string {
	primary := d.service.Primary()
	text := fmt.Sprintf("%s is rolling out, with %d of %s running", ecsapi.RevisionName(deployment.Revision), primary.Running, status.Count(d.service.DesiredCount, "task"))
	if primary.FailedTasks > 0 || d.service.PlacementFailure.At.After(primary.CreatedAt) {
		text += d.cause(ctx, deployment)
	}
	return text
}

// rollbackAfter returns a deployment after the one at i by which someone went back, or nil.
// It is of a copy that `rollback` made, or of a revision that had rolled out by then.
func (d *Deployer) rollbackAfter(i int) *history.Deployment {
	h := d.deployments
	for j := i + 1; j < len(h); j++ {
		r := d.revisions.Get(h[j].Revision)
		ranBefore := slices.ContainsFunc(h[:i+1], func(earlier history.Deployment) bool {
			return earlier.Revision == h[j].Revision && earlier.Outcome == history.Succeeded
		})
		if r != nil && r.IsRollback() && !h[:i+1].Has(r.ARN) || ranBefore && h[j].Revision != h[max(0, d.replacedBy(j))].Revision && h[j].Update == nil {
			return &h[j]
		}
	}
	return nil
}

// indexOf returns where a deployment of an earlier read is now, or else where the later ones begin.
func (d *Deployer) indexOf(deployment history.Deployment) int {
	if i := d.deployments.LastIndexFunc(func(other history.Deployment) bool { return other.ID != "" && other.Key == deployment.Key }); i >= 0 {
		return i
	}
	return d.deployments.LastIndexFunc(func(other history.Deployment) bool { return other.CreatedAt.Before(deployment.CreatedAt) }) + 1
}

// primaryIndex returns that of the PRIMARY deployment. After a rollback by ECS it is not the last.
func (d *Deployer) primaryIndex() int {
	if i := d.deployments.LastIndexOf(d.service.Primary().Revision); i >= 0 {
		return i
	}
	return len(d.deployments) - 1
}

// lastSucceededUpTo returns the index of a deployment if it succeeded, or else of the last before it that did.
func (d *Deployer) lastSucceededUpTo(deployment history.Deployment) int {
	return max(0, d.deployments[:min(d.indexOf(deployment)+1, len(d.deployments))].LastSucceeded())
}

// lastGood returns the last deployment that had succeeded by the PRIMARY one, or else the oldest.
func (d *Deployer) lastGood() history.Deployment {
	return d.deployments[d.lastSucceededUpTo(d.deployments[d.primaryIndex()])]
}
