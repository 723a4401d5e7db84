package task

import (
	"context"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// S8: a rollback stands until a person decides. A Task is rolled back by deregistering its latest
// revision, which we never do. With (4) a revision of ours that is INACTIVE:
//
//	3  (4)                 what 4 changed is not registered again, be it git's or an image
//	3  (4)  5(ours, on 3)  5 only followed the next image, so git's change is still held
//	3  (4)  5(theirs)      a deployer replaced 4, which is no rollback

// readRolledBack finds the revisions that were deregistered while they were the latest. That there is
// none above the live one is taken from memory, unless fresh is set.
func (p *pass) readRolledBack(ctx context.Context, fresh bool) error {
	if p.rolledBack = nil; p.live == nil || p.Retry || p.live.MatchesSpec && len(p.imageChanges) == 0 {
		return nil
	}
	if err := p.readAboveLive(ctx, fresh); err != nil {
		return err
	}
	_, live := ecsapi.SplitRevision(p.live.ARN)
	// Go back through our copies for new images, to what each of them passed over.
	for r, n := p.live.Revision, live-1; n >= max(1, live-maxSearched) && (r.RegisteredByReconciler || r.RegisteredByThisProcess()); n-- {
		earlier, err := p.revision(ctx, numbered(r.ARN, n))
		switch {
		case err != nil:
			return err
		case earlier == nil:
		case builtBefore(r, n):
			p.noteIfRolledBack(earlier)
		case len(earlier.ChangesTo(r, p.Spec)) > 0:
			return nil
		default:
			r = earlier
		}
	}
	return nil
}

func (p *pass) readAboveLive(ctx context.Context, fresh bool) error {
	store := p.memory.revisions
	_, live := ecsapi.SplitRevision(p.live.ARN)
	for n := live + 1; n <= live+maxSearched; n++ {
		arn := numbered(p.live.ARN, n)
		if arn == p.memory.nextUnused && !fresh {
			return nil
		}
		if known := store.Get(arn); known == nil || known.Active {
			if exists, err := store.ReadIfExists(ctx, arn); err != nil {
				return err
			} else if !exists {
				p.memory.nextUnused = arn
				return nil
			}
			p.memory.nextUnused = ""
		}
		p.used[arn] = true
		p.noteIfRolledBack(store.Get(arn))
	}
	return nil
}

// noteIfRolledBack allows for ECS hiding the tags of an INACTIVE revision.
func (p *pass) noteIfRolledBack(r *revision.Revision) {
	if !r.Active && (r.RegisteredByReconciler || len(r.Tags) == 0) {
		p.rolledBack = append(p.rolledBack, p.memory.revisions.Compare(r, p.withImages))
	}
}

// changeRolledBack holds a spec that still has, at some path, what a revision that was rolled back had.
func changeRolledBack(f facts) status.Verdict {
	for _, r := range f.rolledBack {
		if slices.ContainsFunc(f.live.Drift, func(c taskdef.Change) bool { return !slices.Contains(status.Paths(r.Drift), c.Path) }) {
			return f.rolledBackFrom(r, "change the spec")
		}
	}
	return notApplicable
}

// imageRolledBack holds an image until the service has another.
func imageRolledBack(f facts) status.Verdict {
	for _, r := range f.rolledBack {
		if len(f.imageChanges) > 0 && ecsapi.IsNewerOrOtherFamily(r.ARN, f.live.ARN) && withImages(r.Definition, f.images) == r.Definition && len(f.images) > 0 {
			return f.rolledBackFrom(r, "deploy another image")
		}
	}
	return notApplicable
}

func (f facts) rolledBackFrom(r *revision.Compared, remedy string) status.Verdict {
	return status.Because(status.ManualRollback, "someone deregistered %s, so what it changed is not registered again; %s, or run `ecsreconciler apply --retry %s`",
		r.Name(), remedy, status.ServiceName(f.Spec.Key))
}
