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
	// rolledBack are those of differing that the service shows as the spec has them, but does not run.
	rolledBack settingSet
	// declared is the hash of the spec's.
	declared string
	// canWrite says that the client has the calls for them, and writable that they are not only observed.
	canWrite, writable bool
	// last is our last write, with what has come of it. recordedNow says that this pass made that record.
	last        settingsRecord
	recordedNow bool
	// wereInSync says that this process has seen the service have these settings.
	wereInSync bool
	// sentLast says that this process sent the last write.
	sentLast bool
	// deploymentID is of the last deployment that this process started for settings alone.
	deploymentID string
}

// settingsMemory is the part of [Memory] that is about settings.
type settingsMemory struct {
	last         settingsRecord
	deploymentID string
	// sentAt is the time in the record of the last write that this process sent.
	sentAt time.Time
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
	if tagged := settingsRecordIn(f.service.Tags); tagged.isNewerThan(m.last) {
		m.last = tagged
	}
	if f.Spec.Settings.IsZero() && m.last.at.IsZero() {
		return settingsFacts{}
	}
	if m.comparedSpec != f.Spec || m.comparedLive != f.service.Settings {
		m.comparedSpec, m.comparedLive = f.Spec, f.service.Settings
		m.changes, m.declared = f.Spec.Settings.Diff(f.service.Settings), f.Spec.Settings.Hash()
	}
	s := settingsFacts{
		changes: m.last.withoutStoredForm(m.changes, f.Spec.Settings, f.service.Settings), declared: m.declared,
		last: m.last, recordedNow: m.last.at.Equal(p.settingsRecordedAt) && f.now.Sub(m.last.at) < sendWindow, wereInSync: m.inSync == m.declared,
		sentLast: m.last.at.Equal(m.sentAt), deploymentID: m.deploymentID,
		canWrite: p.target.Writer != nil && f.canTagService,
	}
	s.writable = s.canWrite && f.Spec.ServiceMode != spec.Observe && !f.wasRefused(recordSettingsID)
	if next := f.service.NextNetwork; !next.IsZero() { // the tasks may be right, but the next deploy would not be
		s.changes = slices.Concat(s.changes, (networkSettings &^ settingsIn(s.changes)).of(f.Spec.Settings).Diff(next))
	}
	s.differing = settingsIn(s.changes)
	return s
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

// hasSettingsOf reports whether the service matches the spec in the settings that a write changed.
func (f *serviceFacts) hasSettingsOf(r settingsRecord) bool { return f.settings.differing&r.paths == 0 }

// stillDeclares reports whether the spec has what a write changed, in the settings that restart tasks.
func (f *serviceFacts) stillDeclares(r settingsRecord) bool {
	return r.restarting == r.restartingPaths().hashOf(f.Spec.Settings)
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
		set |= r.restartingPaths()
	}
	if s.rolledBack != 0 { // the service kept the rest of that write too, and the next deployment would have it
		set |= f.declaredAmong(s.last.restartingPaths())
	}
	if !s.writable {
		return 0
	}
	return set
}

func (f *serviceFacts) declaredAmong(set settingSet) (declared settingSet) {
	for _, path := range set.paths() {
		if !f.Spec.Settings.Only([]string{path}).IsZero() {
			declared |= settingAt(path)
		}
	}
	return declared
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
