package service

import (
	"fmt"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// These are the safety rules as they apply to settings. They go by the record of the last write.

// readBackLag is how long after a write a description that lacks it is taken to be stale.
const readBackLag = 5 * time.Second

// settingsSupersededDeploy is S2. A write of settings alone keeps the revision that the service
// has by then, so it loses a deploy that lands just before it only if it fails:
//
//	P Q(superseded) Q(ours, failed)    Q is put back, with the earlier settings
func settingsSupersededDeploy(f facts) (status.Verdict, *need) {
	lost, need := f.deployLostToSettings()
	if lost == nil {
		return notApplicable, need
	}
	return status.Because(status.RestoringDeploy, "our settings superseded a deploy of %s and then failed, so it is being put back", ecsapi.RevisionName(lost.Revision)), nil
}

func restoreDeployAndSettings(f facts, _ decision) (action, *need) {
	lost, need := f.deployLostToSettings()
	if lost == nil {
		return action{}, need
	}
	return action{kind: updateService, purpose: forRestore, arn: lost.Revision, base: lost.AsBase(), settings: f.settingsToRestore(*lost), id: "restore " + lost.Revision}, nil
}

func (f facts) deployLostToSettings() (*history.Deployment, *need) {
	r := f.settings.last
	if r.state != writeFailed || r.definition != noHash || !f.writable() || f.rollbackUnderWay() || f.now.Sub(r.at) >= restoreWindow {
		return nil, nil
	}
	if _, need := f.fullHistory(); need != nil {
		return nil, need
	}
	// Ours is the first since the record to keep the revision. A second copy may have sent it again.
	h, first := f.knownHistory, len(f.knownHistory)-len(f.deploymentsSince(r))
	i := max(first, 1)
	for i < len(h) && (h[i].Revision != h[i-1].Revision || h[i-1].Outcome == history.Failed && f.service.Rollback) {
		i++
	}
	if i == first || i >= len(h) || h[i].CreatedAt.Sub(r.at) > 2*sendWindow || h.Last().Outcome != history.Failed {
		return nil, nil
	}
	theirs := h[i-1]
	endedOurWrite := func(d history.Deployment) bool {
		return d.Outcome != history.Superseded && r.at.Sub(d.CreatedAt) < clockMargin
	}
	isAnotherUpdate := func(d history.Deployment) bool { return d.Revision != theirs.Revision || d.Update != nil }
	if theirs.Outcome != history.Superseded || slices.ContainsFunc(h[first:len(h)-1], endedOurWrite) || slices.ContainsFunc(h[i:], isAnotherUpdate) {
		return nil, nil
	}
	if good := h.LastSucceeded(); good >= 0 && h[good].Revision == theirs.Revision {
		return nil, nil // it only restarted what runs
	}
	if f.wasRefused("restore "+theirs.Revision) || f.settingsBeforeLastWrite(theirs).IsZero() {
		return nil, nil
	}
	if f.leavesSettingsAlone() && f.live.ARN == theirs.Revision {
		return nil, nil // only the settings are left to put back
	}
	if revision, need := f.freshRevision(theirs.Revision); revision == nil || !revision.Active {
		return nil, need
	}
	return &theirs, nil
}

// settingsToRestore returns what to send with a deploy that is put back.
func (f facts) settingsToRestore(lost history.Deployment) taskdef.Settings {
	if f.leavesSettingsAlone() {
		return taskdef.Settings{}
	}
	return f.settingsBeforeLastWrite(lost)
}

// leavesSettingsAlone reports whether the spec says that the settings are someone else's, whatever we once wrote.
func (f facts) leavesSettingsAlone() bool {
	return !f.Spec.Invalid() && (f.Spec.Settings.IsZero() || f.Spec.ServiceMode == spec.Observe)
}

// settingsBeforeLastWrite returns the settings that a deployment had, where our last write has changed them.
func (f facts) settingsBeforeLastWrite(lost history.Deployment) taskdef.Settings {
	r, h := f.settings.last, f.knownHistory
	i := h.LastIndexFunc(func(d history.Deployment) bool {
		return d.Revision == lost.Revision && d.CreatedAt.Equal(lost.CreatedAt)
	})
	if i < 0 || r.wasInEffect() || !r.restartsTasks() || !f.settings.canWrite {
		return taskdef.Settings{}
	}
	had, paths := h.LikelySettings(i), r.restartingPaths()
	if had.IsZero() {
		return had
	}
	if paths&networkSettings != 0 { // they are sent together
		paths |= networkSettings
	}
	// The service's own copies need not go back with a rollback, so this goes by the last deployment.
	if last := h.Last().Settings; !last.IsZero() {
		paths &= restartingDifference(had, last)
	}
	return had.Undo(paths.paths())
}

// followSettings is S4 and S5: the deployment that a write started is followed, and what
// failed is not sent again, whatever image CI deploys.
func followSettings(f facts) (status.Verdict, *need) {
	r := f.settings.last
	if r.state != writeDeploying && r.state != writeFailed || !r.restartsTasks() || !f.stillWrites(r) || !f.hasDefinitionOf(r) {
		return notApplicable, nil
	}
	what, since := status.List(r.restartingPaths().paths()), f.deploymentsSince(r)
	switch {
	case r.state == writeFailed && (f.Retry || f.addsRestartingSetting(r)):
		return notApplicable, nil
	case r.state == writeFailed:
		reason := ""
		if i := since.LastIndexFunc(func(d history.Deployment) bool { return d.Outcome == history.Failed }); i >= 0 {
			reason = fmt.Sprintf(" (%s%s)", f.quote(since[i].Reason), f.causeOf(since[i].ID, since[i].Revision))
		}
		remedy := "a setting that restarts tasks"
		if r.definition != noHash {
			what, remedy = what+", with a new revision,", "the task definition or "+remedy
		}
		return status.Because(status.SettingsFailed, "the deployment of %s failed%s; change %s, or run `ecsreconciler apply --retry %s`",
			what, reason, remedy, f.name()), nil
	case len(since) == 0:
		return status.Because(status.DeploymentNotListed, "ECS does not list the deployment of %s just now; nothing is written until it or its history does", what), nil
	default:
		return status.Because(status.RolloutInProgress, "%s is rolling out, with %d of %s running", what, f.service.Primary().Running, status.Count(f.service.DesiredCount, "task")), nil
	}
}

// settingsNeedSlot reports whether the deployment of our settings counts against the limit (S9).
func (f *serviceFacts) settingsNeedSlot() bool {
	r := f.settings.last
	rollingBack := r.state == writeFailed && f.rollbackUnderWay() && len(f.deploymentsSince(r)) == 1
	return (r.state == writeDeploying || rollingBack) && !f.service.Baking()
}

// settingsOnlyReported is for drift that we will not write.
func settingsOnlyReported(f facts) (status.Verdict, *need) {
	if ok, need := f.needsNoRollout(); !ok || len(f.settings.changes) == 0 {
		return notApplicable, need
	}
	switch differ := status.List(status.Paths(f.settings.changes)); {
	case f.ObserveOnly:
		return observeMode(f)
	case f.Spec.ServiceMode == spec.Observe:
		return status.Because(status.SettingsObserved, "the service differs from the spec at %s; the service mode is observe, so change it where it is owned, or update the spec", differ), nil
	case f.settings.differing&updatableSettings != 0:
		return status.Because(status.SettingsNotRecorded, "the service differs from the spec at %s; settings are written only if that can be recorded on the service, so allow ecs:TagResource on it", differ), nil
	default:
		return status.Because(status.SettingsNotUpdatable, "the service differs from the spec at %s, which is set only at creation; create the service again, or update the spec", differ), nil
	}
}

// settingsRepairedTooOften is S8.
func settingsRepairedTooOften(f facts) (status.Verdict, *need) {
	if r := f.settings.last; f.Retry || f.settingsToSend() == 0 || !f.isSettingsRepair() || f.settings.recordedNow || f.now.Sub(r.repairs[0]) >= repairWindow {
		return notApplicable, nil
	}
	return status.Because(status.RepairLimitReached, "someone changed %s again after %d repairs within an hour; stop that writer, or take what it owns out of spec.service",
		status.List(f.settingsToSend().paths()), maxRepairs), nil
}

// settingsJustWritten keeps a stale read (S4) or old specs (S11) from undoing the last write, or repeating it.
func settingsJustWritten(f facts) (status.Verdict, *need) {
	switch r := f.settings.last; {
	case f.settingsToSend() == 0 || f.settings.recordedNow:
		return notApplicable, nil
	case f.describesTimeBeforeLastSuccess():
		return f.staleVerdict(), nil
	case r.declared != f.settings.declared && !f.fetchedAfter(r.at) && !f.settings.sentLast:
		return status.Because(status.OutdatedSpecs, "another ecsreconciler wrote other settings after our specs were fetched; this goes ahead after the next successful fetch, so check the source if it lasts"), nil
	case r.declared == f.settings.declared && r.state == writeDone && f.now.Sub(r.at) < readBackLag:
		return status.Because(status.StaleRead, "ECS does not show the settings that we have just written; they are read again in a moment"), nil
	}
	return notApplicable, nil
}

// describesTimeBeforeLastSuccess reports whether the description is older than a deployment that has just
// succeeded. If that changed only settings, the revision does not show it.
func (f facts) describesTimeBeforeLastSuccess() bool {
	i, primary := f.knownHistory.LastSucceeded(), f.service.Primary()
	if i < 0 {
		return false
	}
	d := f.knownHistory[i]
	return d.ID != primary.ID && d.CreatedAt.Sub(primary.CreatedAt) > clockMargin && f.now.Sub(d.FinishedAt) < f.timeout
}

// settingsWarning tells of a write that ECS read back in another form.
func (f facts) settingsWarning() []string {
	if r := f.settings.last; r.isStoredForm(f.Spec.Settings, f.service.Settings) {
		return []string{fmt.Sprintf("ECS took our update of %s, but shows something else; it counts as in sync until either changes, so check it", status.List(r.storedPaths.paths()))}
	}
	return nil
}

// serviceAfterUpdate returns the service less what it needs only for settings that the next update replaces.
func (f *serviceFacts) serviceAfterUpdate() (s *ecsapi.Service, keepsNetwork bool) {
	sending := f.settingsToSend()
	replaces := func(path string) bool { return sending&settingAt("service."+path) != 0 }
	s = new(*f.service.Service)
	s.Exec, s.Fargate = s.Exec && !replaces("enableExecuteCommand"), s.Fargate && !replaces("capacityProviderStrategy")
	s.References = slices.DeleteFunc(slices.Clone(s.References), func(ref ecsapi.Reference) bool {
		return replaces(map[string]string{
			ecsapi.ByLoadBalancer: "loadBalancers", ecsapi.ByServiceConnect: "serviceConnectConfiguration", "service registry": "serviceRegistries",
			"VPC Lattice configuration": "vpcLatticeConfigurations", "volume configuration": "volumeConfigurations",
		}[ref.By])
	})
	return s, !replaces("networkConfiguration.awsvpcConfiguration.subnets")
}
