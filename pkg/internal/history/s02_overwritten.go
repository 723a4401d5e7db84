package history

import (
	"iter"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
)

// Between yields the deployments that h[i] may have overwritten, newest first: those that came
// after the base on which it was built, and that ECS had not rolled back.
func (h History) Between(base Base, i int) iter.Seq2[int, Deployment] {
	return func(yield func(int, Deployment) bool) {
		// After a failure, ECS goes back to the last deployment that succeeded.
		rolledBack := false
		for j, d := range slices.Backward(h[:i]) {
			switch {
			case rolledBack && d.Outcome != Succeeded:
			case ecsapi.RevisionName(d.Revision) == base.Revision, h[:j+1].EndsBefore(base):
				return
			case d.Outcome == Failed, h[i].Update.cameAfterEndOf(d):
				rolledBack = true
			case !yield(j, d):
				return
			default:
				rolledBack = false
			}
		}
	}
}
