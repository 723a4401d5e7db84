package reconcile

import (
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// facts are all that a decision may depend on.
//
// Most services need nothing but their live revision, so the rest is not read
// ahead of time. When a rule asks for something that is not here, the facts note
// the need and answer with nothing. The pass then discards the decision, reads
// what was needed, and decides again.
type facts struct {
	*memory
	now     time.Time
	timeout time.Duration

	spec      *spec.Service
	fetchedAt time.Time // of the snapshot that it is from
	service   *Service  // nil if it does not exist or was not read

	observeOnly bool // the mode is observe
	planning    bool // this is a plan
	retry       bool // a person has asked for another try
	admitted    bool // S9 lets a rollout start

	// since, if set, is the age past which anything that can change must be read again.
	since time.Time
	// lookedAt are the families whose latest revision this pass has read.
	lookedAt []string

	// These are of one decision.
	need   need
	used   usage
	merged timeline
}

// A need is one thing to read. The zero value is none.
type need struct {
	history          bool
	revision, family string
}

// usage is what a decision looked at.
type usage struct {
	history   bool
	revisions []string
}

func (f *facts) lack(n need) {
	if !f.lacking() {
		f.need = n
	}
}

func (f *facts) lacking() bool { return f.need != need{} }

// revision returns nil if ECS no longer has it.
func (f *facts) revision(arn string) *revision {
	if !slices.Contains(f.used.revisions, arn) {
		f.used.revisions = append(f.used.revisions, arn)
	}
	r := f.revisions[arn]
	if r == nil {
		f.lack(need{revision: arn})
	}
	if r == nil || r.Revision == nil {
		return nil
	}
	return r
}

// current is [facts.revision] for when its tags or status matter.
func (f *facts) current(arn string) *revision {
	if r := f.revisions[arn]; r != nil && r.readAt.Before(f.since) {
		f.lack(need{revision: arn})
	}
	return f.revision(arn)
}

// live returns the revision that the service is meant to be running.
func (f *facts) live() *revision { return f.current(f.service.primary().Revision) }

// lookAtLatest has a family's latest revision added to the drafts, if it is one.
func (f *facts) lookAtLatest(family string) {
	if !slices.Contains(f.lookedAt, family) {
		f.lack(need{family: family})
	}
}

func (f *facts) historyIsCurrent() bool {
	return f.history != nil && f.history.of.sameDeployments(f.service) && !f.history.readAt.Before(f.since)
}

// timeline returns the service's deployments, history included.
func (f *facts) timeline() timeline {
	f.used.history = true
	if !f.historyIsCurrent() {
		f.lack(need{history: true})
	}
	return f.known()
}

// known returns as much of the timeline as can be had without a call.
func (f *facts) known() timeline {
	switch {
	case f.merged != nil:
	case f.historyIsCurrent():
		f.merged = merge(f.seen, f.history.attempts)
	default:
		f.merged = merge(f.seen, nil)
	}
	return f.merged
}

// compared returns the spec's comparison with r.
func (f *facts) compared(r *revision) *comparison {
	if f.comparedWith != f.spec {
		f.comparedWith = f.spec
		clear(f.comparisons)
	}
	if f.comparisons[r.ARN] == nil {
		f.comparisons[r.ARN] = compare(f.spec, r.Revision)
	}
	return f.comparisons[r.ARN]
}

// fits reports whether r means what the spec does, in all that git owns.
func (f *facts) fits(r *revision) bool {
	return r != nil && len(f.drift(r)) == 0
}

// requestOf returns the hash of the request that r stands for, if this spec could have made it.
func (f *facts) requestOf(r *revision) string {
	switch {
	case r != nil && r.request != "":
		return r.request
	case f.fits(r):
		return f.compared(r).requestHash
	default:
		return ""
	}
}

// isOurs reports whether t[i] is a rollout of ours: this process started it, or
// it is the first deployment of a revision of ours. Later ones are someone
// else's doing.
func (f *facts) isOurs(t timeline, i int) bool {
	a := t[i]
	if a.sent != nil {
		return !a.sent.restore
	}
	r := f.revision(a.revision)
	if r == nil || !r.ours || t[:i].has(a.revision) {
		return false
	}
	// If the timeline begins long after the registration, the first may have dropped off it.
	return t[0].at.Before(r.requestedAt) || a.at.Sub(r.requestedAt) < time.Hour
}

// head returns the timeline if its last attempt may be ours and may need
// attention, and else nil. It spares settled services the reading of history.
func (f *facts) head() timeline {
	last := f.known().last()
	if r := f.revision(last.revision); last.sent == nil && (r == nil || !r.ours) {
		return nil
	}
	if last.outcome == succeeded && (!f.writable() || f.now.Sub(last.at) >= displacementWindow || f.isSettled(last)) {
		return nil
	}
	return f.timeline()
}

func (f *facts) isSettled(last attempt) bool {
	return last.id == f.settled.id && f.seen.last().key() == f.settled
}

// ourAttempt returns the service's last attempt if it is a rollout of ours. It
// may pass over one that succeeded.
func (f *facts) ourAttempt() (attempt, bool) {
	if t := f.head(); t != nil && f.isOurs(t, len(t)-1) {
		return t.last(), true
	}
	return attempt{}, false
}

func (f *facts) rollbackUnderWay() bool {
	return f.service.rollingBack() && !f.service.stalled(f.now, f.timeout)
}

// writable reports whether this pass may write at all.
func (f *facts) writable() bool {
	return !f.planning && !f.observeOnly && f.service.running() && f.service.Controller == "ECS" && !f.pause().active
}
