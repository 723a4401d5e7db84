package reconcile

import "github.com/ecsreconciler/ecsreconciler/pkg/internal/status"

// A Code is a stable CamelCase string for the reason of a state: that of [CodeHeldByHalt]
// is "HeldByHalt". Each belongs to one state. Later releases may add more.
type Code = status.Code

// The codes of the state [Invalid].
const (
	CodeInvalidSpec             Code = status.InvalidSpec             // the spec has errors
	CodeUnknownTarget           Code = status.UnknownTarget           // it names a target that is not configured
	CodeInvalidTaskDefinition   Code = status.InvalidTaskDefinition   // ECS would refuse it, once what CI owns is merged in
	CodeIncompatibleWithService Code = status.IncompatibleWithService // it drops a container, port or volume that the service needs
	CodeCannotCreate            Code = status.CannotCreate            // it is to be created, and lacks an image or a network
	CodeMissingReference        Code = status.MissingReference        // an image, secret, parameter, role or log group does not exist
	CodeFamilyInUse             Code = status.FamilyInUse             // a managed service runs the Task's family
	CodeImageSourceNotFound     Code = status.ImageSourceNotFound     // ECS has no service or container of the name in the Task's imageFrom
)

// The codes of the state [Error].
const (
	CodeCallFailed           Code = status.CallFailed           // a call to AWS failed
	CodeAccessDenied         Code = status.AccessDenied         // a call lacked credentials or permission
	CodeLiveRevisionNotFound Code = status.LiveRevisionNotFound // ECS cannot describe the live revision
	CodeNoDeployment         Code = status.NoDeployment         // ECS lists no deployment of the service
	CodeInternalError        Code = status.InternalError        // a bug of ours ended the check
)

// The codes of the state [Missing].
const (
	CodeServiceNotFound  Code = status.ServiceNotFound  // the cluster has no such service
	CodeServiceDeleted   Code = status.ServiceDeleted   // the service is DRAINING or INACTIVE
	CodeScheduleNotFound Code = status.ScheduleNotFound // one of the Task's rules or schedules does not exist
	CodeScheduleMismatch Code = status.ScheduleMismatch // one of them does not run the Task's family
)

// The codes of the state [Unsupported].
const (
	CodeUnsupportedController Code = status.UnsupportedController // CodeDeploy or an external controller deploys it
)

// The codes of the state [Paused].
const (
	CodePausedByTag Code = status.PausedByTag // the pause tag stops all writes
)

// The codes of the state [Failed].
const (
	CodeRolloutFailed  Code = status.RolloutFailed  // our deployment failed, and is still the service's target
	CodeRolloutStalled Code = status.RolloutStalled // it stayed short of tasks for the whole timeout
	CodeRollingBack    Code = status.RollingBack    // it failed, and ECS is rolling it back
	CodeRolledBack     Code = status.RolledBack     // it failed, and ECS rolled it back
	CodeFailedBefore   Code = status.FailedBefore   // a tag or memory says that this spec failed with these images
	CodeRequestRefused Code = status.RequestRefused // ECS refused a write
	CodeRestoreRefused Code = status.RestoreRefused // ECS refused to put back a deploy that we overwrote
	CodeSettingsFailed Code = status.SettingsFailed // the deployment that its settings started failed
)

// The codes of the state [RollingOut].
const (
	CodeRolloutInProgress   Code = status.RolloutInProgress   // our deployment is under way
	CodeDeploymentNotListed Code = status.DeploymentNotListed // ECS does not list our deployment just now
)

// The codes of the state [InSync].
const (
	CodeMatchesSpec Code = status.MatchesSpec // the live revision means what the spec does
)

// The codes of the state [Contested].
const (
	CodeManualRollback     Code = status.ManualRollback     // someone rolled the service back from our revision
	CodeRepairLimitReached Code = status.RepairLimitReached // someone changed it again after three repairs in an hour
	CodeTagConflict        Code = status.TagConflict        // another service runs the same revision, and declares other tags for it
)

// The codes of the state [Waiting].
const (
	CodeStaleRead            Code = status.StaleRead            // ECS's description and its history disagree, or history has just been denied
	CodeOutdatedSpecs        Code = status.OutdatedSpecs        // another copy of us may have newer specs
	CodeWaitingForRollback   Code = status.WaitingForRollback   // ECS is rolling the service back
	CodeWaitingForDeployment Code = status.WaitingForDeployment // someone else's deployment is under way
	CodeWaitingForService    Code = status.WaitingForService    // the service that the Task follows has yet to run a change to the same field, or to complete a deployment
	CodeHeldByHalt           Code = status.HeldByHalt           // too many of our rollouts have failed
	CodeHeldByWave           Code = status.HeldByWave           // an earlier wave has yet to run a change to the same field, or to soak it
	CodeHeldByWindow         Code = status.HeldByWindow         // its wave is outside its windows
	CodeHeldUntilCompared    Code = status.HeldUntilCompared    // another service has yet to be read, and may have failed
	CodeHeldByLimit          Code = status.HeldByLimit          // as many rollouts as are allowed are running
	CodeHeldUntilLast        Code = status.HeldUntilLast        // this service runs the reconciler, so it goes last
)

// The codes of the state [Drifted].
const (
	CodeRestoringDeploy      Code = status.RestoringDeploy      // a deploy that we overwrote is being put back
	CodeTagsDiffer           Code = status.TagsDiffer           // only declared tags differ
	CodeObserveMode          Code = status.ObserveMode          // the spec differs, and the mode is observe
	CodeManualMode           Code = status.ManualMode           // the spec differs, and is rolled out only when a person names it
	CodeSettingsObserved     Code = status.SettingsObserved     // only settings differ, and the service mode is observe
	CodeSettingsNotUpdatable Code = status.SettingsNotUpdatable // only settings differ that ECS cannot update
	CodeSettingsNotRecorded  Code = status.SettingsNotRecorded  // only settings differ, and the service cannot be tagged with the record that a write needs
	CodeChangePending        Code = status.ChangePending        // the spec differs, and nothing stands in its way
	CodeCreationPending      Code = status.CreationPending      // the service is to be created
)
