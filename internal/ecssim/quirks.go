package ecssim

import (
	"math/rand/v2"
	"reflect"
	"strings"
)

// Quirks are the points on which ECS's behaviour is not known for certain. A
// client has to work whichever way each is set.
type Quirks struct {
	// How a definition is stored.

	FillFaultInjection     bool // enableFaultInjection false
	FillRuntimePlatform    bool // the other half of a half-set runtimePlatform
	FillProxyType          bool // APPMESH
	FillIsolationMode      bool // SHARED, in a trustedExecutionConfiguration
	FillEFSDefaults        bool // root directory /, encryption and IAM DISABLED
	FillDockerVolume       bool // scope task, driver local
	FillConfiguredAtLaunch bool // false, on each volume
	FillRestartPolicy      bool // period 300 and no ignored exit codes
	FillVersionConsistency bool // enabled
	FillHostModePort       bool // hostPort, in host network mode
	OmitDynamicHostPort    bool // no hostPort 0 in bridge mode
	OmitSystemControls     bool // no empty systemControls
	DropEmptyVariables     bool // a variable whose value is "" vanishes
	SortContainers         bool // by name, instead of as sent
	RolePaths              bool // a bare role name gains the path /service-role/

	// Deregistered revisions.

	InactiveCheckLags    bool // a service can be updated to one for ten more minutes
	HideInactiveTags     bool // its tags are not returned
	FreezeInactiveTags   bool // its tags cannot be changed
	ForgetUnusedInactive bool // it cannot be described once no service lists it

	// Rollouts. service.taskDefinition normally goes back when the old
	// deployment becomes PRIMARY again.

	RevertEarly            bool // it goes back when the breaker trips; wins over RevertLate
	RevertLate             bool // it goes back when the rollback is complete
	FailedEntryLeavesEarly bool // the failed deployment disappears before the rollback is complete
	RedeployFailedPrimary  bool // sending a FAILED primary's revision again starts a deployment
	DropIdleDeployments    bool // a replaced deployment that has no task yet is unlisted at once
	UpdateWhileDraining    bool // a DRAINING service accepts updates

	// History and lists.

	HistoryOldestFirst           bool // instead of newest first
	HistoryCreatedFirst          bool // its createdAt is just before the deployment's, not just after
	InterruptedRollbackFails     bool // ends as ROLLBACK_FAILED with the breaker's reason, not as superseded
	ARNsInStatusReason           bool // a superseded deployment's reason names it and its service
	NoHistoryWithoutRolloutState bool // services that have no rolloutState have no history
	RevisionIDMatchesDeployment  bool // a service revision's ARN ends in its deployment's number
	ShortPages                   bool // a page holds half of what was asked for
}

// RandomQuirks sets each quirk by the toss of a coin.
func RandomQuirks(r *rand.Rand) Quirks {
	var q Quirks
	for _, field := range reflect.ValueOf(&q).Elem().Fields() {
		field.SetBool(r.IntN(2) == 1)
	}
	return q
}

// String names the quirks that are set.
func (q Quirks) String() string {
	var names []string
	for field, value := range reflect.ValueOf(q).Fields() {
		if value.Bool() {
			names = append(names, field.Name)
		}
	}
	return "{" + strings.Join(names, " ") + "}"
}
