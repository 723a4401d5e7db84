package service

import (
	"cmp"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// maxRepairs is how many times within repairWindow one spec is put back.
const (
	maxRepairs   = 3
	repairWindow = time.Hour
)

// repairedTooOften is S8: edits are repaired, but not for ever, since each repair
// restarts the service.
func repairedTooOften(f facts) (status.Verdict, *need) {
	if f.Retry {
		return notApplicable, nil
	}
	if n, need := f.countRepairs(); n < maxRepairs {
		return notApplicable, need
	}
	if f.isFromOtherCopy(f.live) {
		return status.Because(status.RepairLimitReached, "another ecsreconciler with another spec changed the service again after %d repairs within an hour; stop it, or give both the same source", maxRepairs), nil
	}
	return status.Because(status.RepairLimitReached, "%s changed the service again after %d repairs within an hour; stop that writer, or list what it owns in externalFields",
		cmp.Or(f.live.RegisteredBy, "another writer"), maxRepairs), nil
}

// countRepairs counts our recent rollouts of this spec to a service that already had it once.
func (f facts) countRepairs() (int, *need) {
	h, need := f.fullHistory()
	if need != nil {
		return 0, need
	}
	first := slices.IndexFunc(h, func(d history.Deployment) bool { return f.now.Sub(d.CreatedAt) < repairWindow })
	if first < 0 || len(h)-first < 2*maxRepairs {
		return 0, nil // each repair was followed by an edit, so there are too few to be worth the calls
	}
	n := 0
	for i := first; i < len(h); i++ {
		switch repair, need := f.isRepair(h, i); {
		case need != nil:
			return 0, need
		case repair:
			n++
		}
	}
	return n, nil
}

func (f facts) isRepair(h history.History, i int) (bool, *need) {
	if ours, need := f.isOurRollout(h, i); !ours || h[i].Outcome == history.Failed {
		return false, need
	}
	r, need := f.revision(h[i].Revision)
	if r == nil || !r.MatchesSpec {
		return false, need
	}
	switch undone, need := f.wasUndoneByRestore(h, i); {
	case undone, need != nil:
		return false, need
	case r.UndoesOtherCopy():
		return true, nil
	default:
		return f.ranThisSpec(h[:i])
	}
}

// isFromOtherCopy reports whether another copy of us registered r, from another spec, while this
// process had the spec that it has now. That tells another writer from commits that go back and forth.
func (f facts) isFromOtherCopy(r *revision.Compared) bool {
	return r.RegisteredByReconciler && !r.RegisteredByThisProcess() && !r.MatchesSpec && r.CreatedAt().After(f.specSince)
}

// undoesOtherCopy reports whether the service had this spec, and another copy of us has
// replaced it since. Only this process can know that, so the next revision's tags will say it.
func (f facts) undoesOtherCopy() (bool, *need) {
	h, need := f.fullHistory()
	if need != nil {
		return false, need
	}
	replaced := false
	for i, d := range slices.Backward(h) {
		if !replaced && d.CreatedAt.Before(f.specSince) {
			break
		}
		switch r, need := f.revision(d.Revision); {
		case need != nil:
			return false, need
		case r == nil:
		case r.MatchesSpec:
			// One that we took back for overwriting a deploy is being sent again.
			if undone, need := f.wasUndoneByRestore(h, i); need != nil || !undone {
				return replaced, need
			}
		default:
			replaced = replaced || f.isFromOtherCopy(r)
		}
	}
	return false, nil
}

// ranThisSpec reports whether the service ran this spec, and no other of ours since.
func (f facts) ranThisSpec(h history.History) (bool, *need) {
	for i, d := range slices.Backward(h) {
		r, need := f.revision(d.Revision)
		if need != nil {
			return false, need
		}
		if r == nil || d.Outcome == history.Failed {
			continue
		}
		switch undone, need := f.wasUndoneByRestore(h, i); {
		case need != nil:
			return false, need
		case undone:
			continue
		case r.MatchesSpec:
			return true, nil
		}
		if ours, need := f.isOurRollout(h, i); ours || need != nil {
			return false, need
		}
	}
	return false, nil
}
