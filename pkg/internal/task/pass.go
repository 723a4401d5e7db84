package task

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/budget"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A pass ends after maxSteps, plus stepsPerSchedule for each schedule, in case a fault in the rules keeps it going.
const maxSteps, stepsPerSchedule = 32, 4

// Input is what one pass works from.
type Input struct {
	Spec *spec.Service
	// Commit and FetchedAt are of the specs that Spec is among.
	Commit    string
	FetchedAt time.Time
	// ObserveOnly says that the mode is observe, and Planning that this is a plan. Manual says
	// that the mode is manual and nobody has named the Task, and Retry that a person wants another try.
	ObserveOnly, Planning, Manual, Retry bool
	// ReportsProgress says that a later wave goes by what the Task has yet to register, or to have had for Soak.
	ReportsProgress bool
	Soak            time.Duration
	// LookupsSince and SchedulesSince are how old its values from SSM, and what is known of its schedules, may be.
	LookupsSince, SchedulesSince time.Time
	// Described has a key for each of its services that has a spec, with what its last pass found or else nil.
	Described map[string]*ecsapi.Service
}

// A Job is one pass to make.
type Job struct {
	Input
	Budget Budget
	Fleet  Fleet
	// Memory is the Task's. No other pass may be using it.
	Memory *Memory
}

// Budget is what a pass asks before each write. See [budget.Pass].
type Budget interface {
	MayWrite() (*budget.Hold, error)
	MayRollOut(budget.RolloutRequest) (*budget.Hold, error)
}

// Fleet is what a pass asks about the managed services. The Task has another pass when an answer changes.
type Fleet interface {
	// Progress returns what a service has yet to run, by a pass that began no earlier than
	// notBefore. Until there has been one, that may be anything.
	Progress(service spec.Key, notBefore time.Time) budget.Progress
	// ServiceRunning returns a service of the Task's target that runs a family, if there is one.
	ServiceRunning(family string) (spec.Key, bool)
}

// A pass reconciles one Task once.
type pass struct {
	facts
	job       Job
	target    *Target
	memory    *Memory
	startedAt time.Time
	// used has the revisions that the pass went by, which memory keeps.
	used map[string]bool
	// triedSchedules says that this pass has called on the schedules, so one that failed waits for the next.
	triedSchedules bool
	result         Result
}

// Reconcile makes one pass.
func (t *Target) Reconcile(ctx context.Context, job Job, batch *Batch) Result {
	p := &pass{facts: facts{Input: job.Input}, job: job, target: t, memory: job.Memory, startedAt: batch.startedAt, used: map[string]bool{}}
	var verdict status.Verdict
	err := status.RecoverPanic(t.Logger, func() (err error) {
		verdict, err = p.run(ctx, batch)
		return err
	})
	return p.finish(ctx, verdict, err)
}

func (p *pass) run(ctx context.Context, batch *Batch) (status.Verdict, error) {
	if p.target.ECS == nil {
		return status.OfUnknownTarget(p.Spec), nil
	}
	if p.memory.writes.expire(time.Now()); p.Retry {
		p.memory.writes = newWriteLog()
	}
	if err := p.resolveLookups(); err != nil || p.Spec.Invalid() {
		return invalidSpec(p.facts), err
	}
	if err := p.takeServices(batch); err != nil {
		return status.Verdict{}, err
	}
	if err := p.readFamily(ctx, false); err != nil {
		return status.Verdict{}, err
	}
	if err := p.verifyAllReferences(ctx); err != nil {
		return status.Verdict{}, err
	}
	verdict, err := p.decideAndAct(ctx)
	if err == nil {
		p.memory.revisions.DropUndeployed(func(string) bool { return true }) // for a Task, registering is deploying
		p.memory.revisions.Prune(func(arn string) bool { return p.used[arn] }, nil)
	}
	return verdict, err
}

