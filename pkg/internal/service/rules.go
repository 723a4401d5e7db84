package service

import (
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/budget"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// rules are the whole decision. The first whose check applies gives the service's
// state, and its write column says what, if anything, to write next.
var rules = []rule{
	{overwroteDeploy, restoreDeploy},                     // S2   before all else
	{settingsSupersededDeploy, restoreDeployAndSettings}, // S2
	{invalidSpec, writeNothing},                          // S11  invalid
	{undeployableSpec, writeNothing},                     // S6   invalid
	{anyReferenceMissing, writeNothing},                  //      invalid; only in `plan --verify`
	{otherController, writeNothing},                      // S12  unsupported
	{pausedByTag, writeNothing},                          // S10  paused
	{followRollout, cleanUp},                             // S4   rolling_out, failed
	{followSettings, cleanUp},                            // S4   rolling_out, failed
	{failedBefore, cleanUp},                              // S5   failed
	{rolloutRefused, cleanUp},                            // S5   failed
	{unprovenOnStaleRead, writeNothing},                  // S4   waiting
	{inSync, cleanUp},                                    // S1   in_sync
	{tagsConflict, cleanUp},                              // S1   contested
	{tagsRefused, cleanUp},                               // S1   failed
	{tagsDiffer, updateTags},                             // S1   drifted
	{settingsOnlyReported, cleanUp},                      // S1   drifted
	{staleRead, writeNothing},                            // S4   waiting
	{rolledBackByHand, cleanUp},                          // S8   contested
	{repairedTooOften, cleanUp},                          // S8   contested
	{settingsRepairedTooOften, cleanUp},                  // S8   contested
	{newReferenceMissing, cleanUp},                       //      invalid
	{observeMode, writeNothing},                          // S1   drifted
	{manualMode, cleanUp},                                // S1   drifted
	{outdatedSpecs, cleanUp},                             // S11  waiting
	{settingsJustWritten, cleanUp},                       // S11  waiting
	{otherDeployment, cleanUp},                           // S3   waiting
	{changePending, rollOut},                             //      drifted; the budget (S9, S14) may still hold it
}

// A rule's functions return a need in place of a result if they lack a fact.
type rule struct {
	// check returns the zero verdict if the rule does not apply.
	check func(facts) (status.Verdict, *need)
	// write is given the decision so far, which lacks only its action.
	write func(facts, decision) (action, *need)
}

// notApplicable is the verdict of a check that does not apply.
var notApplicable status.Verdict

// A decision is a service's state, and at most one thing to do about it.
type decision struct {
	verdict status.Verdict
	action  action
	// needsSlot says that a rollout of ours counts against the limit.
	needsSlot bool
	// records are what memory and the service's tags should say from now on.
	records records
	// stale says that ECS's answers are known to be out of date.
	stale bool
	// progress is what later waves and halts go by.
	progress budget.Progress
}

// inSync reports whether the service is known to run its spec, aside from tags and from settings that we do not write.
func (d decision) inSync() bool {
	return !d.stale && slices.Contains([]status.Code{
		status.MatchesSpec, status.TagsDiffer, status.TagConflict,
		status.SettingsObserved, status.SettingsNotUpdatable, status.SettingsNotRecorded,
	}, d.verdict.Code)
}

// decide changes nothing and does no I/O. If it returns a need, the pass supplies
// that fact and asks again.
func decide(known *serviceFacts) (decision, *need) {
	if need := known.followLastWrite(); need != nil {
		return decision{}, need
	}
	live, need := known.freshRevision(known.service.Primary().Revision)
	if need != nil {
		return decision{}, need
	}
	if live == nil {
		return known.newDecision(failedPass(liveRevisionNotFound(known.service)))
	}

	f := facts{known, live}
	for _, rule := range rules {
		verdict, need := rule.check(f)
		if need != nil {
			return decision{}, need
		}
		if verdict.IsZero() {
			continue
		}
		d, need := f.newDecision(verdict)
		if need == nil {
			d.records, need = f.updatedRecords(d)
		}
		if need == nil {
			d.action, need = rule.write(f, d)
		}
		if need == nil {
			d.progress, need = f.progress(d)
		}
		return d, need
	}
	panic("no rule applies, though the last always does")
}

// newDecision adds to a verdict what the budget and the loop need to know, whichever rule gave it.
func (f *serviceFacts) newDecision(verdict status.Verdict) (decision, *need) {
	needsSlot, need := f.needsSlot()
	if need != nil {
		return decision{}, need
	}
	stale, need := f.isStale()
	return decision{verdict: verdict, needsSlot: needsSlot, records: f.records, stale: stale}, need
}

func writeNothing(facts, decision) (action, *need) { return action{}, nil }
