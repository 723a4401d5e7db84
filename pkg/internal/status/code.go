package status

// A Code is a stable word for the reason of a state.
type Code string

// The codes, grouped by state. Package reconcile documents them.
const (
	InvalidSpec             Code = "InvalidSpec"
	UnknownTarget           Code = "UnknownTarget"
	InvalidTaskDefinition   Code = "InvalidTaskDefinition"
	IncompatibleWithService Code = "IncompatibleWithService"
	CannotCreate            Code = "CannotCreate"
	MissingReference        Code = "MissingReference"
	FamilyInUse             Code = "FamilyInUse"
	ImageSourceNotFound     Code = "ImageSourceNotFound"

	CallFailed           Code = "CallFailed"
	AccessDenied         Code = "AccessDenied"
	LiveRevisionNotFound Code = "LiveRevisionNotFound"
	NoDeployment         Code = "NoDeployment"
	InternalError        Code = "InternalError"

	ServiceNotFound  Code = "ServiceNotFound"
	ServiceDeleted   Code = "ServiceDeleted"
	ScheduleNotFound Code = "ScheduleNotFound"
	ScheduleMismatch Code = "ScheduleMismatch"

	UnsupportedController Code = "UnsupportedController"

	PausedByTag Code = "PausedByTag"

	RolloutFailed  Code = "RolloutFailed"
	RolloutStalled Code = "RolloutStalled"
	RollingBack    Code = "RollingBack"
	RolledBack     Code = "RolledBack"
	FailedBefore   Code = "FailedBefore"
	RequestRefused Code = "RequestRefused"
	RestoreRefused Code = "RestoreRefused"
	SettingsFailed Code = "SettingsFailed"

	RolloutInProgress   Code = "RolloutInProgress"
	DeploymentNotListed Code = "DeploymentNotListed"

	MatchesSpec Code = "MatchesSpec"

	ManualRollback     Code = "ManualRollback"
	RepairLimitReached Code = "RepairLimitReached"
	TagConflict        Code = "TagConflict"

	StaleRead            Code = "StaleRead"
	OutdatedSpecs        Code = "OutdatedSpecs"
	WaitingForRollback   Code = "WaitingForRollback"
	WaitingForDeployment Code = "WaitingForDeployment"
	WaitingForService    Code = "WaitingForService"
	HeldByHalt           Code = "HeldByHalt"
	HeldByWave           Code = "HeldByWave"
	HeldByWindow         Code = "HeldByWindow"
	HeldUntilCompared    Code = "HeldUntilCompared"
	HeldByLimit          Code = "HeldByLimit"
	HeldUntilLast        Code = "HeldUntilLast"

	RestoringDeploy      Code = "RestoringDeploy"
	TagsDiffer           Code = "TagsDiffer"
	ObserveMode          Code = "ObserveMode"
	ManualMode           Code = "ManualMode"
	SettingsObserved     Code = "SettingsObserved"
	SettingsNotUpdatable Code = "SettingsNotUpdatable"
	SettingsNotRecorded  Code = "SettingsNotRecorded"
	ChangePending        Code = "ChangePending"
	CreationPending      Code = "CreationPending"
)

var stateOf = byCode(map[State][]Code{
	Invalid:     {InvalidSpec, UnknownTarget, InvalidTaskDefinition, IncompatibleWithService, CannotCreate, MissingReference, FamilyInUse, ImageSourceNotFound},
	Error:       {CallFailed, AccessDenied, LiveRevisionNotFound, NoDeployment, InternalError},
	Missing:     {ServiceNotFound, ServiceDeleted, ScheduleNotFound, ScheduleMismatch},
	Unsupported: {UnsupportedController},
	Paused:      {PausedByTag},
	Failed:      {RolloutFailed, RolloutStalled, RollingBack, RolledBack, FailedBefore, RequestRefused, RestoreRefused, SettingsFailed},
	RollingOut:  {RolloutInProgress, DeploymentNotListed},
	InSync:      {MatchesSpec},
	Contested:   {ManualRollback, RepairLimitReached, TagConflict},
	Waiting:     {StaleRead, OutdatedSpecs, WaitingForRollback, WaitingForDeployment, HeldByHalt, HeldByWave, HeldByWindow, HeldUntilCompared, HeldByLimit, HeldUntilLast, WaitingForService},
	Drifted:     {RestoringDeploy, TagsDiffer, ObserveMode, ManualMode, SettingsObserved, SettingsNotUpdatable, SettingsNotRecorded, ChangePending, CreationPending},
})

func byCode(codes map[State][]Code) map[Code]State {
	states := map[Code]State{}
	for state, list := range codes {
		for _, code := range list {
			states[code] = state
		}
	}
	return states
}
