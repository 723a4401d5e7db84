package simulation

// A limit is something that ECS, or the lack of a permission, makes impossible to
// prevent. Each group is one limit in docs/safety.md. A ceiling is how often 1,000 seeds
// may meet it, so that a fault of ours cannot hide behind it.
type limit struct {
	ceiling float64
	text    string
}

var (
	// Someone acts between our last read and our write.
	interruptedAfterLook        = limit{900, "a deploy or rollback that begins after our last read is interrupted"}
	pauseSetAfterLook           = limit{1200, "a pause that is set after our last read lets that moment's writes through"}
	deployedAfterLook           = limit{1, "a revision of ours is deregistered though someone deployed it after our last read"}
	earlierWaveChangedAfterLook = limit{20, "a later wave starts though someone changed an earlier one after our last read of it"}

	// Something else happens before an overwritten deploy is put back.
	deployedAgainFirst       = limit{175, "someone deploys again before an overwritten deploy is put back, and theirs stands"}
	overwrittenThenLeftAlone = limit{2, "an overwritten deploy stays so while its service is paused or its spec has errors"}
	restoreOverwrote         = limit{4, "putting a deploy back overwrites a second one, and the process dies"}

	// Two copies run at once.
	sameChangeTwice   = limit{22, "two writers send the same change at the same moment"}
	limitIsPerCopy    = limit{22, "the rollout limit leaves out another process's rollouts that this one has not read, or cannot tell from CI's"}
	newerSpecReplaces = limit{7, "a copy that starts or gets a new spec takes another copy's rollout for its own, and replaces it"}

	// A process has not watched a slow deployment.
	slowAtFirstLook = limit{8, "a rolling deployment that a process has not seen gain a task counts as stalled if it is short of tasks, or replaced, at the timeout"}

	// A revision is left behind.
	spareNotRecognized   = limit{400, "a crash after registering leaves a spare if ECS filled in an unknown default, or was slow"}
	spareNotFound        = limit{260, "a crash after registering leaves a spare, if someone else registers next or we need not"}
	failedRevisionUnseen = limit{14, "a failed revision stays ACTIVE if no process that saw it fail lived to clear it away"}
	litterLeftAlone      = limit{120, "nothing is cleared away while a service is paused or its spec has errors"}

	// ECS no longer shows what happened, and neither memory nor a service tag has it.
	failureShownAsSuperseded = limit{3, "history calls a failure superseded if a deploy overtook it unseen, and it is sent once more"}
	revisionForgotten        = limit{8, "ECS stops showing a deregistered revision or its tags before a service tag has the failure or rollback"}
	haltUnknown              = limit{16, "a halt leaves out a failure that neither memory, history nor a service tag shows, or whose service cannot be read"}
	repairsUnknown           = limit{10, "repairs that neither memory nor history shows are not counted, nor is a copy's first against another source"}
	carriedChangeUnknown     = limit{70, "a deploy that carries our change is not followed if neither memory nor history shows our rollout"}

	// Only a registration reveals an unknown default.
	defaultShowsAsDrift = limit{20, "an unknown default shows as drift until a write is allowed"}
	defaultMakesAlike   = limit{16, "an unknown default that shows as drift on two services makes their changes alike"}

	// There is no history.
	overwriteOnlyInReply          = limit{34, "without history, only the reply to our update shows an overwritten deploy"}
	failureUnknownWithoutHistory  = limit{90, "without history or a service tag, a failure is known only to a process that saw it"}
	rollbackUnknownWithoutHistory = limit{70, "without history or a service tag, a rollback is known only to a process that saw it"}
	supersededLooksFailed         = limit{1, "without history, our rollout counts as failed if the deploy that superseded it is rolled back"}
)
