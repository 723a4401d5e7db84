package service

import (
	"regexp"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// S11: a bad source does no harm. A failed fetch keeps the last specs; see internal/daemon.

// invalidSpec has a broken file make its services invalid, not removed.
func invalidSpec(f facts) (status.Verdict, *need) {
	return firstError(status.InvalidSpec, f.Spec.Problems), nil
}

var validName = regexp.MustCompile(`^[\w-]{1,255}$`)

// readsInvalidSpec reports whether to read a service although its spec is invalid. Its rollout
// is still followed, and its failure still counts towards a halt, even after a restart. Names
// that ECS does not take would spoil the call for the whole batch.
func (job Job) readsInvalidSpec() bool {
	mayCount := !job.Planning && !job.ObserveOnly && (!job.Memory.checked || job.Memory.records.failure.isOpen())
	return job.Budget.HadSlot() || mayCount && validName.MatchString(job.Spec.Key.Cluster) && validName.MatchString(job.Spec.Key.Name)
}

func firstError(code status.Code, problems []spec.Problem) status.Verdict {
	i := slices.IndexFunc(problems, spec.Problem.IsError)
	if i < 0 {
		return notApplicable
	}
	return status.Because(code, "the service is left alone until its spec is fixed: %s", problems[i])
}

// outdatedSpecs never lets old specs replace a revision that another copy of us made
// after they were fetched.
func outdatedSpecs(f facts) (status.Verdict, *need) {
	h, need := f.fullHistory()
	if need != nil {
		return notApplicable, need
	}
	candidates := []string{f.live.ARN}
	for _, d := range h {
		// The minute allows for the times in history, which are not exact.
		if d.Outcome != history.Failed && d.CreatedAt.After(f.fetchedAt.Add(-time.Minute)) {
			candidates = append(candidates, d.Revision)
		}
	}
	for _, arn := range append(candidates, f.undeployed...) {
		r, need := f.revision(arn)
		if need != nil {
			return notApplicable, need
		}
		if r != nil && r.RegisteredByReconciler && !r.RegisteredByThisProcess() && r.CreatedAt().After(f.fetchedAt) && !r.MatchesSpec {
			return status.Because(status.OutdatedSpecs, "another ecsreconciler made %s after our specs were fetched; this goes ahead after the next successful fetch, so check the source if it lasts", r.Name()), nil
		}
	}
	return notApplicable, nil
}
