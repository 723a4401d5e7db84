package service

import (
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// The record says what was to be written, and the deployments since say what came of it.

// clockMargin is more than our idea of ECS's clock is off by, or its two APIs' times for one deployment.
const clockMargin = 5 * time.Second

// followLastWrite brings f.settings.last up to date with what the service shows. The process
// that made the write may have died at any point, before sending it too.
func (f *serviceFacts) followLastWrite() *need {
	if need := f.noteRolledBackSettings(); need != nil {
		return need
	}
	r := &f.settings.last
	switch {
	case r.at.IsZero():
		return nil
	case r.isOver():
	case !r.restartsTasks() && r.definition == noHash: // ECS starts no deployment for it
		if f.hasSettingsOf(*r) && r.declared == f.settings.declared && !f.settings.recordedNow {
			r.finish(r.at.Add(sendWindow))
		}
	case r.state == writeFailed:
		f.noteResult(r)
	default:
		if _, need := f.fullHistory(); need != nil {
			return need
		}
		if f.noteWhetherSent(r); r.state == writeDeploying {
			f.noteResult(r)
		}
	}
	return f.recoverLostRecord(r)
}

// noteRolledBackSettings adds to the drift what a rollback took from the tasks, and left in the service's description.
func (f *serviceFacts) noteRolledBackSettings() *need {
	s := &f.settings
	if !s.last.restartsTasks() || s.last.wasInEffect() {
		return nil
	}
	// They need not be in the last write, which may have replaced the deployment of an earlier one.
	shownAsDeclared := f.declaredAmong(settingsNotOnDeployments) &^ s.differing
	if shownAsDeclared == 0 {
		return nil
	}
	h, need := f.fullHistory()
	if need != nil {
		return need
	}
	good := h.LastSucceeded()
	if good < 0 || h.Last().Outcome != history.Failed || h[good].ID != f.service.Primary().ID {
		return nil
	}
	lacking := shownAsDeclared & f.missingFrom(h[good])
	s.changes = slices.Concat(s.changes, lacking.of(f.Spec.Settings).Diff(h[good].Settings))
	s.differing, s.rolledBack = s.differing|lacking, s.rolledBack|lacking
	return nil
}

// noteWhetherSent goes by the deployments since a write was recorded. The first row that fits applies:
//
//	recorded by    deployments since                     the service has    the write is
//	this pass      some                                  other settings     undone: someone else came first
//	this pass      none                                  the write's        done: another copy has sent it
//	any            one that may have it began soon       any                deploying
//	any            none                                  the write's        deploying: ECS has yet to list it
func (f *serviceFacts) noteWhetherSent(r *settingsRecord) {
	since, recordedNow := f.deploymentsSince(*r), f.settings.recordedNow
	// A retry sends what the service may have already.
	hasThem := r.restartsTasks() && f.stillDeclares(*r) && f.hasSettingsOf(*r) && !f.Retry
	mayBeOurs := func(d history.Deployment) bool { return d.CreatedAt.Sub(r.at) <= 2*sendWindow && !f.lacksWrite(d, *r) }
	switch {
	case len(since) > 0 && recordedNow && !hasThem:
		r.state = writeUndone
	case len(since) == 0 && recordedNow && hasThem:
		r.finish(f.now)
	case slices.ContainsFunc(since, mayBeOurs), len(since) == 0 && hasThem:
		r.state = writeDeploying
	}
}

// noteResult is for a write that was sent. A deploy keeps the service's settings, so the first deployment
// to end says whether they work, unless someone has changed them. After a failure, a success counts only
// if they are still there. If none seems to have them, ECS shows them in another form, and each counts.
func (f *serviceFacts) noteResult(r *settingsRecord) {
	since := f.deploymentsSince(*r)
	first := slices.IndexFunc(since, func(d history.Deployment) bool { return !f.lacksWrite(d, *r) })
	for _, d := range since[max(first, 0):] {
		switch {
		case d.Outcome == history.Superseded: // even if it had others, the next may have ours again
		case first >= 0 && f.lacksWrite(d, *r):
			if r.state != writeFailed {
				r.state = writeReplaced
				return
			}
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

// recoverLostRecord is for when the spec's settings are rolling out or have failed, and the record
// does not say so. A tag has no compare-and-swap, so one copy can write over another's record.
func (f *serviceFacts) recoverLostRecord(r *settingsRecord) *need {
	if (r.state == writeDeploying || r.state == writeFailed) && r.restartsTasks() && f.stillDeclares(*r) && f.hasDefinitionOf(*r) && !f.addsRestartingSetting(*r) {
		return nil
	}
	h, need := f.historyUpToUnprovenSettings(*r)
	if h == nil {
		return need
	}
	d, good := h.Last(), h[h.LastSucceeded()]
	paths := restartingDifference(good.Settings, d.Settings)
	if paths == 0 || f.declaredAmong(paths) != paths {
		return nil
	}
	if matches, need := f.matchesSpec(d.Revision); !matches {
		return need
	}
	sameDefinition, need := f.matchesSpec(good.Revision)
	if need != nil {
		return need
	}
	lastEnded := h[h[:len(h)-1].LastIndexFunc(func(d history.Deployment) bool { return d.Outcome != history.Superseded })]
	*r = f.recordAfter(*r, d.CreatedAt, paths, !sameDefinition)
	r.state, r.after = writeDeploying, later(r.after, lastEnded.CreatedAt.Add(clockMargin)).Truncate(time.Millisecond)
	if d.Outcome == history.Failed {
		r.state = writeFailed
	}
	f.settings.recordedNow, f.settings.sentLast = false, false
	return nil
}

// historyUpToUnprovenSettings returns the history that ends with the last deployment of the spec's settings
// since a record. It returns nil unless that is in progress or has failed, and the last success had others.
func (f *serviceFacts) historyUpToUnprovenSettings(r settingsRecord) (history.History, *need) {
	h, since := f.knownHistory, f.deploymentsSince(r)
	if !f.settings.writable || !f.enforced() || !slices.ContainsFunc(since, func(d history.Deployment) bool { return d.Outcome != history.Succeeded }) {
		return nil, nil
	}
	i := since.LastIndexFunc(func(d history.Deployment) bool { return d.Outcome != history.Superseded && f.missingFrom(d) == 0 })
	if i < 0 || since[i].Outcome == history.Succeeded || restartingSettings.of(f.Spec.Settings).IsZero() {
		return nil, nil
	}
	h = h[:len(h)-len(since)+i+1]
	good := h.LastSucceeded()
	knowsGood := good >= 0 && !h[good].Settings.IsZero()
	if knowsGood && f.missingFrom(h[good]) == 0 {
		return nil, nil
	}
	if _, need := f.fullHistory(); need != nil || !knowsGood || h.Last().Settings.IsZero() {
		return nil, need
	}
	return h, nil
}

// deploymentsSince returns those that a write may have started or cut short. One that had ended is neither,
// though the writer may not have known of it.
func (f *serviceFacts) deploymentsSince(r settingsRecord) history.History {
	h := f.knownHistory
	return h[h.LastIndexFunc(func(d history.Deployment) bool {
		return !d.CreatedAt.After(r.after) || d.EndedBefore(r.at) && r.at.Sub(d.CreatedAt) > clockMargin
	})+1:]
}

// lacksWrite reports whether a deployment is known to have other settings than a write's.
func (f *serviceFacts) lacksWrite(d history.Deployment, r settingsRecord) bool {
	return f.stillDeclares(r) && f.missingFrom(d)&r.paths != 0
}

// missingFrom returns the spec's settings that restart tasks, and that a deployment is known to lack.
// ECS's history shows the platform version that LATEST was.
func (f *serviceFacts) missingFrom(d history.Deployment) settingSet {
	if d.Settings.IsZero() {
		return 0
	}
	changes := slices.DeleteFunc(f.Spec.Settings.Diff(d.Settings), func(c taskdef.Change) bool {
		return c.Path == "service.platformVersion" && c.Desired == "LATEST"
	})
	return settingsIn(f.settings.last.withoutStoredForm(changes, f.Spec.Settings, d.Settings)) & restartingSettings
}
