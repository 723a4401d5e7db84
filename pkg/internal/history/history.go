// Package history makes one list of a service's deployments from two sources:
// ECS's deployment history, and what this process has seen in descriptions of the
// service. Either can be stale or incomplete, so each is a check on the other, and
// the list says where it may have gaps.
//
// Nothing here does I/O or reads the clock.
package history

import (
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// retention is a little less than the 90 days for which ECS keeps history.
const retention = 89 * 24 * time.Hour

// An Outcome is what came of a deployment.
type Outcome uint8

// The outcomes.
const (
	InProgress Outcome = iota
	Succeeded
	Superseded
	Failed // whether or not it was rolled back
)

// A Deployment is one deployment of a revision, by anyone.
type Deployment struct {
	// ID is empty if it is known only from ECS's history, which uses other ids.
	ID        string
	Revision  string // ARN
	CreatedAt time.Time
	// FinishedAt is zero unless it has succeeded. Without ECS's record of it, it can be too late.
	FinishedAt time.Time
	// Reason is why it failed, in ECS's words if it gave any.
	Reason  string
	Outcome Outcome
	// Stalled says that it failed by staying short of tasks.
	Stalled bool
	// Settings has at least those that restart tasks. It is zero unless ECS's history has
	// them, or this process has seen it as the PRIMARY.
	Settings taskdef.Settings
	// Update is the call that started it, if this process made that.
	Update *Update

	// Key is zero unless this process has observed it.
	Key Key

	// progress is nil unless this process has seen it on its way up.
	progress *progress
	// lastSeen is when ECS last listed it, or says that it ended.
	lastSeen time.Time
	// inECSHistory says that ECS's history has it, and rollingBack that it shows a rollback under way.
	inECSHistory, rollingBack bool
	// afterCut says that ECS's history has earlier deployments, which were not or could not be read.
	afterCut bool
}

// EndedBefore reports whether d had succeeded or failed, and was last heard of, before t.
func (d Deployment) EndedBefore(t time.Time) bool {
	return d.Outcome == Succeeded && d.FinishedAt.Before(t) || d.Outcome == Failed && d.lastSeen.Before(t)
}

// A Key identifies a deployment that was observed.
type Key struct {
	id        string
	createdAt int64 // since an id can be used again
}

// A History is a service's deployments, oldest first. A rollback by ECS adds
// none: it makes an earlier one PRIMARY again.
type History []Deployment

// Last returns the newest deployment. A [Tracker] never returns an empty History.
func (h History) Last() Deployment { return h[len(h)-1] }

// Has reports whether a revision was deployed.
func (h History) Has(revision string) bool { return h.LastIndexOf(revision) >= 0 }

// HasSucceeded reports whether a deployment of a revision succeeded.
func (h History) HasSucceeded(revision string) bool {
	return slices.ContainsFunc(h, func(d Deployment) bool { return d.Revision == revision && d.Outcome == Succeeded })
}

// LastIndexOf returns the index of a revision's newest deployment, or -1.
func (h History) LastIndexOf(revision string) int {
	return h.LastIndexFunc(func(d Deployment) bool { return d.Revision == revision })
}

// LastIndexFunc returns the index of the newest deployment that matches, or -1.
func (h History) LastIndexFunc(match func(Deployment) bool) int {
	for i, d := range slices.Backward(h) {
		if match(d) {
			return i
		}
	}
	return -1
}

// LastSucceeded returns the index of the newest deployment that succeeded, or -1.
func (h History) LastSucceeded() int {
	return h.LastIndexFunc(func(d Deployment) bool { return d.Outcome == Succeeded })
}

// LikelySettings returns h[i]'s settings or, if those are not known, the ones that a
// deploy would have kept. It is zero if neither is known.
func (h History) LikelySettings(i int) taskdef.Settings {
	if kept := h[:i].LastIndexFunc(func(d Deployment) bool { return d.Outcome != Failed && !d.Settings.IsZero() }); kept >= 0 && h[i].Settings.IsZero() {
		return h[kept].Settings
	}
	return h[i].Settings
}

// GoesBackAfter reports whether the deployment after h[i] is of a revision that
// was deployed before h[i].
func (h History) GoesBackAfter(i int) bool { return i+1 < len(h) && h[:i].Has(h[i+1].Revision) }

// MayHaveGapBefore reports whether deployments just before h[i] can be missing.
// ECS's history vouches for its own order, but anything can happen between two of
// our own reads.
func (h History) MayHaveGapBefore(i int) bool { return !h[i].inECSHistory || h[i].afterCut }

// ReachesBackTo reports whether h begins before t. If not, older deployments may have dropped off it.
func (h History) ReachesBackTo(t time.Time) bool { return h[0].CreatedAt.Before(t) }

// ShowsAllSince reports whether ECS's history vouches for every deployment from t to h[i].
// The service was then running base, which ECS no longer has on record if it is very old.
func (h History) ShowsAllSince(t time.Time, base Base, i int) bool {
	if cut := slices.IndexFunc(h, func(d Deployment) bool { return d.afterCut }); cut >= 0 {
		return h[i].inECSHistory && h[cut:].ReachesBackTo(t)
	}
	return h[i].inECSHistory && (h.ReachesBackTo(t) || h.Last().CreatedAt.Sub(base.CreatedAt) >= retention)
}

// IsCutOff reports whether ECS has deployments on record that h lacks.
func (h History) IsCutOff() bool {
	return slices.ContainsFunc(h, func(d Deployment) bool { return d.afterCut })
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
