package service

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/budget"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/lookup"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// maxSteps ends a pass that a fault in the rules would keep writing.
const maxSteps = 32

// Input is what one pass works from.
type Input struct {
	Spec *spec.Service
	// Commit and FetchedAt are of the specs that Spec is among.
	Commit    string
	FetchedAt time.Time
	// FirstFetchedAt is the time of the first fetch that had Spec.
	FirstFetchedAt time.Time
	// ObserveOnly says that the mode is observe, and Planning that this is a plan.
	ObserveOnly, Planning bool
	// Retry says that a person has asked for another try.
	Retry bool
	// Manual says that the mode is manual, and nobody has named the service.
	Manual bool
	// Named says that a person has named it.
	Named bool
	// Edit is set for `deploy --with-spec`. It gives a request its new images.
	Edit func(taskdef.Definition) taskdef.Definition
	// ReportsProgress says that a later wave or a halt goes by what the service has yet to
	// finish. Soak is for how long it must then run a change.
	ReportsProgress bool
	Soak            time.Duration
	// LookupsSince is how old its values from SSM may be.
	LookupsSince time.Time
	// Quiet says that another process manages the service, and makes the events about it.
	Quiet bool
}

// A Job is one pass to make.
type Job struct {
	Input
	Budget Budget
	// Memory is the service's. No other pass may be using it.
	Memory *Memory
}

// Budget is what a pass asks before each write. See [budget.Pass].
type Budget interface {
	HadSlot() bool
	MayRestore() error
	MayWrite() (*budget.Hold, error)
	MayRollOut(budget.RolloutRequest) (*budget.Hold, error)
}

// A pass reconciles one service once.
type pass struct {
	Input
	target *Target
	budget Budget
	memory *Memory

	// declared and sourceFetchedAt are the job's Spec and FetchedAt, before any lookups
	// were resolved. lookups is nil if it has none.
	declared        *spec.Service
	sourceFetchedAt time.Time
	lookups         *lookup.Resolved
	// lookupsTried says that this pass has asked SSM for them again, perhaps in vain.
	lookupsTried bool

	// service is the latest description. It is nil if there is no such service.
	service                *ecsapi.Service
	startedAt, describedAt time.Time
	// notBefore, hasSlot and latest go into the facts.
	notBefore time.Time
	hasSlot   bool
	latest    map[string]string
	readiness updateReadiness
	// settingsRecordedAt is the time of a record that this pass has written, and not yet acted on.
	settingsRecordedAt time.Time
	// family is nil unless it has been read for a service that is to be created.
	family *revision.Family

	// facts are those of the last decision. They are nil if the service has no deployment.
	facts *serviceFacts
	// result is filled in as the pass goes.
	result Result
}

// Reconcile makes one pass, which begins with the service's description in a batch.
func (t *Target) Reconcile(ctx context.Context, job Job, batch *Batch) Result {
	p := &pass{
		Input: job.Input, target: t, budget: job.Budget, memory: job.Memory, declared: job.Spec, sourceFetchedAt: job.FetchedAt,
		startedAt: batch.startedAt, latest: map[string]string{},
	}
	var d decision
	err := status.RecoverPanic(t.Logger, func() (err error) {
		d, err = p.run(ctx, batch)
		return err
	})
	return p.finish(ctx, d, err)
}

func (p *pass) run(ctx context.Context, batch *Batch) (decision, error) {
	switch {
	case p.target.ECS == nil:
		p.result.Compared = true
		return decision{verdict: status.OfUnknownTarget(p.Spec)}, nil
	case !slices.Contains(batch.names, p.Spec.Key.Name):
		// Its spec is invalid. Memory stays as it is, or a typo in a shared template
		// would cost a read of every revision.
		return decision{}, nil
	}
	if len(p.Spec.Lookups) > 0 {
		p.resolveLookups()
	}
	p.noteSpec()
	p.memory.deployments.ExpireRecords(time.Now())
	p.expireReferences()
	if err := p.readFromBatch(ctx, batch); err != nil {
		return decision{}, err
	}
	d, err := p.decideAndAct(ctx)
	if err != nil {
		return d, err
	}
	if p.facts == nil {
		p.memory.checked = true
		return d, nil
	}
	p.memory.endPass(p.facts, d)
	p.result.Live = p.facts.describeLive(d.verdict)
	return d, nil
}

