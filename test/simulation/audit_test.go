package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

type violation struct {
	service, text string
	focus         string // the service whose timeline explains it, or "" for all
}

// An audit is the checking of one service. Where ECS or the lack of a permission makes
// a guarantee impossible, the check calls excuse with one of the limits.
type audit struct {
	*world
	*service
	all    []*deployment
	calls  []ecssim.Call // ours that may be about the service
	looks  []look
	others []*audit
	// endsWithDrift says that its last status has changes.
	endsWithDrift bool

	seen       *coverage
	violations []violation
}

func (w *world) check(statuses []reconcile.Status, seen *coverage) []violation {
	var audits []*audit
	calls := slices.DeleteFunc(w.sim.Calls(), func(c ecssim.Call) bool { return !isUs(c.Caller) })
	for _, s := range w.services {
		audits = append(audits, w.newAudit(s, calls, seen))
	}
	for i, a := range audits {
		a.others = slices.Concat(audits[:i], audits[i+1:])
		a.endsWithDrift = slices.ContainsFunc(statuses, func(s reconcile.Status) bool { return s.Key.Name == a.Name && len(s.Changes) > 0 })
	}
	var violations []violation
	for _, a := range audits {
		for _, d := range a.all {
			a.checkDeployment(d)
		}
		a.writesOnlyWhenAllowed()
		a.deregistersOnlyWhatIsOursAndUnused()
		a.registrationsAreBounded()
		a.leavesNoLitter()
		a.reportsTrueResults()
		a.endsInATrueState(statuses)
		violations = append(violations, a.violations...)
	}
	return violations
}

func (w *world) newAudit(s *service, calls []ecssim.Call, seen *coverage) *audit {
	a := &audit{world: w, service: s, seen: seen}
	for _, c := range calls {
		if slices.Contains(w.subjects(c.Request), s) {
			a.calls = append(a.calls, c)
		}
		if isLook(c, s.Name) {
			a.looks = append(a.looks, look{w.copy(c.Caller), c.Time, c.Time.Add(-c.Stale)})
		}
	}
	a.all = w.deployments(s, a.calls)
	return a
}

func (a *audit) checkDeployment(d *deployment) {
	switch {
	case d.rollout:
		a.seen.add(sawRollout)
		a.changesSomething(d)
		a.keepsImage(d)
		a.interruptsNobody(d)
		a.didNotFailBefore(d)
		a.undoesNoRollback(d)
		a.isNoEndlessRepair(d)
		a.isNotOutdated(d)
		if !a.carriesOverwrittenImage(d) {
			a.isWithinLimit(d)
			a.startsDuringNoHalt(d)
			a.waitsUntilAllAreCompared(d)
			a.keepsToItsWave(d)
		}
	case d.restore:
		a.seen.add(sawRestore)
		a.restoresWhatWasOverwritten(d)
	}
}

func (a *audit) fail(format string, args ...any) {
	a.violations = append(a.violations, violation{a.Name, fmt.Sprintf(format, args...), a.Name})
}

// failFleet is for a violation that only the timeline of all services explains.
func (a *audit) failFleet(format string, args ...any) {
	a.violations = append(a.violations, violation{a.Name, fmt.Sprintf(format, args...), ""})
}

func (a *audit) excuse(l limit, t time.Time) {
	a.seen.excuse(l)
	if *showLimit != "" && strings.Contains(l.text, *showLimit) {
		a.failFleet("at %s, a limit: %s", a.clock(t), l.text)
	}
}

func (a *audit) at(d *deployment) string {
	return fmt.Sprintf("%s's %s at %s", d.Caller, short(d.Revision), a.clock(d.CreatedAt))
}

func (a *audit) clock(t time.Time) string { return fmt.Sprintf("%.3fs", t.Sub(a.began).Seconds()) }

// leftAlone reports whether the service ends paused or with a spec that has errors.
func (a *audit) leftAlone() bool {
	return a.pausedOver(time.Now(), time.Now()) || !a.head().valid(a.Name)
}
