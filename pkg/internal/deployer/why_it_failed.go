package deployer

import (
	"context"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/cause"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
)

// causeInterval is how often the stopped tasks of a deployment that is losing tasks are read.
const causeInterval = time.Minute

// A knownCause is what the last look at a deployment's stopped tasks found.
type knownCause struct {
	of      cause.Deployment
	outcome history.Outcome
	text    string
	at      time.Time
}

// cause returns why a deployment's tasks do not stay up, as the end of a sentence, or "".
func (d *Deployer) cause(ctx context.Context, deployment history.Deployment) string {
	// The second allows for the times in history, which are not exact.
	of, known := cause.Deployment{ID: deployment.ID, Revision: deployment.Revision, CreatedAt: deployment.CreatedAt.Add(-time.Second)}, &d.knownCause
	if known.of.Is(of) && known.outcome == deployment.Outcome && time.Since(known.at) < causeInterval {
		return known.text
	}
	found, err := cause.Find(ctx, d.ECS, d.service.Service, of)
	if err != nil && deployment.Outcome == history.Failed {
		d.warn("cannot read the stopped tasks, which may say why it failed: %v", err)
	}
	*known = knownCause{of: of, outcome: deployment.Outcome, at: time.Now()}
	if found.Text != "" {
		known.text = ": " + found.Text
	}
	return known.text
}
