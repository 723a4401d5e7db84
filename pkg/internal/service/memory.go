package service

import (
	"maps"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/lookup"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// Memory is what one service's passes leave for the next. It saves calls, and stands in
// for ECS's history where there is none. Losing it is safe.
type Memory struct {
	deployments history.Tracker
	revisions   *revision.Store
	// liveARN is the live revision at the last read.
	liveARN string
	// checkedDeployment is one that succeeded, and was found to have overwritten nothing.
	checkedDeployment history.Key
	// unfinishedRollout is one that this process started, and whose result it has yet to report.
	unfinishedRollout *startedRollout
	// refusals are by [action.id].
	refusals map[string]refusal

	settings settingsMemory
	// hasExisted says that the service is missing, and is not new. creationRecorded says that its family shows that too.
	hasExisted, creationRecorded bool

	// checked says that a pass has come to a decision.
	checked bool
	// serviceCreatedAt tells the service from a later one of its name.
	serviceCreatedAt time.Time
	// spec is that of the last pass, which this process has had since specSince, by our clock.
	spec      *spec.Service
	specSince time.Time
	// lookups is the last spec with lookups that was given its values.
	lookups *lookup.Resolved
	// conflicts is nil unless the live revision has drift.
	conflicts *knownConflicts

	// The facts of the same names describe these.
	abandoned          string
	cause              *knownCause
	records            records
	soaks              knownSoaks
	references         *checkedReferences
	serviceTagsRefused bool
	lastInSync         history.Key
	inSyncAt           time.Time
	cleanedUpRollback  time.Time
}

type startedRollout struct {
	arn     string
	details *status.EventDetails
}

// NewMemory returns an empty Memory for one of the target's services.
func (t *Target) NewMemory(key spec.Key) *Memory {
	return &Memory{deployments: history.Tracker{Timeout: t.RolloutTimeout}, revisions: revision.NewStore(t.revisions, key)}
}

// observe takes in a description of the service, and reports whether its primary is a
// deployment that had not been seen.
func (m *Memory) observe(s history.LiveService, now time.Time) (isNew bool) {
	isNew = m.deployments.Observe(s, now)
	m.liveARN = s.Primary().Revision
	m.records = m.records.merge(recordsIn(s.Tags))
	m.revisions.DropUndeployed(m.deployments.Observed().Has)
	return isNew
}

// supply adds a needed fact to f, and reports whether memory had it. So the facts hold
// just what the rules have asked for, which is what is worth keeping for the next pass.
func (m *Memory) supply(f *serviceFacts, n need) bool {
	switch {
	case n.history:
		f.historyFetched = m.deployments.HasCurrentRecords(f.service, f.notBefore)
		return f.historyFetched
	case n.revision == "": // only AWS can say
		return false
	}
	read, ok := m.revisions.Cached(n.revision)
	if !ok || read.At.Before(n.notBefore) {
		return false
	}
	r := m.revisions.Compare(read.Revision, f.Spec)
	if r != nil && f.Edit != nil && r.ARN == f.service.Primary().Revision && !f.Spec.Invalid() {
		r = r.Edited(f.Spec, f.Edit)
	}
	f.revisions[n.revision] = revisionRead{r, read.At}
	return true
}

func (m *Memory) refuse(id string, r refusal) {
	if m.refusals == nil {
		m.refusals = map[string]refusal{}
	}
	m.refusals[id] = r
}

// remember keeps what a decision found that a later one may no longer be able to see.
func (m *Memory) remember(f *serviceFacts, d decision) {
	m.records = d.records
	m.soaks.update(d.progress.Soaking, f.knownHistory)
	m.checked = m.checked || !d.stale
	if !f.hasRecovered(d) {
		return
	}
	m.inSyncAt, m.abandoned = f.now, ""
	if f.fetchedAfter(f.knownHistory.Last().CreatedAt) {
		m.lastInSync = f.knownHistory.Last().Key
	}
}

// endPass keeps what a pass's last decision found, and drops what the next pass will not
// need or must not trust.
func (m *Memory) endPass(f *serviceFacts, d decision) {
	if live := f.liveIfRead(); live != nil && !f.Spec.Invalid() {
		m.revisions.RememberStoredForm(live)
		m.rememberFailures(facts{f, live}, d.verdict)
		if d.action.kind == noAction && (facts{f, live}).hasLookedForRolledBackRevision(d) {
			m.cleanedUpRollback = d.records.rollback.at
		}
	}
	m.revisions.DropUndeployed(m.deployments.WasDeployed)

	switch {
	case !f.historyFetched, d.stale, d.verdict.Code == status.StaleRead:
		m.deployments.DropRecords()
	case d.verdict.Code == status.MatchesSpec && d.action.kind == noAction && f.writable() && f.knownHistory.Last().Outcome == history.Succeeded &&
		!m.deployments.MayImprove():
		// No deploy was overwritten, so drop the cached history.
		if m.checkedDeployment = m.deployments.Observed().Last().Key; !f.mayBeSoaking() {
			m.deployments.DropRecords()
		}
	}
	m.deployments.Trim()
	m.revisions.Prune(func(arn string) bool { _, asked := f.revisions[arn]; return asked }, m.revisionsToKeep())
	maps.DeleteFunc(m.refusals, func(_ string, r refusal) bool { return f.localNow.Sub(r.at) >= refusalTTL })
}

// revisionsToKeep returns the revisions of ours that a later pass will ask about: those whose
// change has yet to run (S4), the failed ones that S6 must deregister, enough of the latest
// for one spec for S8 to count repairs, and the last that succeeded, which someone may roll back.
// Once they are deregistered, ECS may not say that they are ours.
func (m *Memory) revisionsToKeep() []string {
	var unproven, latest []string
	var running string
	observed := m.deployments.Observed()
	lastSucceeded := observed.LastSucceeded()
	for i, d := range slices.Backward(observed) {
		r := m.revisions.Get(d.Revision)
		if r == nil || !r.RegisteredByReconciler {
			continue
		}
		toDeregister := d.Outcome == history.Failed && r.Active
		if toDeregister || i > lastSucceeded {
			unproven = append(unproven, d.Revision)
		}
		if running == "" && d.Outcome == history.Succeeded {
			running = d.Revision
		}
		if !toDeregister && (len(latest) == 0 || len(latest) <= maxRepairs && r.SameSpec(m.revisions.Get(latest[0]))) {
			latest = append(latest, d.Revision)
		}
	}
	return slices.Concat(unproven, latest, []string{running, m.abandoned})
}
