package service

import (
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
	if f.Retry || f.live.MatchesSpec {
		return notApplicable, nil
	}
	h, need := f.fullHistory()
	if need != nil {
		return notApplicable, need
	}
	hash := f.live.RequestHash
	failed, need := f.lastDeploymentOf(hash, history.Failed, h)
	if need != nil || failed < 0 && !f.live.FailedRequests().Has(hash) && !f.failedRequests.Has(hash) {
		return notApplicable, need
	}
	switch succeeded, need := f.lastDeploymentOf(hash, history.Succeeded, h[failed+1:]); {
	case need != nil, succeeded >= 0:
		return notApplicable, need
	case failed >= 0:
		return f.failedDeployment(h[failed]), nil
	default:
		return status.Because(status.FailedBefore, "this spec failed to roll out before, with these images; "+retryAdvice, f.name()), nil
	}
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

// recordFailure has the live revision's tags name a request that failed, unless they do.
func (f facts) recordFailure(hash string) []action {
	tagged := f.live.FailedRequests()
	if tagged.Has(hash) {
		return nil
	}
	newestLast := tagged.With(f.failedRequests...).Without(hash).With(hash)
	return []action{recordInTags(f.live, newestLast.Tags(), "with what failed")}
}

// rememberFailures keeps what the live revision's tags say has failed, since the next
// deployer may drop them, and adds what the decision found.
func (m *Memory) rememberFailures(live *revision.Compared, v status.Verdict) {
	failed := m.revisions.FailedRequests.With(live.FailedRequests()...)
	switch {
	case isRolloutFailure(v):
		failed = failed.With(live.RequestHash)
	case v.Code == status.MatchesSpec && m.deployments.Observed().Last().Outcome == history.Succeeded:
		failed = failed.Without(live.RequestHash)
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
	return f.refusedRequest(f.live.RequestHash), nil
}

// refusedRequest returns the verdict on a write that ECS has refused lately, if it has.
func (f facts) refusedRequest(id string) status.Verdict {
	if !f.wasRefused(id) {
		return notApplicable
	}
	return status.Because(status.RequestRefused, "%s; fix that, and it is tried again within an hour", f.refusals[id].reason)
}

func (f facts) wasRefused(id string) bool {
	r, ok := f.refusals[id]
	return ok && f.now.Sub(r.at) < refusalTTL
}

// retryPending reports whether `apply --retry` still has its one try for this service.
// An update uses it up, and so does a refusal or the end of a rollout.
func (p *pass) retryPending() bool {
	return p.Retry && !slices.ContainsFunc(p.result.Events, func(e status.Event) bool {
		return slices.Contains([]status.EventKind{
			status.EventRolloutStarted, status.EventDeployRestored, status.EventWriteRefused,
			status.EventRolloutSucceeded, status.EventRolloutFailed, status.EventRolloutSuperseded,
		}, e.Kind)
	})
}
