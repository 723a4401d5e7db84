package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

// What a copy could know, going by the answers that ECS gave it.

const (
	// remembered is how many of a service's deployments a process keeps in memory, and
	// historyRead how many it reads from ECS.
	remembered, historyRead = 12, 40
	// searched is how many of a family's latest revisions a process reads to find one whose reply was lost.
	searched = 10
	// registrationWindow is how far from its request a revision may be registered, and still pass for ours.
	registrationWindow = 5 * time.Second
	// historyWait is how long a write waits for history that is denied or partial.
	historyWait = 5 * time.Second
	// clockError is how far a copy may misjudge ECS's clock.
	clockError = time.Second
	// passTime is enough to act on a look if no call fails, and faultTime is how long one that fails can delay that.
	passTime, faultTime = 5 * time.Second, 20 * time.Second
)

// A look is a description of the service that reached a copy.
type look struct {
	by        *replica
	at, shows time.Time
}

func answered(c ecssim.Call) bool {
	return c.Code == "" && c.Fault != ecssim.LostReply && c.Fault != ecssim.LateServerError
}

func isLook(c ecssim.Call, service string) bool {
	return c.Operation == "DescribeServices" && answered(c) && slices.Contains(c.Services, service)
}

// lastLook returns the moment shown by a caller's last description of a service.
func lastLook(calls []ecssim.Call, caller, service string) time.Time {
	for _, c := range slices.Backward(calls) {
		if c.Caller == caller && isLook(c, service) {
			return c.Time.Add(-c.Stale)
		}
	}
	return time.Time{}
}

// looked reports whether a copy, or any if c is nil, had a look by the deadline of which so is true.
func (a *audit) looked(c *replica, deadline time.Time, so func(look) bool) bool {
	return slices.ContainsFunc(a.looks, func(l look) bool { return (c == nil || l.by == c) && !l.at.After(deadline) && so(l) })
}

// undisturbed reports whether a copy had the time to act on a look, with no fault near it.
func (a *audit) undisturbed(l look) bool {
	return l.by.life.covers(l.at, l.at.Add(passTime)) && !slices.ContainsFunc(a.calls, func(c ecssim.Call) bool {
		return (c.Fault != ecssim.NoFault || c.Code == "ThrottlingException") && c.Caller == l.by.name && c.Time.Sub(l.at).Abs() < faultTime
	})
}

// couldWrite reports whether nothing kept a copy from the writes that a look called for.
func (a *audit) couldWrite(l look) bool {
	end := l.at.Add(passTime)
	return !a.observed && a.undisturbed(l) && !a.pausedBetween(l.at, end) && !a.deletedBetween(l.at, end) &&
		l.by.fetched(l.at).valid(a.Name) && l.by.fetched(end).valid(a.Name) && a.latestAt(l.at) == a.latestAt(end)
}

// showsFailure reports whether a description of the service at t showed that d had failed.
func (a *audit) showsFailure(d *deployment, t time.Time) bool {
	return d.failedBy(t.Add(-clockError)) && a.latestAt(t) == d && (d.Outcome != ecssim.RolledBack || t.Before(d.EndedAt))
}

// hasHistory reports whether ECS keeps a history of the service, and lets us read it.
func (a *audit) hasHistory() bool {
	return a.options.History == ecssim.HistoryAvailable && (!a.NoRolloutState || !a.options.Quirks.NoHistoryWithoutRolloutState)
}

// hadHistory also asks that, at t, the copy had not been waiting for it in vain.
func (a *audit) hadHistory(c *replica, t time.Time) bool {
	var failingSince time.Time
	var operation string
	for _, call := range a.calls {
		switch {
		case call.Caller != c.name || call.Time.After(t) || !strings.Contains(call.Operation, "ServiceDeployments") && !strings.Contains(call.Operation, "ServiceRevisions"):
		case call.Fault == ecssim.Deny || call.Fault == ecssim.PartialReply:
			if operation = call.Operation; failingSince.IsZero() {
				failingSince = call.Time
			}
		case call.Operation == operation && answered(call):
			failingSince = time.Time{}
		}
	}
	return a.hasHistory() && (failingSince.IsZero() || t.Sub(failingSince) < historyWait-time.Second)
}

// inHistory reports whether, at t, history showed a copy that d had taken place.
func (a *audit) inHistory(d *deployment, c *replica, t time.Time) bool {
	return a.hadHistory(c, t) && a.latestAt(t).index-d.index < historyRead-1
}

// hidesFailure reports whether history gives d, which failed, as superseded.
func (a *audit) hidesFailure(d *deployment) bool {
	return d.Outcome == ecssim.Superseded || d.Outcome == ecssim.Failed && a.Rollback && d.EndedAt.After(d.FailedAt) && !a.options.Quirks.InterruptedRollbackFails
}

// tagsHidden reports whether, at t, ECS would no longer show that a revision is ours.
func (w *world) tagsHidden(arn string, t time.Time) bool {
	r, _ := w.sim.Revision(arn)
	q := w.options.Quirks
	return (q.HideInactiveTags || q.ForgetUnusedInactive) && !r.DeregisteredAt.IsZero() && r.DeregisteredAt.Before(t)
}

// knewOf reports whether, at t, a copy could tell that d was a rollout of ours.
func (a *audit) knewOf(d *deployment, c *replica, t time.Time) bool {
	return d.Caller == c.name && answered(d.call) && a.latestAt(t).index-d.index < remembered ||
		a.inHistory(d, c, t) && !a.tagsHidden(d.Revision, t)
}

// couldTagService reports whether, by the deadline, some copy had the chance and the
// permission to put into a service tag what a look had shown it.
func (a *audit) couldTagService(deadline time.Time, shown func(look) bool) bool {
	return !a.options.DenyServiceTags && a.looked(nil, deadline.Add(-passTime), func(l look) bool { return shown(l) && a.couldWrite(l) })
}

// knewOfFailure reports whether a look, with memory and history, told a copy that our rollout d had failed.
func (a *audit) knewOfFailure(d *deployment, l look) bool {
	return a.latestAt(l.shows) == d && a.knewOf(d, l.by, l.at) && d.failedBy(l.shows.Add(-clockError)) &&
		(a.hadHistory(l.by, l.at) || a.showsFailure(d, l.shows))
}
