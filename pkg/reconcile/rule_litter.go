package reconcile

import (
	"cmp"
	"slices"
	"strings"
)

// These are S6: no litter. CI often clones a family's latest revision, so one of
// ours that will never run must not be left there.

// draft returns a revision of ours that is ready to deploy for c, so that a crash
// or a lost reply does not cost another.
func (f *facts) draft(c *comparison) *revision {
	for _, arn := range f.drafts {
		if r := f.current(arn); f.serves(r, c) {
			return r
		}
	}
	f.lookAtLatest(c.family)
	return nil
}

func (f *facts) serves(draft *revision, c *comparison) bool {
	return draft != nil && draft.Active && (draft.mine() || !f.retry) &&
		draft.base.equal(f.base()) && f.requestOf(draft) == c.requestHash && !f.timeline().has(draft.ARN)
}

// nextChore returns a write that tidies up, if one is called for.
func nextChore(f *facts, d decision) action {
	live := f.live()
	if live == nil {
		return action{}
	}
	if f.stray != "" {
		f.lookAtLatest(f.stray)
	}
	chores := slices.Concat(f.abandonedDrafts(d, live), f.spentRevisions(live), f.recordForm(live))
	if d.rolloutFailed && !f.fits(live) && !f.service.rolling() { // a deployer may have dropped the note
		chores = append(chores, f.recordFailure(live, f.compared(live).requestHash)...)
	}
	for _, chore := range chores {
		if _, refused := f.refused(chore.key); !refused {
			return chore
		}
	}
	return action{}
}

func discard(arn, why string) action {
	return action{verb: deregister, revision: arn, why: why, optional: true, key: "deregister " + arn}
}

// note has a revision carry what we know past a restart.
func note(r *revision, tags map[string]string, why string) action {
	return action{verb: tag, revision: r.ARN, tags: tags, why: why, optional: true, key: "note " + r.ARN + why}
}

func (f *facts) abandonedDrafts(d decision, live *revision) []action {
	// A request that ECS refused is tried again, with the same revision.
	pending := d.state == Drifted && d.action.verb != tag || d.state == Waiting || d.state == Failed && !d.rolloutFailed
	var chores []action
	for _, arn := range f.drafts {
		r := f.current(arn)
		switch {
		case r == nil || !r.Active || f.timeline().has(arn):
		case pending && f.serves(r, f.compared(live)):
		case !r.mine() && r.requestedAt.After(f.fetchedAt): // another copy may be about to deploy it
		default:
			chores = append(chores, discard(arn, "which was never deployed"))
		}
	}
	return chores
}

// spentRevisions clears away what failed or was taken back. It looks only at
// revisions that are at hand, which those that we were following are.
func (f *facts) spentRevisions(live *revision) []action {
	t := f.known()
	var chores []action
	for i, a := range slices.Backward(t) {
		r := f.revisions[a.revision]
		if r == nil || r.Revision == nil || !r.ours || !r.Active || f.service.lists(r.ARN) || t[i+1:].has(r.ARN) {
			continue
		}
		if a.outcome != failed && !t.goesBackAfter(i) {
			continue
		}
		// A write is in sight, so from here on history has its say.
		f.timeline()
		switch {
		case t[:i].has(r.ARN) || !f.isOurs(t, i):
		case a.outcome == failed:
			drop := discard(r.ARN, "which failed")
			drop.failedHash = cmp.Or(f.requestOf(r), r.Tags[tagContentHash])
			chores = append(append(chores, f.recordFailure(live, drop.failedHash)...), drop)
		case f.wasTakenBack(t, i):
			chores = append(chores, discard(r.ARN, "which was taken back"))
		}
	}
	return chores
}

// recordFailure has the live revision carry the hash of a request that failed,
// since ECS need not describe the revision that had it once that is deregistered.
func (f *facts) recordFailure(live *revision, hash string) []action {
	if slices.Contains(live.failures(), hash) {
		return nil
	}
	hashes := withFailures(without(withFailures(live.failures(), f.failures...), hash), hash)
	return []action{note(live, map[string]string{tagFailed: strings.Join(hashes, " ")}, "with what failed")}
}
