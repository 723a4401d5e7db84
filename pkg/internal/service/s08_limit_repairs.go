package service

import (
	"cmp"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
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
	if r, need := f.ourRolloutOfThisSpec(h, i); r == nil {
		return false, need
	}
	return f.ranThisSpec(h[:i])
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