// decideAndAct makes one write after another, until there is nothing to do now. Each
// is decided on again after the budget has allowed it, from a fresh read.
func (p *pass) decideAndAct(ctx context.Context) (status.Verdict, error) {
	fresh := false
	for range maxSteps + stepsPerSchedule*len(p.Spec.Task.Schedules) {
		p.askFleet()
		d := decide(p.facts)
		allowed, err := p.askBudget(ctx, d)
		switch {
		case err != nil:
		case allowed && fresh:
			fresh, err = false, p.act(ctx, d.write)
		case allowed:
			fresh, err = true, p.readAgain(ctx)
		case p.hasNewObstacle(d.write):
		case p.schedulesAreDue(): // last, so that no trouble with them keeps a revision from being registered
			fresh, err = false, p.readSchedules(ctx)
		default:
			return d.verdict, nil
		}
		if err != nil {
			return status.Verdict{}, err
		}
		if p.Spec.Invalid() { // a lookup has lost its value
			return invalidSpec(p.facts), nil
		}
	}
	return status.Verdict{}, fmt.Errorf("%w: the pass was still busy after many steps; please report it", status.ErrInternal)
}

// askBudget reports whether a decision has a write that may go ahead. In a plan none may.
func (p *pass) askBudget(ctx context.Context, d decision) (allowed bool, err error) {
	var hold *budget.Hold
	switch request := (budget.RolloutRequest{Spec: p.Spec, Paths: p.changedPaths()}); {
	case d.write.kind == noWrite:
		return false, nil
	case d.write.kind == registerSpec && p.Planning:
		p.result.PendingRollout = &request
		return false, p.verifyNewReferences(ctx, d.write)
	case p.Planning:
		return false, nil
	case d.write.kind != registerSpec:
		hold, err = p.job.Budget.MayWrite()
		return hold == nil && err == nil, err
	default:
		if hold, err = p.job.Budget.MayRollOut(request); hold != nil && !hold.Verdict.IsZero() {
			p.hold, p.result.PendingRollout = hold, &request
		}
		if hold != nil || err != nil {
			return false, err
		}
		err = p.verifyNewReferences(ctx, d.write)
		return !p.hasNewObstacle(d.write), err
	}
}

// hasNewObstacle reports whether asking for a write has turned up something in its way, so that the next may be due.
func (p *pass) hasNewObstacle(w write) bool { return w.kind != noWrite && !p.obstacleTo(w).IsZero() }

func (p *pass) askFleet() {
	p.now, p.localNow, p.writes = p.target.now(), time.Now(), p.memory.writes
	p.ecsFetchedAt = p.FetchedAt.Add(p.now.Sub(p.localNow))
	p.schedules = p.knownSchedules()
	p.familyRunBy, _ = p.job.Fleet.ServiceRunning(p.Spec.Task.Family)
	if p.progress = nil; len(p.changedPaths()) == 0 {
		return
	}
	p.progress = map[spec.Key]budget.Progress{}
	for _, from := range p.Spec.Task.ImagesFrom {
		p.progress[from.Service] = p.job.Fleet.Progress(from.Service, p.memory.lookupsChangedAt)
	}
}

// resolveLookups gives the spec the values that are cached. It fails if one is lacking or too old, for want of an answer from SSM.
func (p *pass) resolveLookups() error {
	if len(p.job.Spec.Lookups) == 0 {
		return nil
	}
	resolved := p.target.Parameters.Resolve(p.job.Spec, p.memory.lookups)
	if changed := resolved.ChangedSince(p.memory.lookups); len(changed) > 0 {
		p.memory.lookupsChangedAt = time.Now()
		p.log().Info("an SSM parameter has a new value", zap.Strings("parameters", changed))
	}
	p.memory.lookups = resolved
	if resolved.ReadAt.IsZero() || resolved.ReadAt.Before(p.LookupsSince) {
		return cmp.Or(resolved.Err, status.ErrInternal)
	}
	p.Spec = resolved.Spec
	return nil
}

func (p *pass) log() *zap.Logger {
	return p.target.Logger.With(append(status.KeyFields(p.Spec.Key), zap.String("commit", p.Commit))...)
}
