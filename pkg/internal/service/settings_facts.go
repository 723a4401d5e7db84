package service

import (
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// sendWindow is how long after its record a write of settings is sent, if it is sent at all.
const sendWindow = 20 * time.Second

// settingsFacts are how a service's settings compare with its spec's. They are zero for a
// service that has never had any declared.
type settingsFacts struct {
	// changes are the drift, less what is known to be ECS's doing. differing are the settings that they are in.
	changes   []taskdef.Change
	differing settingSet
	// declared is the hash of the spec's.
	declared string
	// writable says that they are not only observed.
	writable bool
	// last is our last write, with what has come of it. recordedNow says that this pass made that record.
	last        settingsRecord
	recordedNow bool
	// wereInSync says that this process has seen the service have these settings.
	wereInSync bool
	// undo would take the last write back. Only the process that made it has that.
	undo taskdef.Settings
	// deploymentID is of the last deployment that this process started for settings alone.
	deploymentID string
}

// settingsMemory is the part of [Memory] that is about settings.
type settingsMemory struct {
	last         settingsRecord
	undo         taskdef.Settings
	deploymentID string
	// inSync is the hash of the spec's settings when the service was last seen to have them.
	inSync string

	// A comparison is made once for a spec and what the service has.
	comparedSpec *spec.Service
	comparedLive taskdef.Settings
	changes      []taskdef.Change
	declared     string
}

func (p *pass) newSettingsFacts(f *serviceFacts) settingsFacts {
	m := &p.memory.settings
	m.takeRecord(settingsRecordIn(f.service.Tags), f.now)
	if f.Spec.Settings.IsZero() && m.last.at.IsZero() {
		return settingsFacts{}
	}
	if m.comparedSpec != f.Spec || m.comparedLive != f.service.Settings {
		m.comparedSpec, m.comparedLive = f.Spec, f.service.Settings
		m.changes, m.declared = f.Spec.Settings.Diff(f.service.Settings), f.Spec.Settings.Hash()
	}
	s := settingsFacts{
		changes: m.last.withoutStoredForm(m.changes, f.Spec.Settings, f.service.Settings), declared: m.declared,
		last: m.last, recordedNow: m.last.at.Equal(p.settingsRecordedAt) && f.now.Sub(m.last.at) < sendWindow, wereInSync: m.inSync == m.declared, undo: m.undo,
		deploymentID: m.deploymentID,
		writable:     f.Spec.ServiceMode != spec.Observe && p.target.Writer != nil && f.canTagService && !f.wasRefused(recordSettingsID),
	}
	s.differing = settingsIn(s.changes)
	return s
}

// takeRecord takes the record on the service in place of the one in memory, if that is older. But
// a write that was sent is not forgotten on the word of a copy that had yet to see it.
func (m *settingsMemory) takeRecord(tagged settingsRecord, now time.Time) {
	sameWrite, sentByUs := tagged.at.Equal(m.last.at), !m.undo.IsZero()
	switch {
	case !tagged.isNewerThan(m.last):
	case tagged.isUnawareOf(m.last) && (sentByUs || !sameWrite):
		if tagged.state == writeUndone || now.Sub(tagged.at) > sendWindow {
			m.last.at = tagged.at.Add(time.Millisecond) // so that it is recorded again
		}
	case sameWrite:
		m.last = tagged
	default:
		m.last, m.undo = tagged, taskdef.Settings{}
	}
}

// rememberSettings keeps what a decision found.
func (m *Memory) rememberSettings(f *serviceFacts, d decision) {
	if d.stale || f.Spec.Invalid() {
		return
	}
	if m.settings.last = f.settings.last; f.settings.differing&updatableSettings == 0 {
		m.settings.inSync = f.settings.declared
	}
}

// withoutStoredForm is S7 for settings: how ECS read ours back is no drift, while neither side changes.
func (r settingsRecord) withoutStoredForm(changes []taskdef.Change, declared, live taskdef.Settings) []taskdef.Change {
	if len(changes) == 0 || !r.isStoredForm(declared, live) {
		return changes
	}
	return slices.DeleteFunc(slices.Clone(changes), func(c taskdef.Change) bool { return settingAt(c.Path)&r.storedPaths != 0 })
}

func (r settingsRecord) isStoredForm(declared, live taskdef.Settings) bool {
	return r.storedPaths != 0 && r.stored == r.storedPaths.hashOf(declared)+r.storedPaths.hashOf(live)
}

// followLastWrite brings f.settings.last up to date with what the service shows. The process
// that made the write may have died at any point, before sending it too.
func (f *serviceFacts) followLastWrite() *need {
	r := &f.settings.last
	switch {
	case r.at.IsZero(), r.isOver():
		return nil
	case !r.restartsTasks() && r.definition == noHash: // ECS starts no deployment for it
		if f.hasSettingsOf(*r) && r.declared == f.settings.declared && !f.settings.recordedNow {
			r.finish(r.at.Add(sendWindow))
		}
		return nil
	case r.state != writeFailed:
		if _, need := f.fullHistory(); need != nil {
			return need
		}
		f.noteWhetherSent(r)
	}
	if r.state == writeDeploying || r.state == writeFailed {
		f.noteResult(r)
	}
	return nil
}

// noteWhetherSent goes by the deployments since a write was recorded. The first row that fits applies:
//
//	recorded by    deployments since              the service has          the write is
//	any            the last is on its way up      other settings           replaced if it was deploying, else undone
//	this pass      some                           other settings           undone: someone else came first
//	this pass      none                           the write's              done: another copy has sent it
//	any            the first began soon after     any                      deploying
//	any            none                           the write's              deploying: ECS has yet to list it
func (f *serviceFacts) noteWhetherSent(r *settingsRecord) {
	since, recordedNow := f.deploymentsSince(*r), f.settings.recordedNow
	// A retry sends what the service may have already.
	hasThem := r.restartsTasks() && f.stillDeclares(*r) && f.hasSettingsOf(*r) && !f.Retry
	hasOthers := f.settings.differing&r.paths&restartingSettings != 0 && f.stillDeclares(*r)
	overtaken := len(since) > 0 && hasOthers && f.isDeployingOneOf(since)
	switch {
	case overtaken && r.state == writeDeploying:
		r.state = writeReplaced
	case overtaken, len(since) > 0 && recordedNow && !hasThem:
		r.state = writeUndone
	case len(since) == 0 && recordedNow && hasThem:
		r.finish(f.now)
	case len(since) > 0 && since[0].CreatedAt.Sub(r.at) <= 2*sendWindow, len(since) == 0 && hasThem:
		r.state = writeDeploying
	}
}

// noteResult is for a write that was sent. Whoever starts a deployment after it, that has our settings,
// so the first to end says whether they work. After a failure, a success counts only if they are still there.
func (f *serviceFacts) noteResult(r *settingsRecord) {
	since := f.deploymentsSince(*r)
	for _, d := range since {
		switch {
		case d.Outcome == history.Failed:
			r.state = writeFailed
		case d.Outcome == history.Succeeded && (r.state != writeFailed || f.hasSettingsOf(*r) && f.stillDeclares(*r)):
			r.finish(d.FinishedAt)
			return
		}
	}
	if len(since) > 0 || r.state == writeFailed || f.now.Sub(r.at) <= 3*sendWindow {
		return
	}
	// No deployment has shown up. ECS needed none, unless it rolled one back where history has a gap.
	if h := f.knownHistory; h.MayHaveGapBefore(len(h) - 1) {
		r.state = writeFailed
	} else {
		r.finish(r.at.Add(sendWindow))
	}
}

// hasSettingsOf reports whether the service matches the spec in the settings that a write changed.
func (f *serviceFacts) hasSettingsOf(r settingsRecord) bool { return f.settings.differing&r.paths == 0 }

// isDeployingOneOf reports whether the service's description shows the last of some deployments on
// its way up, and none of them has failed.
func (f *serviceFacts) isDeployingOneOf(h history.History) bool {
	anyFailed := slices.ContainsFunc(h, func(d history.Deployment) bool { return d.Outcome == history.Failed })
	return !anyFailed && f.service.PrimaryInProgress() && !f.service.RollingBack() && h.Last().ID == f.service.Primary().ID
}

func (f *serviceFacts) deploymentsSince(r settingsRecord) history.History {
	h := f.knownHistory
	return h[h.LastIndexFunc(func(d history.Deployment) bool { return !d.CreatedAt.After(r.after) })+1:]
}

// stillDeclares reports whether the spec has what a write changed, in the settings that restart tasks.
func (f *serviceFacts) stillDeclares(r settingsRecord) bool {
	return r.restarting == (r.paths & restartingSettings).hashOf(f.Spec.Settings)
}

// stillWrites is stillDeclares, unless the settings are only observed now.
func (f *serviceFacts) stillWrites(r settingsRecord) bool {
	return f.Spec.ServiceMode != spec.Observe && f.stillDeclares(r)
}

// addsRestartingSetting reports whether the spec has changed since a write, and asks for a setting
// that restarts tasks and was not in it. New subnets may have failed for want of a public IP.
func (f *serviceFacts) addsRestartingSetting(r settingsRecord) bool {
	return r.declared != f.settings.declared && f.settingsToSend()&restartingSettings&^r.paths != 0
}

// isDeployingOurSettings reports whether the deployment in progress is one that this process
// started for settings alone, and cut no other short.
func (f *serviceFacts) isDeployingOurSettings() bool {
	h := f.knownHistory
	cutAnotherShort := len(h) > 1 && h[len(h)-2].Outcome == history.Superseded
	return f.settings.deploymentID != "" && f.service.Primary().ID == f.settings.deploymentID && !cutAnotherShort
}

// hasDefinitionOf reports whether the spec has the task definition that went with a write, if one did.
func (f *serviceFacts) hasDefinitionOf(r settingsRecord) bool {
	return r.definition == noHash || r.definition == f.definitionHash()
}

func (f *serviceFacts) definitionHash() string {
	return taskdef.Normalize(f.Spec.Definition, taskdef.Scope{}).Without(f.Spec.External).Hash()[:10]
}

// settingsToSend returns those that the next update carries. A retry sends what failed even
// if the service seems to have it.
func (f *serviceFacts) settingsToSend() settingSet {
	s := f.settings
	set := s.differing & updatableSettings
	if r := s.last; f.Retry && (r.state == writeFailed || s.recordedNow) && f.stillDeclares(r) {
		set |= r.paths & restartingSettings
	}
	if !s.writable {
		return 0
	}
	return set
}

// isSettingsRepair reports whether the service had the spec's settings, and someone has changed them.
func (f *serviceFacts) isSettingsRepair() bool {
	s := f.settings
	return s.wereInSync || s.last.wasInEffect() && s.last.declared == s.declared
}

// settingsEarnAnotherTry reports whether a revision that failed goes with other settings now, which
// may be what it needed. The record of that try ends it.
func (f *serviceFacts) settingsEarnAnotherTry() bool {
	s, r := f.settings, f.settings.last
	switch {
	case !s.writable || r.state == writeFailed && r.declared == s.declared:
		return false
	case r.state == writeFailed && r.definition != noHash:
		return true
	case r.state == writeSending && r.definition != noHash && r.declared == s.declared:
		return f.hasDefinitionOf(r)
	}
	return f.settingsToSend() != 0 && !f.isSettingsRepair()
}
