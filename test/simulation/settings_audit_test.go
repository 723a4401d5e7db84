package simulation

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

const (
	sawSettingsDeployed = "a deployment of settings"
	sawSettingsPutBack  = "a deploy that is put back after settings"
	sawCreation         = "a creation"
	sawDeletion         = "a created service that was deleted"
)

var wantedWithSettings = []string{sawSettingsDeployed, sawSettingsPutBack, sawCreation, sawDeletion, sawCode(reconcile.CodeSettingsFailed), sawCode(reconcile.CodeSettingsNotRecorded)}

// These are the limits in docs/services.md.
var (
	settingsSentTwice       = limit{12, "two copies, or a lost reply and a stale read, send the same settings twice"}
	settingsFailureUnseen   = limit{20, "without history, a failure of settings is known only to a process that saw it"}
	settingsLostDeploy      = limit{20, "without history, or if putting back another overwrote it and that process is gone, a deploy is not put back"}
	settingsBlamedForOther  = limit{7, "settings count as failed if, unseen, a deployment with others takes the place of theirs and fails"}
	deletedBeforeItWasKnown = limit{2, "a service that is deleted and forgotten before any process has seen it is created again"}
)

var restartingValue = regexp.MustCompile(`"(?:registryArn|capacityProvider|targetGroupArn)":"(\w+)"`)

// restartingIn returns the value of the setting that restarts tasks, among settings in JSON.
func restartingIn(settings string) string {
	return append(restartingValue.FindStringSubmatch(settings), "", "")[1]
}

// A settingsAudit is the checking of one service.
type settingsAudit struct {
	*audit
	declared declared
}

func (w *settingsWorld) checkSettings(s *service, statuses []reconcile.Status, seen *coverage) (violations []string) {
	calls := slices.DeleteFunc(w.sim.Calls(), func(c ecssim.Call) bool { return !isUs(c.Caller) })
	a := settingsAudit{w.newAudit(s, calls, seen), w.declared[s.Name]}
	for _, d := range a.all {
		if isUs(d.Caller) && d.previous != nil {
			a.restartsForSomething(d)
			a.doesNotResendFailure(d)
		}
	}
	for _, c := range a.calls {
		if c.IsWrite() && time.Since(c.Time) < silentFor {
			a.fail("%s at %s, when all should have settled", c.Operation, a.clock(c.Time))
		}
	}
	a.recordsWithoutALoop()
	if i := slices.IndexFunc(statuses, func(status reconcile.Status) bool { return status.Key.Name == s.Name }); i >= 0 {
		seen.add(sawCode(statuses[i].Code))
		if s == w.added {
			a.isCreatedOnce(statuses[i])
		}
		if w.exists(s) {
			a.losesNoDeploy()
			a.endsTrue(statuses[i])
		}
	}
	for _, v := range a.violations {
		violations = append(violations, v.text)
	}
	return violations
}

func (a settingsAudit) restartsForSomething(d *deployment) {
	switch same := d.Revision == d.Previous && restartingIn(d.Settings) == restartingIn(d.previous.Settings); {
	case d.Revision == d.Previous && !same:
		a.seen.add(sawSettingsDeployed)
	case !same:
	case d.raced && (d.previous.Caller != d.Caller || !answered(d.previous.call)):
		a.excuse(settingsSentTwice, d.CreatedAt)
	default:
		a.fail("%s changes nothing", a.at(d))
	}
}

// recordsWithoutALoop allows more writes of the record in a row than two copies have a reason for.
func (a settingsAudit) recordsWithoutALoop() {
	const most = 6
	var inARow []time.Time
	for _, c := range a.calls {
		if c.Operation == "UpdateService" {
			inARow = nil
		} else if c.Operation == "TagResource" && answered(c) && strings.Contains(string(c.Body), "ecsreconciler:settings") {
			inARow = append(inARow, c.Time)
		}
		if n := len(inARow); n > most && inARow[n-1].Sub(inARow[n-1-most]) < passTime {
			a.fail("the record of settings is written over and over at %s", a.clock(c.Time))
			return
		}
	}
}

// doesNotResendFailure is about an update that itself carries a value.
func (a settingsAudit) doesNotResendFailure(d *deployment) {
	value := restartingIn(string(d.call.Body))
	for _, f := range d.earlier {
		if value == "" || !isUs(f.Caller) || restartingIn(string(f.call.Body)) != value || f.content.owned != d.content.owned || !f.failedBy(d.asOf) || !strings.HasPrefix(value, "broken") {
			continue
		}
		if other := slices.IndexFunc(d.since(f), func(o *deployment) bool { return isUs(o.Caller) && restartingIn(string(o.call.Body)) != "" }); other >= 0 {
			continue // only the last write is on record
		}
		if a.hadHistory(a.copy(d.Caller), d.CreatedAt) && !a.hidesFailure(f) {
			a.fail("%s sends %s again, which had failed", a.at(d), value)
		} else {
			a.excuse(settingsFailureUnseen, d.CreatedAt)
		}
	}
}

