package task

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// S8: a rollback stands until a person decides. A Task is rolled back by deregistering its latest
// revision, which we never do. With (4) a revision of ours that is INACTIVE:
//
//	3  (4)                 what 4 changed is not registered again, be it git's or an image
//	3  (4)  5(ours, on 3)  5 only followed the next image, and its tag says that git's change is still held
//	3  (4)  5(CI's, on 3)  likewise, for as long as this process remembers 4
//	3  4  5(theirs), (4)   a deployer replaced 4, which is no rollback

// tagRolledBack has the numbers of the revisions that were rolled back, with spaces between them.
const tagRolledBack = revision.TagPrefix + "rolled-back"

// readRolledBack finds the revisions that were deregistered while they were the latest. Unless fresh
// is set, it does not ask again for a number that ECS did not have last time.
func (p *pass) readRolledBack(ctx context.Context, fresh bool) error {
	if p.rolledBack = nil; p.live == nil || p.Retry || p.live.MatchesSpec && len(p.imageChanges) == 0 {
		p.memory.rolledBack = nil
		return nil
	}
	arns, err := p.readAboveLive(ctx, fresh)
	if err != nil {
		return err
	}
	if !p.live.MatchesSpec {
		arns = append(arns, p.memory.rolledBack...)
		for text := range strings.FieldsSeq(p.live.Tags[tagRolledBack]) {
			if number, err := strconv.Atoi(text); err == nil {
				arns = append(arns, numbered(p.live.ARN, number))
			}
		}
	}
	var found []string
	for _, arn := range slices.Compact(slices.Sorted(slices.Values(arns))) {
		if known := p.memory.revisions.Get(arn); known != nil && known.Active { // it was when we last looked, but another copy has looked since
			if err := p.memory.revisions.Read(ctx, arn, true); err != nil {
				return err
			}
		}
		r, err := p.revision(ctx, arn)
		if err != nil {
			return err
		}
		// ECS may hide the tags of an INACTIVE revision.
		if r != nil && !r.Active && p.isOfFamily(arn) && (r.RegisteredByReconciler || len(r.Tags) == 0) {
			found, p.rolledBack = append(found, arn), append(p.rolledBack, p.memory.revisions.Compare(r, p.withImages))
		}
	}
	p.memory.rolledBack = found
	return nil
}

// rollbackTags returns what a copy of the live revision needs, for a hold on git's change to outlast it.
func (f facts) rollbackTags() map[string]string {
	var numbers []string
	for _, r := range f.rolledBack {
		if _, number := ecsapi.SplitRevision(r.ARN); len(f.askedAgain(r)) > 0 {
			numbers = append(numbers, strconv.Itoa(number))
		}
	}
	return map[string]string{tagRolledBack: strings.Join(numbers[:min(len(numbers), maxSearched)], " ")}
}

// readAboveLive returns the revisions that have higher numbers than the latest ACTIVE one.
func (p *pass) readAboveLive(ctx context.Context, fresh bool) (arns []string, err error) {
	store := p.memory.revisions
	_, live := ecsapi.SplitRevision(p.live.ARN)
	for n := live + 1; n <= live+maxSearched; n++ {
		arn := numbered(p.live.ARN, n)
		if known := store.Get(arn); known == nil || known.Active {
			if known == nil && arn == p.memory.nextUnused && !fresh {
				break
			}
			exists, err := store.ReadIfExists(ctx, arn)
			if err != nil {
				return nil, err
			}
			if !exists {
				p.memory.nextUnused = arn
				break
			}
		}
		arns = append(arns, arn)
	}
	return arns, nil
}

// pathsNotIn returns the paths of the changes that are due, and that another revision does not need.
func pathsNotIn(due, needed []taskdef.Change) []string {
	return slices.DeleteFunc(status.Paths(due), func(path string) bool { return slices.Contains(status.Paths(needed), path) })
}

// askedAgain returns where the spec still has what a revision that was rolled back had.
func (f facts) askedAgain(r *revision.Compared) []string { return pathsNotIn(f.live.Drift, r.Drift) }

func changeRolledBack(f facts) status.Verdict {
	for _, r := range f.rolledBack {
		if paths := f.askedAgain(r); len(paths) > 0 {
			return f.rolledBackFrom(r, "change the spec at "+status.List(paths))
		}
	}
	return notApplicable
}

// imageRolledBack holds an image until the service, or CI, has another.
func imageRolledBack(f facts) status.Verdict {
	for _, r := range f.rolledBack {
		again := pathsNotIn(f.imageChanges, r.Diff(f.next.Definition))
		if len(again) > 0 && len(again) == len(f.imageChanges) && ecsapi.IsNewerOrOtherFamily(r.ARN, f.live.ARN) {
			return f.rolledBackFrom(r, "deploy another image")
		}
	}
	return notApplicable
}

func (f facts) rolledBackFrom(r *revision.Compared, remedy string) status.Verdict {
	return status.Because(status.ManualRollback, "someone deregistered %s, so what it changed is not registered again; %s, or run `ecsreconciler apply --retry %s`",
		r.Name(), remedy, status.ServiceName(f.Spec.Key))
}
