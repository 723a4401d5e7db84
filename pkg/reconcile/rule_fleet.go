package reconcile

import (
	"fmt"
	"slices"
	"strings"
)

// crowd is what the other services are doing, as far as S9 cares.
type crowd struct {
	rolling int
	failed  []string // names
	// pending says that one of them has a change that is not yet rolled out.
	pending bool
}

// An applicant is a service that wants to start a rollout.
type applicant struct {
	// ownFailure says that our last rollout to it failed. A halt must not keep it from being fixed.
	ownFailure bool
	// self says that it runs this process.
	self bool
}

// holdBack is S9: a bad commit stays small. It returns why a rollout must not
// start yet, or "" if it may.
func holdBack(a applicant, others crowd, limits Rollouts) string {
	switch {
	case len(others.failed) >= limits.HaltAfterFailures && !a.ownFailure:
		return fmt.Sprintf("rollouts are halted because ours failed on %s; fix or revert the change, or pause what failed", listed(others.failed))
	case others.rolling >= limits.MaxConcurrent:
		return fmt.Sprintf("the limit of %s at once is reached; this one starts when its turn comes", count(limits.MaxConcurrent, "rollout"))
	case a.self && others.pending:
		return "this service runs the reconciler, so it is updated after all the others"
	}
	return ""
}

// listed joins names, and only counts those past the first few.
func listed(names []string) string {
	const shown = 5
	names = slices.Sorted(slices.Values(names))
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
