package history

import (
	"fmt"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
)

// withDescription returns h with what a description of the service adds to it.
// The description may be stale, so it never removes what is known.
func (h History) withDescription(s LiveService, now time.Time, timeout time.Duration) History {
	h = slices.Clone(h)
	stale := len(h) > 0 && s.Newest().CreatedAt.Before(h.Last().CreatedAt)
	for _, listed := range slices.Backward(s.Deployments) { // so that among those of one instant, the primary is last
		i := h.LastIndexFunc(func(d Deployment) bool { return d.ID == listed.ID })
		if i < 0 && stale && listed.State != stateCompleted {
			continue // an old deployment, and this read does not show how it ended
		}
		if i < 0 || h[i].Revision != listed.Revision {
			d := Deployment{ID: listed.ID, Revision: listed.Revision, CreatedAt: listed.CreatedAt}
			if i >= 0 {
				d.CreatedAt = now // the id is used again: see [ecsapi.Deployment]
			}
			d.Key = Key{d.ID, d.CreatedAt.UnixNano()}
			i = h.LastIndexFunc(func(other Deployment) bool { return !other.CreatedAt.After(d.CreatedAt) }) + 1
			h = slices.Insert(h, i, d)
		}
		h[i].updateOutcome(listed, s, now, timeout)
		if h[i].Settings.IsZero() && listed.ID == s.Primary().ID && !s.RollingBack() {
			h[i].Settings = s.Settings
			if i > 0 && h[i-1].Settings == s.Settings {
				h[i].Settings = h[i-1].Settings // to keep one copy
			}
		}
	}

	// The newest may be gone because it was rolled back, or because the read is stale.
	last, primary := &h[len(h)-1], s.Primary()
	switch {
	case last.Outcome != InProgress || last.ID == primary.ID:
	case s.primaryIsRollbackTarget() && primary.UpdatedAt.After(last.CreatedAt):
		last.setOutcome(Failed, primary.Reason)
	case now.Sub(last.lastSeen) >= timeout:
		last.setOutcome(Failed, "ECS no longer lists the deployment, and does not say why")
	}
	return h
}

func (d *Deployment) updateOutcome(listed ecsapi.Deployment, s LiveService, now time.Time, timeout time.Duration) {
	defer d.noteFinish(listed, d.lastSeen)
	d.lastSeen = now
	isPrimary := listed.ID == s.Primary().ID
	if isPrimary {
		d.updateProgress(s, now, timeout)
		s.progress = d.progress
	}
	switch {
	case listed.State == stateFailed:
		d.setOutcome(Failed, listed.Reason)
	case listed.State == stateCompleted, isPrimary && (!s.PrimaryInProgress() || s.primaryIsRollbackTarget()):
		d.setOutcome(Succeeded, "")
	case !isPrimary && (s.hasCompletedWithoutState(listed) || isRollbackTarget(listed)):
		d.setOutcome(Succeeded, "")
	case isPrimary && d.Outcome == InProgress && s.Stalled(now, timeout):
		d.setStalled(fmt.Sprintf("it stalled with %d of %d tasks running after %s", listed.Running, s.DesiredCount, timeout))
	case isPrimary && d.Stalled && d.progress != nil && now.Before(d.progress.stallsAt): // it has moved again
		d.setOutcome(InProgress, "")
	}
}

func (d *Deployment) updateProgress(s LiveService, now time.Time, timeout time.Duration) {
	if !s.PrimaryInProgress() {
		d.progress = nil
		return
	}
	if d.progress == nil && d.Outcome == Succeeded { // a rollback to it has just begun
		d.progress = &progress{stallsAt: now.Add(timeout)}
	}
	d.progress = d.progress.after(s, now, timeout)
}

func (d *Deployment) setOutcome(outcome Outcome, reason string) {
	d.Outcome, d.Reason, d.Stalled = outcome, reason, false
}

func (d *Deployment) setStalled(reason string) { d.Outcome, d.Reason, d.Stalled = Failed, reason, true }

// maxDuration is the longest that ECS lets a deployment take.
const maxDuration = 30 * 24 * time.Hour

// noteFinish goes by UpdatedAt when a deployment is first seen to have succeeded, since scaling
// moves that on later. It had not succeeded when it was seen before, if it was.
func (d *Deployment) noteFinish(listed ecsapi.Deployment, seenBefore time.Time) {
	if d.Outcome != Succeeded || !d.FinishedAt.IsZero() {
		return
	}
	d.FinishedAt = later(later(d.CreatedAt, seenBefore), listed.UpdatedAt)
	if latest := d.CreatedAt.Add(maxDuration); d.FinishedAt.After(latest) {
		d.FinishedAt = latest
	}
}
