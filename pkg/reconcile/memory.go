package reconcile

import (
	"maps"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

const (
	// seenDepth is how many of a service's deployments are remembered, and
	// oursDepth how many revisions of ours among them: enough to count repairs.
	seenDepth = 12
	oursDepth = maxRepairs + 1
	// sendWindow is how long after a call whose reply was lost its deployment can begin.
	sendWindow = 20 * time.Second
)

// memory is what one service's passes leave for the next. It saves calls, and
// stands in for history where there is none. Losing it is safe.
type memory struct {
	seen     timeline
	lastLive string // the primary's revision at the last read
	history  *history
	// revisions is by ARN. One that ECS no longer has is there, with no Revision.
	revisions map[string]*revision

	comparedWith *spec.Service
	comparisons  map[string]*comparison // by ARN
	gap          gap

	// failures are the hashes of requests that did not roll out.
	failures []string
	// drafts are revisions of ours that have not been deployed.
	drafts []string
	// stray is the family of a registration whose reply was lost.
	stray string
	// pending is an update that has not been seen to start a deployment.
	pending *send
	// settled is a deployment that succeeded and was found to have displaced nothing.
	settled attemptKey
	// following is the revision whose rollout's result we have yet to count.
	following string
	// refusals are the writes that ECS will not accept, by [action.key].
	refusals map[string]refusal
}

type history struct {
	attempts timeline // empty if there is none to be had
	of       *Service // as it was described when this was read
	readAt   time.Time
}

type refusal struct {
	reason string
	at     time.Time
}

func newMemory() *memory {
	return &memory{revisions: map[string]*revision{}, comparisons: map[string]*comparison{}}
}

// observe takes in a description of the service, and reports whether its
// primary is a deployment that had not been seen.
func (m *memory) observe(s *Service, now time.Time, timeout time.Duration) (isNew bool) {
	before := m.seen
	m.seen, m.lastLive = before.observe(s, now, timeout), s.primary().Revision
	for i, a := range m.seen {
		if slices.ContainsFunc(before, func(b attempt) bool { return b.key() == a.key() }) {
			continue
		}
		isNew = isNew || a.id == s.primary().ID
		if m.pending != nil && m.pending.started(a) {
			m.seen[i].sent, m.pending = m.pending, nil
		}
	}
	m.drafts = slices.DeleteFunc(m.drafts, m.seen.has)
	return isNew
}

// remember stores a revision that was read. Its content cannot have changed, nor
// can who made it, though ECS may have stopped showing the tags that told us.
func (m *memory) remember(ref string, r *revision) {
	if old := m.revisions[ref]; old != nil && old.Revision != nil {
		next := Revision{ARN: old.ARN, Tags: old.Tags}
		if r.Revision != nil {
			next = *r.Revision
		}
		next.Definition = old.Definition
		if old.ours {
			r.ours, r.base, r.requestedAt = true, old.base, old.requestedAt
		}
		r.Revision, r.request = &next, old.request
	}
	m.revisions[ref] = r
}

func (m *memory) refuse(key, reason string, now time.Time) {
	if m.refusals == nil {
		m.refusals = map[string]refusal{}
	}
	m.refusals[key] = refusal{reason, now}
}

// prune drops what the last decision did not use.
func (m *memory) prune(used usage, now time.Time) {
	m.seen = m.seen[max(0, len(m.seen)-seenDepth):]
	if m.history != nil {
		m.drafts = slices.DeleteFunc(m.drafts, m.history.attempts.has)
	}
	if !used.history {
		m.history = nil
	}
	keep := slices.Concat(used.revisions, m.drafts, m.stillOurs())
	maps.DeleteFunc(m.revisions, func(arn string, _ *revision) bool { return !slices.Contains(keep, arn) })
	maps.DeleteFunc(m.comparisons, func(arn string, _ *comparison) bool { return !slices.Contains(used.revisions, arn) })
	maps.DeleteFunc(m.refusals, func(_ string, r refusal) bool { return now.Sub(r.at) >= refusalRetry })
}

// stillOurs returns the revisions of ours that a later pass will ask about: those
// that S6 may have to clear away, and for S8 the last that we deployed for one
// spec. Once they are deregistered, ECS may not say that they are ours.
func (m *memory) stillOurs() []string {
	var spent, latest []string
	for _, a := range slices.Backward(m.seen) {
		switch r := m.revisions[a.revision]; {
		case r == nil || !r.ours:
		case a.outcome == failed && r.Active:
			spent = append(spent, a.revision)
		case len(latest) == 0, len(latest) < oursDepth && r.Tags[tagSpecHash] == m.revisions[latest[0]].Tags[tagSpecHash]:
			latest = append(latest, a.revision)
		}
	}
	return append(spent, latest...)
}
