package gen

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// settingChoices has some values of each setting, in JSON. Any two go together.
var settingChoices = map[string][]string{
	"networkConfiguration.awsvpcConfiguration.subnets":        {`["a"]`, `["b","a","c"]`},
	"networkConfiguration.awsvpcConfiguration.securityGroups": {`[]`, `["sg2","sg1"]`},
	"networkConfiguration.awsvpcConfiguration.assignPublicIp": {`"ENABLED"`, `"DISABLED"`},
	"loadBalancers":               {`[]`, `[{"targetGroupArn":"blue","containerName":"app","containerPort":80,"advancedConfiguration":{"alternateTargetGroupArn":"green","roleArn":"r"}}]`},
	"serviceRegistries":           {`[]`, `[{"registryArn":"x"}]`},
	"platformVersion":             {`"LATEST"`, `"1.3.0"`},
	"capacityProviderStrategy":    {`[{"capacityProvider":"b","weight":1},{"capacityProvider":"a","base":2}]`, `[{"capacityProvider":"a","weight":3,"base":0}]`},
	"serviceConnectConfiguration": {`{"enabled":false}`, `{"enabled":true,"namespace":"n","services":[{"portName":"http","clientAliases":[{"port":80}]}]}`},
	"volumeConfigurations":        {`[]`, `[{"name":"data","managedEBSVolume":{"roleArn":"r","sizeInGiB":20,"encrypted":false}}]`},
	"vpcLatticeConfigurations":    {`[]`, `[{"portName":"http","roleArn":"r","targetGroupArn":"t"}]`},

	"deploymentConfiguration.alarms.enable":                     {`true`, `false`},
	"deploymentConfiguration.alarms.alarmNames":                 {`[]`, `["b","a"]`},
	"deploymentConfiguration.deploymentCircuitBreaker.enable":   {`true`, `false`},
	"deploymentConfiguration.deploymentCircuitBreaker.rollback": {`true`, `false`},
	"deploymentConfiguration.earlySuccessCriteria.enable":       {`false`},
	"deploymentConfiguration.maximumPercent":                    {`200`, `150`},
	"deploymentConfiguration.minimumHealthyPercent":             {`0`, `100`},
	"deploymentConfiguration.bakeTimeInMinutes":                 {`0`, `5`},
	"deploymentConfiguration.lifecycleHooks":                    {`[]`, `[{"hookTargetArn":"f","lifecycleStages":["POST_SCALE_UP"],"hookDetails":{"b":[1,true],"a":"x"}}]`},

	"healthCheckGracePeriodSeconds": {`0`, `60`},
	"availabilityZoneRebalancing":   {`"ENABLED"`, `"DISABLED"`},
	"placementStrategy":             {`[]`, `[{"type":"spread","field":"host"},{"type":"binpack","field":"memory"}]`},
	"placementConstraints":          {`[]`, `[{"type":"distinctInstance"}]`},
	"enableExecuteCommand":          {`true`, `false`},
	"enableECSManagedTags":          {`true`, `false`},
	"propagateTags":                 {`"NONE"`, `"SERVICE"`},
}

// Settings returns one in so many of a service's settings in JSON, and their paths.
func Settings(r *rand.Rand, oneIn int) (text string, paths []string) {
	settings := map[string]any{}
	for _, path := range SettingPaths() {
		if r.IntN(oneIn) > 0 {
			continue
		}
		keys, at := strings.Split(path, "."), settings
		for _, key := range keys[:len(keys)-1] {
			if at[key] == nil {
				at[key] = map[string]any{}
			}
			at, _ = at[key].(map[string]any)
		}
		at[keys[len(keys)-1]], paths = json.RawMessage(settingChoices[path][r.IntN(len(settingChoices[path]))]), append(paths, path)
	}
	data, _ := json.Marshal(settings)
	return string(data), paths
}

// SettingPaths returns those that [Settings] chooses from.
func SettingPaths() []string { return slices.Sorted(maps.Keys(settingChoices)) }

// LiveSettings returns about half of the settings in JSON, with the subnets that ECS requires of any network.
func LiveSettings(r *rand.Rand) string {
	text, _ := Settings(r, 2)
	return strings.Replace(text, `"awsvpcConfiguration":{`, `"awsvpcConfiguration":{"subnets":["z"],`, 1)
}