// losesNoDeploy is about the last deployment by someone else, if it was healthy and ours cut it short.
func (a settingsAudit) losesNoDeploy() {
	for _, d := range slices.Backward(a.all) {
		if isUs(d.Caller) {
			continue
		}
		if d.Caller != byCI || !d.Healthy || d.Outcome != ecssim.Superseded {
			return
		}
		ran := slices.ContainsFunc(a.all[d.index:], func(later *deployment) bool {
			return later.content.image == d.content.image && later.Outcome == ecssim.Completed
		})
		byRestore := d.next.restore && d.next.Revision != d.Revision
		switch sender := a.copy(d.next.Caller); {
		case ran && !d.next.Healthy:
			a.seen.add(sawSettingsPutBack)
		case ran:
		case !a.hasHistory(), byRestore && (sender.ended() || !answered(d.next.call)):
			a.excuse(settingsLostDeploy, d.CreatedAt)
		default:
			a.fail("%s never ran", a.at(d))
		}
		return
	}
}

func (a settingsAudit) isCreatedOnce(status reconcile.Status) {
	creations := slices.DeleteFunc(slices.Clone(a.calls), func(c ecssim.Call) bool { return c.Operation != "CreateService" || c.Deployment == "" })
	switch {
	case len(creations) == 0:
		a.fail("it was never created, and ends %s (%s)", status.Code, status.Reason)
	case len(creations) > 1 && !a.looked(nil, a.deletions[0].from, func(l look) bool { return l.shows.After(creations[0].Time) && a.undisturbed(l) }):
		a.excuse(deletedBeforeItWasKnown, creations[1].Time)
	case len(creations) > 1:
		a.fail("it was created again at %s", a.clock(creations[1].Time))
	case len(a.deletions) > 0 && status.State != reconcile.Missing:
		a.fail("it was deleted, and ends %s", status.Code)
	case len(a.deletions) > 0:
		a.seen.add(sawDeletion)
	default:
		a.seen.add(sawCreation)
	}
}

func (a settingsAudit) endsTrue(status reconcile.Status) {
	live, _ := a.sim.Service(cluster, a.Name)
	primary, want := a.targetAt(time.Now()), a.head().wants(a.Name)
	if undeclared := fmt.Sprintf(`"rollback":%t`, a.Rollback); !strings.Contains(live.Settings, undeclared) || !strings.Contains(live.Settings, `"enable":true`) || live.DesiredCount != 2 {
		a.fail("it has lost what was not declared: %d tasks, %s", live.DesiredCount, live.Settings)
	}
	hasSettings := restartingIn(primary.Settings) == a.declared.restarting && strings.Contains(live.Settings, fmt.Sprintf(`"minimumHealthyPercent":%d,`, a.declared.minimum))
	hasFailed := func(so func(*deployment) bool) bool {
		return slices.ContainsFunc(a.all, func(d *deployment) bool { return d.failedBy(time.Now()) && so(d) })
	}
	var isTrue bool
	switch status.Code {
	case reconcile.CodeMatchesSpec:
		isTrue = hasSettings && primary.content.owned == want
	case reconcile.CodeSettingsNotRecorded:
		isTrue = a.options.DenyServiceTags && primary.content.owned == want
	case reconcile.CodeSettingsFailed:
		isTrue = hasFailed(func(d *deployment) bool { return restartingIn(d.Settings) == a.declared.restarting })
		if !isTrue && hasFailed(a.cameInPlaceOfOurs) {
			isTrue = true
			a.excuse(settingsBlamedForOther, time.Now())
		}
	case reconcile.CodeRepairLimitReached:
		isTrue = len(slices.DeleteFunc(slices.Clone(a.all), func(d *deployment) bool { return isUs(d.Caller) })) > 3
	case reconcile.CodeManualRollback:
		isTrue = slices.ContainsFunc(a.all, func(d *deployment) bool { return d.Caller == byOnCall || d.Caller == byHand && d.previous != d.last() })
	default:
		isTrue = status.State == reconcile.Failed && hasFailed(func(d *deployment) bool { return d.content.owned == want })
	}
	if !isTrue {
		a.fail("it ends %s (%s), running %v with %s, where %v and %v are wanted", status.Code, status.Reason, primary.content, restartingIn(primary.Settings), want, a.declared)
	}
}

// cameInPlaceOfOurs reports whether d followed the record of a write that a crash kept from being sent, or
// a deployment of the declared settings with none ending between them.
func (a settingsAudit) cameInPlaceOfOurs(d *deployment) bool {
	if slices.ContainsFunc(a.calls, func(c ecssim.Call) bool {
		died := a.copy(c.Caller).life.to
		return strings.Contains(string(c.Body), " sending ") && died.Sub(c.Time).Abs() < faultTime && d.CreatedAt.After(c.Time) && d.CreatedAt.Sub(c.Time) < time.Minute
	}) {
		return true
	}
	for _, before := range slices.Backward(d.earlier) {
		if before.Outcome != ecssim.Superseded || isUs(before.Caller) && restartingIn(before.Settings) == a.declared.restarting {
			return before.Outcome == ecssim.Superseded
		}
	}
	return false
}
