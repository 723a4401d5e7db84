package history

import (
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
)

// lostReplyWindow is how long after an update whose reply was lost its deployment can begin.
const lostReplyWindow = 20 * time.Second

// An Update is an UpdateService call of this process.
type Update struct {
	Revision string // ARN
	Base     Base
	SentAt   time.Time
	// Restore says that it puts back a deploy that we overwrote, and is no rollout of ours.
	Restore bool
	// DeploymentID is from the reply. It is empty if that was lost.
	DeploymentID string
}

// started reports whether d, which had not been seen before, came of u.
func (u *Update) started(d Deployment) bool {
	if u.DeploymentID != "" {
		return d.ID == u.DeploymentID && d.Revision == u.Revision
	}
	return d.Revision == u.Revision && d.CreatedAt.Sub(u.SentAt).Abs() <= lostReplyWindow
}

// cameAfterEndOf reports whether u is a rollout, and d an unfinished deployment that this process had seen come and go
// before it. ECS had rolled that back, even if the history that said so can no longer be read.
func (u *Update) cameAfterEndOf(d Deployment) bool {
	return u != nil && !u.Restore && d.Outcome == Superseded && wasObserved(d) && u.SentAt.Sub(d.lastSeen) > 4*timeTolerance
}

// JustRestored reports whether the last update of this process in h put d's
// revision back, at about d's time. The two are then too close to tell apart, and
// if we took ours for someone else's, two restores would take turns for ever.
func (h History) JustRestored(d Deployment) bool {
	i := h.LastIndexFunc(func(d Deployment) bool { return d.Update != nil })
	return i >= 0 && h[i].Update.Restore && h[i].Revision == d.Revision && d.CreatedAt.Sub(h[i].CreatedAt).Abs() <= 4*timeTolerance
}

// JustFollowsRolloutOn reports whether h[i] began just after a rollout that this process built on base.
func (h History) JustFollowsRolloutOn(base Base, i int) bool {
	if i == 0 {
		return false
	}
	u := h[i-1].Update
	return u != nil && !u.Restore && u.Base.Equal(base) && h[i].CreatedAt.Sub(h[i-1].CreatedAt) <= 4*timeTolerance
}

// A Base is the deployment on which a change was built.
type Base struct {
	Revision  string // family:number
	CreatedAt time.Time
}

// Equal allows for a Base that was read from tags, which keep only milliseconds.
func (b Base) Equal(other Base) bool {
	return b.Revision == other.Revision && b.CreatedAt.Sub(other.CreatedAt).Abs() <= time.Millisecond
}

// AsBase returns d as the base of a change.
func (d Deployment) AsBase() Base { return Base{ecsapi.RevisionName(d.Revision), d.CreatedAt} }

// EndsBefore reports whether h's last deployment came before the base. The two
// APIs' times differ a little, so where they are close, order decides.
func (h History) EndsBefore(base Base) bool {
	const near = 2 * timeTolerance
	isBase := func(d Deployment) bool {
		return ecsapi.RevisionName(d.Revision) == base.Revision && d.CreatedAt.Sub(base.CreatedAt).Abs() <= near
	}
	return h.Last().CreatedAt.Before(base.CreatedAt.Add(near)) && !slices.ContainsFunc(h, isBase)
}
