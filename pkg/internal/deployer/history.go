package deployer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// A History is a service's latest deployments. Package reconcile exports it and
// [HistoryEntry], so their fields are public API.
type History struct {
	// Deployments has the newest first.
	Deployments []HistoryEntry
	// Warning says why some may be missing, if ECS's history was denied or incomplete.
	Warning string
}

// A HistoryEntry is one deployment, by anyone. It holds no value but images.
// Of a revision that ECS no longer describes, it has only the name.
type HistoryEntry struct {
	Time     time.Time
	Revision string // family:number
	// By is who registered the revision, and Commit is of its spec if we did.
	By, Commit string
	Result     Result
	// Reason is why it failed.
	Reason string
	Images []taskdef.Image
	// Previous is the revision that it replaced, and Paths are where the two differ.
	// Both are empty if that is not known.
	Previous string
	Paths    []string
}

// A Result is what came of a deployment.
type Result string

// The results.
const (
	InProgress Result = "in_progress"
	Succeeded  Result = "succeeded"
	Superseded Result = "superseded"
	Failed     Result = "failed"
	RolledBack Result = "rolled_back"
)

// History returns up to limit deployments.
func (d *Deployer) History(ctx context.Context, limit int) (History, error) {
	if err := d.read(ctx); err != nil {
		return History{}, err
	}
	h := History{Warning: d.historyWarning()}
	for i := len(d.deployments) - 1; i >= 0 && len(h.Deployments) < limit; i-- {
		entry, err := d.historyEntry(ctx, i)
		if err != nil {
			return History{}, err
		}
		h.Deployments = append(h.Deployments, entry)
	}
	return h, nil
}

func (d *Deployer) historyWarning() string {
	switch {
	case d.noHistory != nil:
		return fmt.Sprintf("only the deployments that the service still lists are known: %v", d.noHistory)
	case d.tracker.Shortfall() == history.Partial:
		return "ECS would not say what an earlier deployment ran, so the history begins after it"
	}
	return ""
}

func (d *Deployer) historyEntry(ctx context.Context, i int) (HistoryEntry, error) {
	deployment := d.deployments[i]
	entry := HistoryEntry{Time: deployment.CreatedAt, Revision: ecsapi.RevisionName(deployment.Revision), Result: d.result(i)}
	r, err := d.revision(ctx, deployment.Revision)
	if r == nil {
		return entry, err
	}
	entry.By, entry.Commit, entry.Images = r.RegisteredBy, r.Commit(), r.Definition.Images()
	if deployment.Outcome == history.Failed {
		entry.Reason = quote(deployment.Reason, r)
	}
	if before := d.replacedBy(i); before >= 0 {
		previous, err := d.revision(ctx, d.deployments[before].Revision)
		if previous == nil {
			return entry, err
		}
		entry.Previous, entry.Paths = previous.Name(), status.Paths(previous.Diff(r.Definition))
	}
	return entry, nil
}

func (d *Deployer) result(i int) Result {
	if d.wasRolledBackByECS(i) {
		return RolledBack
	}
	return map[history.Outcome]Result{
		history.InProgress: InProgress, history.Succeeded: Succeeded, history.Superseded: Superseded, history.Failed: Failed,
	}[d.deployments[i].Outcome]
}

// wasRolledBackByECS tells such a deployment from one that failed, and stayed the service's target.
func (d *Deployer) wasRolledBackByECS(i int) bool {
	deployment := d.deployments[i]
	if deployment.Outcome != history.Failed {
		return false
	}
	return i == len(d.deployments)-1 && d.service.Primary().Revision != deployment.Revision ||
		slices.ContainsFunc(d.records, func(r ecsapi.Record) bool {
			return r.Revision == deployment.Revision && r.CreatedAt.Equal(deployment.CreatedAt) && strings.HasPrefix(r.Status, "ROLLBACK")
		})
}

// replacedBy returns the index of the deployment that was PRIMARY until the one at i, or -1.
func (d *Deployer) replacedBy(i int) int {
	if i > 0 && d.wasRolledBackByECS(i-1) {
		return d.deployments[:i].LastSucceeded()
	}
	return i - 1
}

// quote makes the reason that ECS gives for the failure of a revision fit to show (S13).
func quote(reason string, r *revision.Revision) string {
	return status.Quote(status.HideValues(errors.New(reason), r.Definition).Error())
}
