package task

import (
	"context"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
)

// S2: CI's deploy is not lost. Each revision of ours names the one that was the latest when we
// looked. If its own number is more than one higher, someone registered in between:
//
//	3  4(ours, on 3)                    nothing was overwritten
//	3  4(CI)  5(ours, on 3)             5 lacks the image of 4, so 6 is registered with it
//	3  4(CI)  5(ours, on 3)  6(CI)      CI has moved on
//	3  4(CI)  5(ours, on 3)  6(on 3)    two copies of us raced, and it is still 4 that counts
//
// This goes only by what ECS shows, so it holds after a crash.

// maxSearched is how many revisions are read in going back through a family.
const maxSearched = 20

// lastDeploy returns the revision whose values count, in the fields that git does not own.
func (p *pass) lastDeploy(ctx context.Context, latest *revision.Revision) (*revision.Revision, error) {
	last := latest
	_, number := ecsapi.SplitRevision(latest.ARN)
	for n := number - 1; n >= max(1, number-maxSearched) && builtBefore(last, n); n-- {
		r, err := p.revision(ctx, numbered(latest.ARN, n))
		if err != nil {
			return nil, err
		}
		if r != nil && r.Active {
			last = r
		}
	}
	return last, nil
}

// builtBefore reports whether r is ours, and was built without knowledge of a revision number.
func builtBefore(r *revision.Revision, number int) bool {
	_, base := ecsapi.SplitRevision(r.Base.Revision)
	return (r.RegisteredByReconciler || r.RegisteredByThisProcess()) && base < number
}
