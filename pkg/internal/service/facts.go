package service

import (
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/lookup"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/verify"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// facts are all that a rule may depend on. Rules run only for a service whose live
// revision ECS has described.
type facts struct {
	*serviceFacts
	live *revision.Compared
}

// serviceFacts are what is known of a service that has a deployment.
//
// Most services need nothing but their live revision, so nothing else is read ahead
// of time. A rule asks for a fact, and returns the need if it is not here.
type serviceFacts struct {
	Input
	// now, fetchedAt and specSince are by ECS's clock, and localNow is by ours. specSince is
	// when this process first had the spec.
	now, fetchedAt, specSince, localNow time.Time
	// clockOffset is how far ECS's clock is ahead of ours.
	clockOffset, timeout time.Duration
	hasSlot              bool
	// notBefore is set once a write is in sight. Whatever can change must have been read since.
	notBefore time.Time

	service  history.LiveService
	settings settingsFacts
	// conflicts are the ways in which the service rules the spec out.
	conflicts []string
	// lookups is nil unless the spec has values from SSM.
	lookups *lookup.Resolved

	// knownHistory is as much as can be had without another call. historyFetched says that
	// a rule has asked for ECS's history, which is then part of it unless it is denied.
	knownHistory   history.History
	historyFetched bool
	// historyIsPartial says that some of ECS's records could not be read. awaitingHistory
	// says that this, or a denial, is so new that it may pass in a moment.
	historyIsPartial, awaitingHistory bool
	// historyMayBeBack says that it is new enough to put off destroying what history would need.
	historyMayBeBack bool
	// mayHaveStartedRollout says that we have just sent an update, and do not know what came of it.
	mayHaveStartedRollout bool
	// lastDeploymentChecked says that an earlier pass found that it overwrote nothing.
	lastDeploymentChecked bool
	// sawOnlyPrimary says that this process has seen no other deployment of the service.
	sawOnlyPrimary bool

	// verification says which references to check. references is nil until some have been.
	verification verify.Extent
	references   *checkedReferences

	// revisions are those that a rule has asked for, by ARN.
	revisions map[string]revisionRead
	// latest has the ARN of the latest revision, or "", of each family that this pass has read.
	latest map[string]string
	// otherUsers returns the other managed services that list a revision. It makes no call.
	otherUsers    func(arn string) []*spec.Service
	canTagService bool

	// These are from memory.
	undeployed, oursAndActive []string
	unconfirmedFamily         string
	// abandoned is the last revision that was deregistered undeployed. CI may have cloned it first.
	abandoned      string
	failedRequests revision.FailedRequests
	refusals       map[string]refusal
	soaks          knownSoaks
	// checked says that a decision has been made on facts that were not stale.
	checked bool
	// records are memory's, together with what the service's tags say.
	records records
	// cause is nil unless a deployment has been seen to lose tasks, or to fail.
	cause *knownCause
	// inSyncAt is when the service was last seen in sync and steady, and lastInSync its last deployment then.
	inSyncAt   time.Time
	lastInSync history.Key
	// serviceTagsRefused says that the last try at tagging the service was denied or refused.
	serviceTagsRefused bool
	// cleanedUpRollback is the time of a rollback after which there is nothing left to deregister.
	cleanedUpRollback time.Time
}

type revisionRead struct {
	revision *revision.Compared // nil if ECS no longer has it
	at       time.Time
}

// A need is a fact that has not been read yet. It names one of history, references, a revision and a family.
type need struct {
	history, references bool
	// revision must have been read no earlier than notBefore.
	revision  string
	notBefore time.Time
	// family is one whose latest revision may be an undeployed one of ours.
	family string
}

// revision returns nil and no need if ECS no longer has it.
func (f *serviceFacts) revision(arn string) (*revision.Compared, *need) {
	return f.revisionReadSince(arn, time.Time{})
}

// freshRevision is for when a revision's tags or status matter, since those can change.
func (f *serviceFacts) freshRevision(arn string) (*revision.Compared, *need) {
	return f.revisionReadSince(arn, f.notBefore)
}

func (f *serviceFacts) revisionReadSince(arn string, notBefore time.Time) (*revision.Compared, *need) {
	if arn == "" { // ECS's history need not name one
		return nil, nil
	}
	if read, ok := f.revisions[arn]; ok && !read.at.Before(notBefore) {
		return read.revision, nil
	}
	return nil, &need{revision: arn, notBefore: notBefore}
}

// liveIfRead returns the live revision, or nil if it is gone or has not been supplied.
// It is for the pass: rules have [facts.live].
func (f *serviceFacts) liveIfRead() *revision.Compared {
	return f.revisions[f.service.Primary().Revision].revision
}

// fullHistory returns the service's deployments, with ECS's history if that is to be had.
func (f *serviceFacts) fullHistory() (history.History, *need) {
	if !f.historyFetched {
		return nil, &need{history: true}
	}
	return f.knownHistory, nil
}

// requireLatestRevision asks for a family's latest revision, once in a pass. A crash
// or a lost reply may have left an undeployed one of ours there.
func (f *serviceFacts) requireLatestRevision(family string) *need {
	if _, read := f.latest[family]; read {
		return nil
	}
	return &need{family: family}
}

// matchesSpec reports whether ECS has a revision, and it means what the spec does.
func (f *serviceFacts) matchesSpec(arn string) (bool, *need) {
	r, need := f.revision(arn)
	return r != nil && r.MatchesSpec, need
}

// writable reports whether this pass may write to the service at all.
func (f *serviceFacts) writable() bool { return !f.Planning && f.enforced() }

// enforced reports whether `apply` or the daemon may write to the service.
func (f *serviceFacts) enforced() bool {
	return !f.ObserveOnly && f.service.Controller == "ECS" && !f.pause().active
}

// name returns the service's name as the command line takes it.
func (f *serviceFacts) name() string { return status.ServiceName(f.Spec.Key) }
