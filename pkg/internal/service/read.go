package service

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

func (p *pass) readFromBatch(ctx context.Context, b *Batch) error {
	switch {
	case errors.Is(b.err, ecsapi.ErrDenied) && len(b.names) > 1:
		// One service that IAM keeps from us has the whole call denied, so each asks alone.
		return p.readService(ctx)
	case b.err != nil:
		return b.err
	default:
		return p.observe(ctx, b.services[p.Spec.Key.Name])
	}
}

func (p *pass) readService(ctx context.Context) error {
	key := p.Spec.Key
	services, err := p.target.ECS.Services(ctx, key.Cluster, []string{key.Name})
	if err != nil {
		return err
	}
	return p.observe(ctx, services[key.Name])
}

// observe takes in a description of the service, and reads its live revision if need be.
func (p *pass) observe(ctx context.Context, described *ecsapi.Service) error {
	p.service, p.describedAt = described, time.Now()
	service, ok := history.AsLive(described)
	if !ok {
		return nil
	}
	if known := p.memory.serviceCreatedAt; !known.IsZero() && service.CreatedAt.After(known) {
		p.forgetService() // it was deleted and created again
	}
	p.noteService(service)
	store, arn := p.memory.revisions, service.Primary().Revision
	previous := store.Get(p.memory.liveARN)
	isNew := p.memory.observe(service, p.target.now())
	// Another copy of us may have corrected a revision's tags just before it deployed it.
	if cached := store.Get(arn); cached == nil || isNew && !cached.RegisteredByReconciler || store.TagsExpired(arn, p.Spec) {
		if err := p.read(ctx, need{revision: arn}); err != nil {
			return err
		}
	}
	if isNew && p.isImageDeploy(previous, store.Get(arn)) {
		p.result.ImageDeploys++
	} else if isNew {
		p.announceEdit(previous, store.Get(arn))
	}
	return nil
}

// forgetService is for a service that is gone. Whatever has its name later is another.
func (p *pass) forgetService() {
	*p.memory = *p.target.NewMemory(p.Spec.Key)
	p.noteSpec()
	p.target.revisions.Forget(p.Spec.Key)
}

// noteService keeps which service this is, and tells the target what it runs.
func (p *pass) noteService(service history.LiveService) {
	m := p.memory
	if service.CreatedAt.After(m.serviceCreatedAt) {
		m.serviceCreatedAt = service.CreatedAt
	}
	var inUse []string
	for _, d := range service.Deployments {
		inUse = append(inUse, d.Revision)
	}
	p.target.revisions.SetInUse(p.Spec, inUse)
}

// noteSpec keeps since when this process has had the spec. That must not wait for ECS to answer,
// or what another writer did in the meantime would seem to be older than the spec.
func (p *pass) noteSpec() {
	if m := p.memory; m.spec != p.Spec {
		if m.spec, m.specSince = p.Spec, p.FirstFetchedAt; p.lookups != nil || p.FirstFetchedAt.IsZero() {
			m.specSince = time.Now()
		}
	}
}

// isImageDeploy reports whether someone else replaced one live revision with another,
// and changed only what git does not own.
func (p *pass) isImageDeploy(previous, live *revision.Revision) bool {
	return p.isSomeoneElsesDeploy(previous, live) && previous.DiffersOnlyInExternalFields(live, p.Spec)
}

func (p *pass) isSomeoneElsesDeploy(previous, live *revision.Revision) bool {
	return previous != nil && live != nil && !live.RegisteredByReconciler && p.memory.deployments.Observed().Last().Update == nil
}

// read gets a fact from AWS, and puts it in memory.
func (p *pass) read(ctx context.Context, n need) error {
	p.readiness = p.readiness.afterCall()
	switch {
	case n.history:
		return p.readHistory(ctx, p.facts.service)
	case n.references:
		return p.checkReferences(ctx)
	case n.family != "":
		latest, err := p.memory.revisions.ReadLatest(ctx, n.family, p.facts.knownHistory.Has)
		p.latest[n.family] = latest.ARN
		p.reportRewritten(latest.Confirmed, latest.Rewritten)
		return err
	default:
		return p.memory.revisions.Read(ctx, n.revision, !p.notBefore.IsZero())
	}
}

func (p *pass) readHistory(ctx context.Context, service history.LiveService) error {
	records, err := p.target.ECS.History(ctx, service.Service)
	if errors.Is(err, ecsapi.ErrNoHistory) {
		p.target.warnNoHistory.Do(func() {
			p.target.Logger.Warn("deployment history is unavailable, so rollbacks and overwritten deploys are known only while this process runs",
				zap.String("target", p.Spec.Key.Target), zap.Error(err))
		})
	} else if err != nil {
		return err
	}
	p.memory.deployments.SetRecords(records, err, service, time.Now())
	return nil
}

// newFacts returns what a decision starts from: the description, the live revision if
// memory has it, and the small things that memory holds.
func (p *pass) newFacts(service history.LiveService) *serviceFacts {
	m := p.memory
	f := &serviceFacts{
		Input: p.Input, lookups: p.lookups, timeout: p.target.RolloutTimeout, hasSlot: p.hasSlot, notBefore: p.notBefore,
		now: p.target.now(), fetchedAt: p.target.byECSClock(p.FetchedAt), specSince: p.target.byECSClock(m.specSince), localNow: time.Now(), clockOffset: p.target.ClockOffset(),
		service: m.deployments.WithProgress(service), knownHistory: m.deployments.History(service, p.notBefore),
		historyIsPartial: m.deployments.Shortfall() == history.Partial, historyMayBeBack: m.deployments.FellShortWithin(time.Minute),
		revisions: map[string]revisionRead{}, latest: p.latest, canTagService: p.target.TagService != nil,
		otherUsers: func(arn string) []*spec.Service { return p.target.revisions.OtherUsers(arn, p.Spec.Key) },
		undeployed: m.revisions.Undeployed(), abandoned: m.abandoned, unconfirmedFamily: m.revisions.UnconfirmedFamily(),
		failedRequests: m.revisions.FailedRequests, refusals: m.refusals, soaks: m.soaks,
		records: m.records, lastInSync: m.lastInSync, inSyncAt: m.inSyncAt, serviceTagsRefused: m.serviceTagsRefused,
		cleanedUpRollback: m.cleanedUpRollback, checked: m.checked, cause: m.cause,
	}
	f.Retry, f.mayHaveStartedRollout = p.retryPending(), m.deployments.MayHaveStartedRollout(f.now)
	f.sawOnlyPrimary, f.awaitingHistory = len(m.deployments.Observed()) == 1, m.awaitsHistory(f)
	f.verification, f.references = p.verification(), m.references
	f.lastDeploymentChecked = m.checkedDeployment != history.Key{} && f.knownHistory.Last().Key == m.checkedDeployment
	for _, d := range f.knownHistory {
		if m.revisions.IsOursAndActive(d.Revision) {
			f.oursAndActive = append(f.oursAndActive, d.Revision)
		}
	}
	m.supply(f, need{revision: service.Primary().Revision})
	f.settings = p.newSettingsFacts(f)
	if live := f.liveIfRead(); live != nil {
		f.conflicts = m.conflictsOf(f, live)
	}
	return f
}
