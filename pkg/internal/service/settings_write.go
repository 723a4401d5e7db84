package service

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

const recordSettingsID = "record the settings"

// withSettings adds the settings that differ to an update. Their record is written first.
func (f facts) withSettings(update action) action {
	paths := f.settingsToSend()
	if paths == 0 && !f.settingsEarnAnotherTry() {
		return update
	}
	next, last := f.newSettingsRecord(paths, update.arn != ""), f.settings.last
	if !f.settings.recordedNow || last.state != writeSending || last.paths != next.paths || last.declared != next.declared || last.definition != next.definition || !last.after.Equal(next.after) {
		return action{kind: tagService, purpose: forRollout, tags: map[string]string{tagSettings: next.String()}, id: recordSettingsID}
	}
	update.settings, update.id = f.Spec.Settings.Update(f.service.Settings, paths.paths()), f.updateID()
	update.settingsChanges, update.recorded = f.settings.changes, true
	// ECS may start no deployment for what the service shows already.
	shown := restartingSettings&^f.settings.differing | f.settings.rolledBack
	if next := f.service.NextNetwork; !next.IsZero() && len(networkSettings.of(f.Spec.Settings).Diff(next)) == 0 {
		shown |= networkSettings
	}
	update.force = update.arn == "" && paths&shown != 0
	return update
}

// updateID identifies the next update, so that a refusal of it is forgotten when the settings change.
func (f facts) updateID() string {
	if f.settingsToSend() == 0 {
		return f.live.RequestHash
	}
	return f.live.RequestHash + f.settings.declared
}

// newSettingsRecord returns the record of a write that is about to be sent.
func (f facts) newSettingsRecord(paths settingSet, withRevision bool) settingsRecord {
	last := f.settings.last
	r := f.recordAfter(last, f.now, paths, withRevision)
	// The two APIs' times for one deployment differ a little.
	r.after = later(f.knownHistory.Last().CreatedAt, f.service.Newest().CreatedAt).Truncate(time.Millisecond).Add(time.Millisecond)
	// A try that is only sent again was counted the first time.
	if f.isSettingsRepair() && (last.state != writeSending || last.declared != r.declared) {
		r.repairs = [maxRepairs]time.Time(append(last.repairs[1:], r.at))
	}
	return r
}

// recordAfter returns the record of a write of the spec's settings, with what is carried over from the last.
func (f *serviceFacts) recordAfter(last settingsRecord, at time.Time, paths settingSet, withRevision bool) settingsRecord {
	r := last
	r.at, r.state, r.finishedAt = later(at, last.at.Add(time.Millisecond)).Truncate(time.Millisecond), writeSending, time.Time{}
	r.paths, r.declared, r.restarting, r.definition = paths, f.settings.declared, (paths & restartingSettings).hashOf(f.Spec.Settings), noHash
	if withRevision {
		r.definition = f.definitionHash()
	}
	if !last.isStoredForm(f.Spec.Settings, f.service.Settings) {
		r.storedPaths, r.stored = 0, noHash
	}
	if inEffect, since := last.inEffect(); inEffect != 0 {
		if r.earlierPaths, r.earlierAt = inEffect, since; f.now.Sub(last.earlierAt) < 24*time.Hour {
			r.earlierPaths |= last.earlierPaths
		}
	}
	return r
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// recordSettingsResult returns the write that brings the record of the last write up to date, if one is
// called for. It is a call of its own, since a policy allows this tag separately.
func (f facts) recordSettingsResult() []action {
	if r := f.settings.last; r.isNewerThan(settingsRecordIn(f.service.Tags)) {
		return []action{{kind: tagService, purpose: forCleanup, tags: map[string]string{tagSettings: r.String()}, id: "record what came of the settings"}}
	}
	return nil
}

// sendUpdate makes the call. Without settings it is the one that any client has.
func (p *pass) sendUpdate(ctx context.Context, a action) (*ecsapi.Service, error) {
	if !a.recorded && a.settings.IsZero() {
		return p.target.ECS.Update(ctx, p.service, a.arn)
	}
	m, before := &p.memory.settings, p.service
	p.settingsRecordedAt = time.Time{} // a record is for one call
	reply, err := p.target.Writer.UpdateSettings(ctx, before, a.arn, a.settings, a.force)
	switch {
	case !a.recorded: // a deploy is being put back
		if err == nil && m.last.state != writeFailed {
			m.last.state = writeUndone
		}
		return reply, err
	case err != nil && !ecsapi.MayHaveTakenEffect(err):
		m.last.state = writeUndone
		return nil, err
	}
	m.sentAt = m.last.at
	if err != nil {
		return nil, err
	}
	m.last.state = writeDeploying
	// A new deployment in the reply may be someone else's, if this call is not one that starts any.
	mayDeploy := a.arn != "" || m.last.restartsTasks()
	if service, ok := history.AsLive(reply); !ok || !mayDeploy || service.Primary().ID == before.Deployments[0].ID {
		m.last.finish(p.target.now())
	}
	p.learnStoredSettings(reply.Settings)
	return reply, nil
}

// learnStoredSettings is S7: the reply to an update shows how ECS stores what it was sent.
func (p *pass) learnStoredSettings(live taskdef.Settings) {
	r := &p.memory.settings.last
	differing := settingsIn(p.Spec.Settings.Diff(live))
	r.storedPaths = differing & (r.paths | r.storedPaths)
	r.stored = r.storedPaths.hashOf(p.Spec.Settings) + r.storedPaths.hashOf(live)
	if rewritten := (differing & r.paths).paths(); len(rewritten) > 0 {
		details := p.details("", nil)
		details.Paths = rewritten
		p.log().Warn("ECS shows a setting in a form that is not known; comparing with its form from now on, but please report these paths", zap.Strings("paths", rewritten))
		p.report(status.EventRevisionRewritten, details, "found a normalization gap at "+status.List(rewritten))
	}
}

// updateSettings is for an update that carries no revision.
func (p *pass) updateSettings(ctx context.Context, a action) error {
	keptRevision := p.service.Deployments[0].Revision
	reply, err := p.sendUpdate(ctx, a)
	p.readiness = noQuota
	if err != nil {
		p.result.RollingOut = ecsapi.MayHaveTakenEffect(err) && p.memory.settings.last.restartsTasks()
		return err
	}
	service, ok := p.takeReply(reply)
	if !ok {
		return nil
	}
	last := p.memory.settings.last
	details, text := p.details(service.Primary().Revision, nil), "updated "+status.List(last.paths.paths())
	details.Paths = last.paths.paths()
	p.memory.observe(service, p.target.now())
	if last.state == writeDone {
		p.report(status.EventServiceUpdated, details, text)
		return nil
	}
	if service.Primary().Revision == keptRevision { // or it carries someone's deploy, which we may not replace
		p.memory.settings.deploymentID = service.Primary().ID
	}
	p.report(status.EventRolloutStarted, details, text+", which deploys "+details.Revision+" again")
	p.memory.unfinishedRollout, p.result.RollingOut = &startedRollout{service.Primary().Revision, details}, true
	return nil
}
