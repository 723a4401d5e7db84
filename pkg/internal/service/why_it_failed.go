package service

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/cause"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
)

// A deployment's stopped tasks are read when the first has failed, and again when the deployment
// has. What they say goes into reasons and warnings only: no rule decides by it.

const (
	// A read that finds nothing is repeated, since ECS lists a stopped task a little late.
	causeReads, causeReadsApart = 3, 20 * time.Second
	// recentFailure is how long a deployment that was rolled back is worth a warning.
	recentFailure = time.Hour
)

// A failingDeployment is one whose tasks do not stay up.
type failingDeployment struct {
	cause.Deployment
	hasFailed bool
}

// A knownCause is what was read about the last failing deployment.
type knownCause struct {
	of failingDeployment
	cause.Cause
	readAt    time.Time
	readsLeft int
}

// failingDeployment returns the service's last deployment, if it has failed or is losing tasks.
func (f *serviceFacts) failingDeployment() (failingDeployment, bool) {
	last, primary := f.knownHistory.Last(), f.service.Primary()
	d := failingDeployment{cause.Deployment{ID: last.ID, Revision: last.Revision, CreatedAt: last.CreatedAt}, last.Outcome == history.Failed}
	if last.Outcome == history.InProgress && last.ID == primary.ID {
		return d, primary.FailedTasks > 0 || f.service.PlacementFailure.At.After(primary.CreatedAt)
	}
	if event, ok := f.recentRollback(); ok && !d.hasFailed {
		return failingDeployment{cause.Deployment{ID: event.Deployment, CreatedAt: event.At.Add(-recentFailure)}, true}, true
	} else if ok && d.ID == "" { // ECS's history has other ids
		d.ID = event.Deployment
	}
	return d, d.hasFailed
}

// recentRollback returns the event of a deployment that came after the primary, and failed.
// Once ECS has rolled it back, a description of the service has no other trace of it.
func (f *serviceFacts) recentRollback() (ecsapi.FailureEvent, bool) {
	event, primary := f.service.DeploymentFailure, f.service.Primary()
	return event, event.At.After(primary.CreatedAt) && event.Deployment != primary.ID && f.now.Sub(event.At) < recentFailure && !f.service.PrimaryFailed()
}

// readCause reports whether it read anything. It never delays putting a deploy back (S2), and
// its failure is not the pass's.
func (p *pass) readCause(ctx context.Context, next action) bool {
	d, failing := p.facts.failingDeployment()
	if !failing || next.purpose == forRestore || next.purpose == forRestoringImages {
		return false
	}
	known := p.memory.cause
	switch {
	case known == nil || !known.of.Is(d.Deployment):
		known = &knownCause{readsLeft: causeReads}
	case d.hasFailed && !known.of.hasFailed:
		known.readsLeft = causeReads
	case known.readsLeft == 0 || p.startedAt.Sub(known.readAt) < causeReadsApart:
		return false
	}
	found, err := cause.Find(ctx, p.target.ECS, p.service, d.Deployment)
	known.of, known.readAt, known.readsLeft = d, time.Now(), known.readsLeft-1
	if found.Text != "" || known.Text == "" {
		known.Cause = found
	}
	if err == nil && found.Text != "" || ecsapi.LacksPermission(err) {
		known.readsLeft = 0
	}
	if err != nil && ctx.Err() == nil && !errors.Is(err, ecsapi.ErrNotFound) {
		p.target.warnNoStoppedTasks.Do(func() {
			p.log().Warn("cannot read stopped tasks, so a failed rollout's reason may lack its cause", zap.Error(err))
		})
	}
	if _, made := p.target.ECS.(cause.TaskReader); made {
		p.readiness = p.readiness.afterCall()
	}
	p.memory.cause = known
	return true
}

// whyItFailed returns the reason that ECS gives for a deployment's failure, and its cause if that is known.
func (f *serviceFacts) whyItFailed(d history.Deployment) string {
	return f.quote(d.Reason) + f.causeOf(d.ID, d.Revision)
}

// causeOf returns a clause to add to a sentence about a deployment, or "".
func (f *serviceFacts) causeOf(id, revision string) string {
	if f.cause == nil || f.cause.Text == "" || !f.cause.of.Is(cause.Deployment{ID: id, Revision: revision}) {
		return ""
	}
	return "; " + f.cause.Text
}
