package task

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// schedulesMaxAge is how long schedules go unread, unless the live revision changes.
const schedulesMaxAge = 5 * time.Minute

// ScheduleClient is the calls on schedules. Package reconcile documents them.
type ScheduleClient interface {
	ScheduledRevisions(ctx context.Context, s spec.Schedule) ([]string, error)
	RetargetSchedule(ctx context.Context, s spec.Schedule, from, to string) error
}

// scheduleReads are a Task's schedules, as they were read while one revision was live.
type scheduleReads struct {
	reads   []scheduleRead
	liveARN string
	at      time.Time
}

type scheduleRead struct {
	spec.Schedule
	missing bool
	// err is why it could not be read or updated.
	err error
	// runs has the task definition of each of its ECS targets: an ARN or a name, with or without a revision.
	runs []string
}

// knownSchedules returns those that were read lately enough, or nil.
func (p *pass) knownSchedules() []scheduleRead {
	known := p.memory.schedules
	sameList := slices.EqualFunc(known.reads, p.Spec.Task.Schedules, func(r scheduleRead, s spec.Schedule) bool { return r.Schedule == s })
	if !sameList || known.liveARN != p.next.ARN || known.at.Before(p.SchedulesSince) || p.startedAt.Sub(known.at) >= schedulesMaxAge {
		return nil
	}
	return known.reads
}

// schedulesAreDue reports whether any is unread, or failed in an earlier pass.
func (p *pass) schedulesAreDue() bool {
	return !p.triedSchedules && p.failedSchedule() != nil || len(p.schedules) < len(p.Spec.Task.Schedules)
}

// readSchedules reads those that are due. Trouble with one keeps no other from being read or updated.
func (p *pass) readSchedules(ctx context.Context) error {
	client, ok := p.target.ECS.(ScheduleClient)
	if !ok {
		return errors.New("the target's client is no reconcile.ScheduleClient")
	}
	allDue := len(p.schedules) == 0
	if allDue {
		p.memory.schedules = scheduleReads{make([]scheduleRead, len(p.Spec.Task.Schedules)), p.next.ARN, time.Now()}
	}
	for i, s := range p.Spec.Task.Schedules {
		if read := &p.memory.schedules.reads[i]; allDue || read.err != nil {
			*read = scheduleRead{Schedule: s}
			if read.runs, read.err = client.ScheduledRevisions(ctx, s); errors.Is(read.err, ecsapi.ErrMissing) {
				read.missing, read.err = true, nil
			}
		}
	}
	p.triedSchedules = true
	return ctx.Err()
}

// failedSchedule returns the error of the first that could not be read or updated, or nil.
func (f facts) failedSchedule() error {
	for _, s := range f.schedules {
		if s.err != nil {
			return fmt.Errorf("the %s: %w", s.Schedule, s.err)
		}
	}
	return nil
}

// updateSchedule returns only a refusal. Any other error is kept with the schedule, until the next pass reads it again.
func (p *pass) updateSchedule(ctx context.Context, w write) (made bool, refusal error) {
	s := &p.schedules[slices.Index(p.Spec.Task.Schedules, w.schedule)]
	err := p.target.ECS.(ScheduleClient).RetargetSchedule(ctx, w.schedule, w.pinned, p.live.ARN)
	if errors.Is(err, ecsapi.ErrRefused) {
		return false, fmt.Errorf("the %s: %w", w.schedule, err)
	}
	if s.err = err; s.err != nil {
		s.runs, p.triedSchedules = nil, true
		return false, ctx.Err()
	}
	for i, ref := range s.runs {
		if ref == w.pinned {
			s.runs[i] = p.live.ARN
		}
	}
	p.report(status.EventScheduleUpdated, p.details(p.live.Revision, []taskdef.Change{p.changeOf(w)}), fmt.Sprintf("pointed the %s at %s", w.schedule, p.live.Name()))
	return true, nil
}

// isOfFamily reports whether a schedule's task definition is of the Task's family, and not a namesake in another account or region.
func (f facts) isOfFamily(ref string) bool {
	family, _ := ecsapi.SplitRevision(ref)
	return family == f.Spec.Task.Family && (!strings.HasPrefix(ref, "arn:") || f.next.ARN == "" || taskdef.ScopeOf(ref) == taskdef.ScopeOf(f.next.ARN))
}

// scheduleUpdates leaves alone a target that names no revision, since each of its runs takes the latest.
func (f facts) scheduleUpdates() []write {
	var due []write
	for _, s := range f.schedules {
		for _, ref := range slices.Compact(slices.Sorted(slices.Values(s.runs))) {
			if _, number := ecsapi.SplitRevision(ref); number > 0 && f.isOfFamily(ref) && ecsapi.RevisionName(ref) != f.live.Name() {
				due = append(due, write{
					kind: updateSchedule, schedule: s.Schedule, pinned: ref, id: fmt.Sprint(s.Schedule, " ", ref, " ", f.live.ARN),
					why: fmt.Sprintf("the %s runs %s, and the latest is %s", s.Schedule, ecsapi.RevisionName(ref), f.live.Name()),
				})
			}
		}
	}
	return due
}

// latestScheduled returns the highest ACTIVE revision that a schedule is pinned to, if that is above latest, and else latest.
func (p *pass) latestScheduled(ctx context.Context, latest string) (string, error) {
	for _, s := range p.schedules {
		for _, ref := range s.runs {
			if !p.isOfFamily(ref) || !ecsapi.IsNewerOrOtherFamily(ref, latest) {
				continue
			}
			_, number := ecsapi.SplitRevision(ref)
			arn := numbered(latest, number)
			if exists, err := p.memory.revisions.ReadIfExists(ctx, arn); err != nil {
				return "", err
			} else if exists && p.memory.revisions.Get(arn).Active {
				latest = arn
			}
		}
	}
	return latest, nil
}

func (f facts) changeOf(update write) taskdef.Change {
	path := "schedules." + strings.Replace(update.schedule.String(), " ", ".", 1)
	return taskdef.Change{Path: path, Op: taskdef.OpChange, Live: ecsapi.RevisionName(update.pinned), Desired: f.live.Name()}
}

// scheduleProblems returns a verdict on each schedule that does not run the Task.
func (f facts) scheduleProblems() []status.Verdict {
	var problems []status.Verdict
	for _, s := range f.schedules {
		switch {
		case s.err != nil:
		case s.missing:
			problems = append(problems, status.Because(status.ScheduleNotFound, "there is no %s; create it, or correct spec.schedules", s.Schedule))
		case len(s.runs) == 0:
			problems = append(problems, status.Because(status.ScheduleMismatch, "the %s has no target with ECS parameters; give it one, or take it out of spec.schedules", s.Schedule))
		case !slices.ContainsFunc(s.runs, f.isOfFamily):
			problems = append(problems, status.Because(status.ScheduleMismatch, "the %s runs %s, and not the family %s, so it is left alone; point it at this family, or correct the spec",
				s.Schedule, status.List(s.runs), f.Spec.Task.Family))
		}
	}
	return problems
}

func (f facts) scheduleProblem() status.Verdict {
	if problems := f.scheduleProblems(); len(problems) > 0 {
		return problems[0]
	}
	return notApplicable
}
