package history

import (
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
)

// observedDepth is how many of a service's deployments are remembered between passes.
const observedDepth = 12

// A Tracker collects what this process learns of one service's deployments.
type Tracker struct {
	// Timeout is when a rolling deployment that is short of tasks has stalled.
	Timeout time.Duration

	observed History
	// unmatched is an update that has not been seen to start a deployment.
	unmatched *Update
	records   *records
}

// records are ECS's history as it was read.
type records struct {
	deployments History // empty if ECS has none to give
	service     LiveService
	readAt      time.Time
}

// A Key identifies a deployment that was observed.
type Key struct {
	ID        string
	createdAt int64 // since an id can be used again
}

// Key returns d's key.
func (d Deployment) Key() Key { return Key{d.ID, d.CreatedAt.UnixNano()} }

// Observe takes in a description of the service, and reports whether its primary
// is a deployment that had not been seen.
func (t *Tracker) Observe(s LiveService, now time.Time) (isNew bool) {
	before := t.observed
	t.observed = before.withDescription(s, now, t.Timeout)
	for i, d := range t.observed {
		if slices.ContainsFunc(before, func(known Deployment) bool { return known.Key() == d.Key() }) {
			continue
		}
		isNew = isNew || d.ID == s.Primary().ID
		if t.unmatched != nil && t.unmatched.started(d) {
			t.observed[i].Update, t.unmatched = t.unmatched, nil
		}
	}
	return isNew
}

// Sent notes an update, so that its deployment is recognized when it is observed.
func (t *Tracker) Sent(u Update) { t.unmatched = &u }

// SetRecords takes in ECS's history, as it was read while the service looked like s.
func (t *Tracker) SetRecords(list []ecsapi.Record, s LiveService, now time.Time) {
	t.records = &records{service: s, readAt: now}
	for _, r := range list {
		t.records.deployments = append(t.records.deployments, fromRecord(r, s, t.Timeout))
	}
}

// HasCurrentRecords reports whether ECS's history was read no earlier than
// notBefore, and s shows no deployment or result since.
func (t *Tracker) HasCurrentRecords(s LiveService, notBefore time.Time) bool {
	return t.records != nil && t.records.service.sameDeployments(s) && !t.records.readAt.Before(notBefore)
}

// History returns all that is known of a service that has been observed. It leaves
// out ECS's records unless they are current.
func (t *Tracker) History(s LiveService, notBefore time.Time) History {
	if t.HasCurrentRecords(s, notBefore) {
		return merge(t.observed, t.records.deployments)
	}
	return merge(t.observed, nil)
}

// Observed returns only the deployments that this process has seen. It must not be modified.
func (t *Tracker) Observed() History { return t.observed }

// WasDeployed reports whether either source has a deployment of a revision.
func (t *Tracker) WasDeployed(revision string) bool {
	return t.observed.Has(revision) || t.records != nil && t.records.deployments.Has(revision)
}

// DropRecords forgets ECS's history, which is then read again when it is needed.
func (t *Tracker) DropRecords() { t.records = nil }

// Trim forgets all but the latest observed deployments.
func (t *Tracker) Trim() { t.observed = t.observed[max(0, len(t.observed)-observedDepth):] }
