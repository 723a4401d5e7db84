package history

import (
	"errors"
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
	// shortfall is what was wrong with ECS's history at the last read. It has been so since shortSince.
	shortfall  Shortfall
	shortSince time.Time
}

// A Shortfall is why ECS's history was not read in full.
type Shortfall uint8

// The shortfalls.
const (
	None        Shortfall = iota
	Unsupported           // the endpoint has no history
	Denied
	Partial // some of its records name no revision
)

// History that is denied or partial is read again, less and less often. At first it is waited
// for. A denial gets less time, since a policy may simply lack the permission.
const (
	deniedGrace, partialGrace = 5 * time.Second, time.Minute
	maxShortfallAge           = 5 * time.Minute
)

// records are ECS's history as it was read.
type records struct {
	deployments History // empty if ECS has none to give
	service     LiveService
	readAt      time.Time
}

// Observe takes in a description of the service, and reports whether its primary
// is a deployment that had not been seen. now is by ECS's clock. The times of reads, in
// the other methods, are by ours.
func (t *Tracker) Observe(s LiveService, now time.Time) (isNew bool) {
	before := t.observed
	t.observed = before.withDescription(s, now, t.Timeout)
	for i, d := range t.observed {
		if slices.ContainsFunc(before, func(known Deployment) bool { return known.Key == d.Key }) {
			continue
		}
		isNew = isNew || d.ID == s.Primary().ID
		if t.unmatched != nil && t.unmatched.started(d) {
			t.observed[i].Update, t.unmatched = t.unmatched, nil
		}
	}
	return isNew
}

// WithProgress returns an observed description with what is known of its primary's progress.
func (t *Tracker) WithProgress(s LiveService) LiveService {
	if i := t.observed.LastIndexFunc(func(d Deployment) bool { return d.ID == s.Primary().ID }); i >= 0 {
		s.progress = t.observed[i].progress
	}
	return s
}

// Sent notes an update, so that its deployment is recognized when it is observed.
func (t *Tracker) Sent(u Update) { t.unmatched = &u }

// MayHaveStartedRollout reports whether the reply to a rollout's update was lost so lately that
// a description which lacks its deployment may just be stale. now is by ECS's clock.
func (t *Tracker) MayHaveStartedRollout(now time.Time) bool {
	u := t.unmatched
	return u != nil && !u.Restore && u.DeploymentID == "" && now.Sub(u.SentAt) < lostReplyWindow
}

// SetRecords takes in ECS's history, as it was read while the service looked like s.
// err says why there is none, if there is none.
func (t *Tracker) SetRecords(list []ecsapi.Record, err error, s LiveService, now time.Time) {
	deployments, partial := fromRecords(list, s, t.Timeout)
	t.records = &records{deployments, s, now}
	if !t.MayImprove() {
		t.shortSince = now
	}
	switch {
	case errors.Is(err, ecsapi.ErrDenied):
		t.shortfall = Denied
	case err != nil:
		t.shortfall = Unsupported
	case partial:
		t.shortfall = Partial
	default:
		t.shortfall = None
	}
}

// Shortfall returns what was wrong with ECS's history at the last read.
func (t *Tracker) Shortfall() Shortfall { return t.shortfall }

// MayImprove reports whether ECS's history was denied or partial at the last read.
func (t *Tracker) MayImprove() bool { return t.shortfall == Denied || t.shortfall == Partial }

// JustFellShort reports whether ECS's history has been denied or partial for so short a time
// that a write should wait for it.
func (t *Tracker) JustFellShort() bool {
	return t.FellShortWithin(deniedGrace) || t.shortfall == Partial && t.FellShortWithin(partialGrace)
}

// FellShortWithin reports whether ECS's history is denied or partial, and has been so for less than d.
func (t *Tracker) FellShortWithin(d time.Duration) bool {
	return t.MayImprove() && t.records != nil && t.records.readAt.Sub(t.shortSince) < d
}

// ExpireRecords forgets ECS's history if it fell short, and it is time to try again.
func (t *Tracker) ExpireRecords(now time.Time) {
	if t.MayImprove() && t.records != nil && now.Sub(t.records.readAt) >= min(t.records.readAt.Sub(t.shortSince), maxShortfallAge) {
		t.DropRecords()
	}
}

// HasCurrentRecords reports whether ECS's history was read no earlier than
// notBefore, and s shows no deployment or result since.
func (t *Tracker) HasCurrentRecords(s LiveService, notBefore time.Time) bool {
	return t.records != nil && t.records.service.sameDeployments(s) && !t.records.readAt.Before(notBefore)
}

// History returns all that is known of a service that has been observed. It leaves
// out ECS's records unless they are current. It must not be modified.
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
