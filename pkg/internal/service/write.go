package service

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// act carries out an action. A refusal is no error: it is remembered, and the next
// decision takes it into account.
func (p *pass) act(ctx context.Context, a action) error {
	var err error
	switch a.kind {
	case registerRevision:
		err = p.register(ctx, a)
	case updateService:
		err = p.update(ctx, a)
	case createService:
		err = p.create(ctx, a)
	case tagRevision:
		err = p.tag(ctx, a)
	case tagService:
		err = p.tagService(ctx, a)
	case deregisterRevision:
		err = p.deregister(ctx, a)
	}
	p.readiness = p.readiness.afterCall()
	if p.facts != nil {
		err = p.facts.hideValues(err)
	} else if err != nil {
		err = status.HideSettings(status.HideValues(err, p.Spec.Definition), p.Spec.Settings)
	}

	kind, refused := status.EventWriteRefused, errors.Is(err, ecsapi.ErrRefused)
	if a.purpose == forCleanup || a.kind == tagService {
		kind, refused = status.EventCleanupRefused, refused || ecsapi.LacksPermission(err)
	}
	if !refused {
		return err
	}
	p.memory.refuse(a.id, refusal{err.Error(), time.Now()})
	if a.id == recordSettingsID {
		p.target.warnNoSettingsTag.Do(func() {
			p.log().Warn("cannot tag the service with "+tagSettings+", so its settings are only reported", zap.Error(err))
		})
		return nil
	}
	if a.kind == tagService {
		p.memory.serviceTagsRefused = true
		p.target.warnNoServiceTags.Do(func() {
			p.log().Warn("cannot tag the service, so after a restart a rollback by hand or a failure is known only from history and revisions", zap.Error(err))
		})
		return nil
	}
	p.report(kind, p.details(a.arn, a.changes()), err.Error())
	return nil
}

func (p *pass) register(ctx context.Context, a action) error {
	r, rewritten, err := p.memory.revisions.Register(ctx, revision.Registration{Spec: p.Spec, Commit: p.Commit, From: a.from, Base: a.base, UndoesOtherCopy: a.undoesOtherCopy})
	if err != nil {
		return err
	}
	p.report(status.EventRevisionRegistered, p.details(r.ARN, a.changes()), "registered "+r.Name(), status.ChangesField(a.changes()))
	p.reportRewritten(r, rewritten)
	if p.family != nil {
		p.family.Latest = r
	}
	return nil
}

// reportRewritten reports a normalization gap, if r showed one.
func (p *pass) reportRewritten(r *revision.Revision, rewritten []taskdef.Change) {
	if len(rewritten) > 0 {
		details := p.details(r.ARN, rewritten)
		p.log().Warn("ECS rewrote the request in a way that is not known; comparing with its form from now on, but please report these paths", zap.Strings("paths", details.Paths))
		p.report(status.EventRevisionRewritten, details, "found a normalization gap at "+status.List(details.Paths))
	}
}

func (p *pass) update(ctx context.Context, a action) error {
	if a.arn == "" {
		return p.updateSettings(ctx, a)
	}
	sent := history.Update{Revision: a.arn, Base: a.base, Restore: a.purpose == forRestore, SentAt: p.target.now()}
	reply, err := p.sendUpdate(ctx, a)
	p.readiness = noQuota
	if err != nil && !ecsapi.MayHaveTakenEffect(err) {
		return err
	}
	p.memory.deployments.Sent(sent)
	details := p.details(a.arn, a.changes())
	switch {
	case err != nil: // the next read shows whether it took effect
	case sent.Restore:
		p.report(status.EventDeployRestored, details, fmt.Sprintf("put back %s, a deploy that our update had overwritten", details.Revision))
		p.observeReply(reply, sent)
	default:
		p.report(status.EventRolloutStarted, details, "deployed "+details.Revision)
		p.observeReply(reply, sent)
	}
	if !sent.Restore {
		p.memory.unfinishedRollout, p.result.RollingOut = &startedRollout{a.arn, details}, true
		if rollback := &p.memory.records.rollback; p.Retry && a.purpose == forRollout && rollback.isOpen() {
			rollback.state = retried
		}
	}
	return err
}

// observeReply takes in the deployment that an update started.
func (p *pass) observeReply(reply *ecsapi.Service, sent history.Update) {
	service, ok := p.takeReply(reply)
	if !ok {
		return
	}
	sent.DeploymentID = service.Primary().ID
	p.memory.deployments.Sent(sent)
	p.noteService(service)
	p.memory.observe(service, p.target.now())
	p.reportRolloutResult(p.memory.deployments.History(service, p.notBefore)) // of the rollout that this one replaces
}

// takeReply makes the reply to a write the latest description of the service.
func (p *pass) takeReply(reply *ecsapi.Service) (history.LiveService, bool) {
	// The reply has no tags, and a pause must not be forgotten.
	reply.Tags, reply.References = p.service.Tags, p.service.References
	p.service, p.describedAt = reply, time.Now()
	return history.AsLive(reply)
}

func (p *pass) tag(ctx context.Context, a action) error {
	if err := p.memory.revisions.Tag(ctx, a.arn, a.tags); err != nil {
		return err
	}
	if p.family != nil {
		p.family.Latest = p.memory.revisions.Get(a.arn)
	}
	details := p.details(a.arn, nil)
	p.report(status.EventRevisionTagged, details, fmt.Sprintf("tagged %s %s", details.Revision, a.why), zap.Strings("keys", slices.Sorted(maps.Keys(a.tags))))
	return nil
}

func (p *pass) tagService(ctx context.Context, a action) error {
	if err := p.target.TagService(ctx, p.service, a.tags); err != nil {
		return err
	}
	tagged := *p.service
	tagged.Tags = map[string]string{}
	maps.Copy(tagged.Tags, p.service.Tags)
	maps.Copy(tagged.Tags, a.tags)
	if p.service = &tagged; a.id == recordSettingsID {
		p.memory.settings.last = settingsRecordIn(a.tags)
		p.settingsRecordedAt = p.memory.settings.last.at
	}
	p.memory.records, p.memory.serviceTagsRefused = p.memory.records.merge(recordsIn(tagged.Tags)), false
	p.report(status.EventServiceTagged, p.details("", nil), "tagged the service with "+status.List(slices.Collect(maps.Keys(a.tags))))
	return nil
}

func (p *pass) deregister(ctx context.Context, a action) error {
	if store := p.memory.revisions; a.failure != nil {
		store.FailedRequests = store.FailedRequests.With(*a.failure)
	}
	if slices.Contains(p.facts.undeployed, a.arn) {
		p.memory.abandoned = a.arn
	}
	if err := p.memory.revisions.Deregister(ctx, a.arn); err != nil {
		return err
	}
	maps.DeleteFunc(p.latest, func(_, arn string) bool { return arn == a.arn })
	details := p.details(a.arn, nil)
	p.report(status.EventRevisionDeregistered, details, fmt.Sprintf("deregistered %s, %s", details.Revision, a.why))
	return nil
}
