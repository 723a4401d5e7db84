package service

import (
	"cmp"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// S5: what failed is not sent again. It goes by content, images included, so a changed
// spec or a new image from CI is another request.

// refusalTTL is how long a write that ECS refused is not tried again.
const refusalTTL = time.Hour

// failedBefore looks for the request in history, and then among the hashes in tags and
// memory. Those outlast history, and a deregistered revision that ECS has forgotten.
func failedBefore(f facts) (status.Verdict, *need) {
	if f.Retry || f.live.MatchesSpec || f.settingsEarnAnotherTry() {
		return notApplicable, nil
	}
	h, need := f.fullHistory()
	if need != nil {
		return notApplicable, need
	}
	hash := f.live.RequestHash
	failed, need := f.lastDeploymentOf(hash, history.Failed, h)
	if need != nil || failed < 0 && !f.isRecorded(f.liveFailure()) {
		return notApplicable, need
	}
	switch succeeded, need := f.lastDeploymentOf(hash, history.Succeeded, h[failed+1:]); {
	case need != nil, succeeded >= 0:
		return notApplicable, need
	case failed < 0:
		return status.Because(status.FailedBefore, "this spec failed to roll out before, with these images; "+retryAdvice, f.name()), nil
	}
	// A copy that lacks our tags does not show which request it came of, if ECS filled in an unknown default (S7).
	if r, need := f.revision(h[failed].Revision); need != nil || r != nil && r.SameContent(f.live.Revision) && h[failed+1:].HasSucceeded(f.live.ARN) {
		return notApplicable, need
	}
	return f.failedDeployment(h[failed]), nil
}

// lastDeploymentOf returns the index of a request's newest deployment with an outcome, or -1.
func (f facts) lastDeploymentOf(request string, outcome history.Outcome, h history.History) (int, *need) {
	for i, d := range slices.Backward(h) {
		if d.Outcome != outcome {
			continue
		}
		switch r, need := f.revision(d.Revision); {
		case need != nil:
			return -1, need
		case r != nil && r.OriginalRequestHash() == request:
			return i, nil
		}
	}
	return -1, nil
}

// liveFailure returns how it is recorded that the spec failed, with the live images.
func (f facts) liveFailure() revision.Failure {
	return revision.FailureOf(f.Spec.Key, f.live.RequestHash)
}

func (f facts) isRecorded(failure revision.Failure) bool {
	return f.failedRequests.Has(failure) || revision.FailedRequestsIn(f.live.Tags).Has(failure) || revision.FailedRequestsIn(f.service.Tags).Has(failure)
}

// recordFailure has the live revision's tags name a request that failed, unless they do.
func (f facts) recordFailure(failure revision.Failure) []action {
	tagged := revision.FailedRequestsIn(f.live.Tags)
	if tagged.Has(failure) {
		return nil
	}
	return []action{recordInTags(f.live.Revision, tagged.Merge(f.failedRequests).With(failure).Tags(), "with what failed")}
}

// failedRequestsTag returns the service's tag of failed requests if it has to change, and else no tags.
func (f facts) failedRequestsTag(d decision) map[string]string {
	tagged := revision.FailedRequestsIn(f.service.Tags)
	switch last, lastFailed := f.failureOfLastDeployment(); {
	case isRolloutFailure(d.verdict) && !tagged.Has(f.liveFailure()):
		return tagged.Merge(f.failedRequests).With(f.liveFailure()).Tags()
	case lastFailed && !tagged.Has(last): // the spec has moved on, but may come back
		return tagged.With(last).Tags()
	case len(tagged) > 0 && f.hasRolledOut(d.verdict) && tagged.Has(f.liveFailure()):
		return tagged.Without(f.liveFailure()).Tags()
	}
	return map[string]string{}
}

// failureOfLastDeployment returns false unless that was of a revision of ours, and failed.
func (f facts) failureOfLastDeployment() (revision.Failure, bool) {
	last := f.knownHistory.Last()
	r := f.revisions[last.Revision].revision // S4 has asked for it
	if last.Outcome != history.Failed || r == nil || !r.RegisteredByReconciler {
		return revision.Failure{}, false
	}
	return f.failureOf(r), true
}

// failureOf returns how it is recorded that a revision of ours failed.
func (f facts) failureOf(r *revision.Compared) revision.Failure {
	return revision.FailureOf(f.Spec.Key, cmp.Or(r.OriginalRequestHash(), r.TaggedRequestHash()))
}

func (f facts) hasRolledOut(v status.Verdict) bool {
	return v.Code == status.MatchesSpec && f.knownHistory.Last().Outcome == history.Succeeded
}

// rememberFailures keeps what the live revision's tags say has failed, since the next
// deployer may drop them, and adds what the decision found.
func (m *Memory) rememberFailures(f facts, v status.Verdict) {
	failed := m.revisions.FailedRequests.Merge(revision.FailedRequestsIn(f.live.Tags))
	switch {
	case isRolloutFailure(v):
		failed = failed.With(f.liveFailure())
	case len(failed) > 0 && f.hasRolledOut(v):
		failed = failed.Without(f.liveFailure())
	}
	m.revisions.FailedRequests = failed
}

// A refusal is ECS's answer to a write that it understood and will not accept.
type refusal struct {
	reason string
	at     time.Time
}

func rolloutRefused(f facts) (status.Verdict, *need) {
	if ok, need := f.needsNoRollout(); ok || need != nil {
		return notApplicable, need
	}
	return cmp.Or(f.refusedRequest(f.live.RequestHash), f.refusedRequest(f.updateID())), nil
}

// refusedRequest returns the verdict on a write that ECS has refused lately, if it has.
func (f facts) refusedRequest(id string) status.Verdict {
	if !f.wasRefused(id) {
		return notApplicable
	}
	return status.Because(status.RequestRefused, "%s; fix that, and it is tried again within an hour", f.refusals[id].reason)
}

func (f *serviceFacts) wasRefused(id string) bool {
	r, ok := f.refusals[id]
	return ok && f.localNow.Sub(r.at) < refusalTTL
}

// retryPending reports whether `apply --retry` still has its one try for this service.
// An update uses it up, and so does a refusal or the end of a rollout.
func (p *pass) retryPending() bool {
	return p.Retry && !slices.ContainsFunc(p.result.Events, func(e status.Event) bool {
		return slices.Contains([]status.EventKind{
			status.EventRolloutStarted, status.EventServiceUpdated, status.EventDeployRestored, status.EventWriteRefused,
			status.EventRolloutSucceeded, status.EventRolloutFailed, status.EventRolloutSuperseded,
		}, e.Kind)
	})
}