// decideAndAct makes one write after another, until there is nothing to do now.
func (p *pass) decideAndAct(ctx context.Context) (decision, error) {
	for range maxSteps {
		d, err := p.readAndDecide(ctx)
		if err != nil || d.action.kind == noAction {
			return d, err
		}
		if allowed, err := p.askBudget(d); !allowed {
			return d, err
		}
		if decideAgain, err := p.readLookupsBefore(ctx, d.action); err != nil {
			return d, err
		} else if decideAgain {
			continue
		}
		if d.action.kind == requestSlot {
			p.hasSlot, p.notBefore = true, p.startedAt
			continue
		}
		fresh, err := p.refresh(ctx, d.action)
		if fresh {
			err = p.act(ctx, d.action)
		}
		if err != nil {
			return d, err
		}
	}
	return decision{}, fmt.Errorf("%w: the pass was still busy after %d steps; please report it", status.ErrInternal, maxSteps)
}

// readAndDecide supplies what the decision needs, from memory or else from ECS, until it needs nothing more.
func (p *pass) readAndDecide(ctx context.Context) (decision, error) {
	service, ok := history.AsLive(p.service)
	if !ok {
		p.facts, p.result.Compared, p.result.CountsForHalt = nil, true, false
		return p.readAndDecideCreation(ctx)
	}
	p.family = nil
	for {
		p.facts = p.newFacts(service)
		d, need := decide(p.facts)
		for need != nil && p.memory.supply(p.facts, *need) {
			d, need = decide(p.facts)
		}
		if need == nil && p.readCause(ctx, d.action) {
			continue
		}
		if need == nil {
			p.reportRolloutResult(p.facts.knownHistory)
			p.memory.remember(p.facts, d)
			p.memory.rememberSettings(p.facts, d)
			p.result.CountsForHalt = p.facts.countsForHalt(d)
			if p.facts.liveIfRead() == nil { // the description is probably stale, so this counts as a failed read
				p.result.Compared = p.result.CountsForHalt
				return d, liveRevisionNotFound(service)
			}
			p.result.Compared = p.result.CountsForHalt || !d.stale || !p.facts.historyFetched
			return d, nil
		}
		if err := p.read(ctx, *need); err != nil {
			return decision{}, err
		}
	}
}

// askBudget reports whether the decision's action may go ahead. In a plan it never may.
func (p *pass) askBudget(d decision) (allowed bool, err error) {
	var request *budget.RolloutRequest
	if d.action.purpose == forRollout && p.facts == nil {
		request = &budget.RolloutRequest{Spec: p.Spec, Paths: creationPaths}
	} else if d.action.purpose == forRollout {
		request = &budget.RolloutRequest{Spec: p.Spec, Paths: facts{p.facts, p.facts.liveIfRead()}.rolloutPaths(), HasFailed: p.result.CountsForHalt, IsSelf: p.target.IsSelf(p.service)}
	}
	switch {
	case p.Planning:
		p.result.PendingRollout = request
		return false, nil
	case request != nil:
		if p.result.Hold, err = p.budget.MayRollOut(*request); p.result.Hold != nil {
			p.result.PendingRollout = request
		}
	case d.action.purpose == forRestore, d.action.purpose == forRestoringImages:
		err = p.budget.MayRestore()
	default:
		p.result.Hold, err = p.budget.MayWrite()
	}
	return p.result.Hold == nil && err == nil, err
}
