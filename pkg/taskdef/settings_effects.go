package taskdef

import "slices"

// An Effect is what comes of changing a setting.
type Effect string

// The effects.
const (
	RestartsTasks Effect = "restart"       // ECS starts a deployment
	NoRestart     Effect = "none"          // ECS takes it without one
	NewTasksOnly  Effect = "new_tasks"     // the same, and only later tasks get it
	CannotUpdate  Effect = "cannot_update" // it is compared, but sent only at creation
	NotCompared   Effect = "not_compared"  // it is used only at creation
)

// A Setting is one thing that a spec can own.
type Setting struct {
	Path   string
	Effect Effect
}

// AllSettings returns every setting. Later releases add to the end, and keep the order.
func AllSettings() []Setting { return slices.Clone(settingsTable) }

// SettingAt returns the setting that a path is in, or false if it is in none.
func SettingAt(path string) (Setting, bool) {
	i := slices.IndexFunc(settingsTable, func(s Setting) bool { return isUnder(path, s.Path) })
	if i < 0 {
		return Setting{}, false
	}
	return settingsTable[i], true
}

// The effects are as the SDK's UpdateService documents them. A tag on services has a bit
// for each row, so rows are only ever added, at the end.
var settingsTable = []Setting{
	{"service.networkConfiguration.awsvpcConfiguration.subnets", RestartsTasks},
	{"service.networkConfiguration.awsvpcConfiguration.securityGroups", RestartsTasks},
	{"service.networkConfiguration.awsvpcConfiguration.assignPublicIp", RestartsTasks},
	{"service.loadBalancers", RestartsTasks},
	{"service.serviceRegistries", RestartsTasks},
	{"service.platformVersion", RestartsTasks},
	{"service.serviceConnectConfiguration", RestartsTasks},
	{"service.volumeConfigurations", RestartsTasks},
	{"service.vpcLatticeConfigurations", RestartsTasks},
	{"service.capacityProviderStrategy", RestartsTasks},

	{"service.deploymentConfiguration.alarms", NoRestart},
	{"service.deploymentConfiguration.bakeTimeInMinutes", NoRestart},
	{"service.deploymentConfiguration.canaryConfiguration", NoRestart},
	{"service.deploymentConfiguration.deploymentCircuitBreaker", NoRestart},
	{"service.deploymentConfiguration.earlySuccessCriteria", NoRestart},
	{"service.deploymentConfiguration.lifecycleHooks", NoRestart},
	{"service.deploymentConfiguration.linearConfiguration", NoRestart},
	{"service.deploymentConfiguration.maximumPercent", NoRestart},
	{"service.deploymentConfiguration.minimumHealthyPercent", NoRestart},
	{"service.deploymentConfiguration.strategy", NoRestart},
	{"service.healthCheckGracePeriodSeconds", NoRestart},
	{"service.availabilityZoneRebalancing", NoRestart},

	{"service.placementStrategy", NewTasksOnly},
	{"service.placementConstraints", NewTasksOnly},
	{"service.enableExecuteCommand", NewTasksOnly},
	{"service.enableECSManagedTags", NewTasksOnly},
	{"service.propagateTags", NewTasksOnly},

	{"service.launchType", CannotUpdate},
	{"service.schedulingStrategy", CannotUpdate},
	{"service.role", CannotUpdate},
	// ECS can change it, but that hands the service's traffic to another system.
	{"service.deploymentController", CannotUpdate},

	// People and autoscaling own the count. DescribeServices does not show the other two.
	{"service.desiredCount", NotCompared},
	{"service.gatewayConnectors", NotCompared},
	{"service.monitoring", NotCompared},
}
