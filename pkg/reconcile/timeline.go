package reconcile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

type outcome uint8

const (
	running outcome = iota
	succeeded
	superseded
	failed // rolled back or not
)

// An attempt is one deployment, by anyone, and what came of it.
type attempt struct {
	id       string // empty if it is known only from history
	revision string
	at       time.Time
	// lastSign is when ECS last listed it, or says that it ended.
	lastSign time.Time
	outcome  outcome
	reason   string // for a failure: ECS's, if it gave one

	recorded  bool  // history has it
	unwinding bool  // and says that it is being rolled back
	sent      *send // this process started it
}

// An attemptKey identifies an attempt that was seen. An emulator gives all the same id.
type attemptKey struct {
	id string
	at int64
}

func (a attempt) key() attemptKey { return attemptKey{a.id, a.at.UnixNano()} }

// A send is an UpdateService call of this process.
type send struct {
	revision string
	base     base
	restore  bool // it gives a displaced deploy back, and is no rollout of ours
	at       time.Time
	id       string // of its deployment, unless the reply was lost
}

// started reports whether a, which had not been seen before, came of s.
func (s *send) started(a attempt) bool {
	if s.id != "" {
		return a.id == s.id && a.revision == s.revision
	}
	return a.revision == s.revision && a.at.Sub(s.at).Abs() <= sendWindow
}

// A timeline is a service's deployments, oldest first. A rollback by ECS adds
// none: it makes an earlier one PRIMARY again.
type timeline []attempt

func (t timeline) last() attempt { return t[len(t)-1] }

// lastIndex returns the index of the newest attempt that matches, or -1.
func (t timeline) lastIndex(match func(attempt) bool) int {
	for i, a := range slices.Backward(t) {
		if match(a) {
			return i
		}
	}
	return -1
}

func (t timeline) has(revision string) bool { return slices.ContainsFunc(t, of(revision)) }

// goesBackAfter reports whether the attempt after t[i] is of a revision that was deployed before it.
func (t timeline) goesBackAfter(i int) bool { return i+1 < len(t) && t[:i].has(t[i+1].revision) }

// justRestored reports whether the last update that this process sent put a's
// revision back, at about a's time. The two are then too close to tell apart, and
// to take ours for someone else's would have two restores take turns for ever.
func (t timeline) justRestored(a attempt) bool {
	i := t.lastIndex(func(b attempt) bool { return b.sent != nil })
	return i >= 0 && t[i].sent.restore && t[i].revision == a.revision && a.at.Sub(t[i].at).Abs() <= 4*matchBlur
}

func of(revision string) func(attempt) bool {
	return func(a attempt) bool { return a.revision == revision }
}

func hasSucceeded(a attempt) bool { return a.outcome == succeeded }

// observe returns t with what a description of the service adds to it. Reads
// can be stale, so nothing that is known is unlearned.
func (t timeline) observe(s *Service, now time.Time, timeout time.Duration) timeline {
	t = slices.Clone(t)
	behind := len(t) > 0 && s.newest().CreatedAt.Before(t.last().at)
	for _, d := range slices.Backward(s.Deployments) { // so that among those of one instant, the primary is last
		i := t.lastIndex(func(a attempt) bool { return a.id == d.ID })
		if i < 0 && behind && d.State != stateCompleted {
			continue // a glimpse of the past, which does not show how it ended
		}
		if i < 0 || t[i].revision != d.Revision {
			a := attempt{id: d.ID, revision: d.Revision, at: d.CreatedAt}
			if i >= 0 {
				a.at = now // an emulator has one deployment, and changes its revision
			}
			i = t.lastIndex(func(b attempt) bool { return !b.at.After(a.at) }) + 1
			t = slices.Insert(t, i, a)
		}
		t[i].update(d, s, now, timeout)
	}

	// The newest may be gone because it was rolled back, or because the read is stale.
	last, p := &t[len(t)-1], s.primary()
	switch {
	case last.outcome != running || last.id == p.ID:
	case s.reverting() && p.UpdatedAt.After(last.at):
		last.outcome, last.reason = failed, p.Reason
	case now.Sub(last.lastSign) >= timeout:
		last.outcome, last.reason = failed, "ECS no longer lists the deployment, and does not say why"
	}
	return t
}

func (a *attempt) update(d Deployment, s *Service, now time.Time, timeout time.Duration) {
	a.lastSign = now
	isPrimary := d.ID == s.primary().ID
	switch {
	case d.State == stateFailed:
		a.outcome, a.reason = failed, d.Reason
	case d.State == stateCompleted, isPrimary && (!s.rolling() || s.reverting()):
		a.outcome, a.reason = succeeded, ""
	case isPrimary && a.outcome == running && s.stalled(now, timeout):
		a.outcome, a.reason = failed, fmt.Sprintf("it stalled with %d of %d tasks running after %s", d.Running, s.DesiredCount, timeout)
	}
}

// STOPPED is how both a replaced deployment and one that failed without a
// rollback end. Only the reason tells them apart.
var failureWords = regexp.MustCompile(`(?i)circuit breaker|alarm|fail|hook`)

func attemptOf(r Record, s *Service, timeout time.Duration) attempt {
	a := attempt{revision: r.Revision, at: r.CreatedAt, lastSign: later(r.CreatedAt, r.FinishedAt), reason: r.Reason, recorded: true}
	switch {
	case r.Status == "SUCCESSFUL":
		a.outcome = succeeded
	case strings.HasPrefix(r.Status, "ROLLBACK"):
		a.outcome, a.unwinding = failed, r.Status == "ROLLBACK_REQUESTED" || r.Status == "ROLLBACK_IN_PROGRESS"
	case !strings.HasPrefix(r.Status, "STOP"):
		a.outcome = running
	case failureWords.MatchString(r.Reason):
		a.outcome = failed
	case s.Strategy == "ROLLING" && !s.Alarms && r.FinishedAt.Sub(r.CreatedAt) >= timeout:
		a.outcome, a.reason = failed, "it stalled until it was replaced"
	default:
		a.outcome = superseded
	}
	return a
}

// contradicts reports whether the description s is older than what t knows, or
// shows a rollback that t does not yet. Either way, neither can be built on.
func (t timeline) contradicts(s *Service, now time.Time, timeout time.Duration) bool {
	last, live := t.last(), s.primary().Revision
	switch {
	case last.outcome == running:
		return live != last.revision || !s.rolling()
	case now.Sub(last.lastSign) >= timeout: // no read is as stale as that
		return false
	case last.outcome == failed && live == last.revision && s.rolling() && !s.reverting():
		return !s.stalled(now, timeout)
	case last.outcome == failed:
		good := t.lastIndex(hasSucceeded)
		return last.unwinding && !s.rollingBack() || live != last.revision && good >= 0 && live != t[good].revision
	default:
		return live != last.revision
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
