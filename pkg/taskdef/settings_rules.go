package taskdef

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

const latestPlatform = "LATEST"

// A settingRule says that two spellings of a setting have one meaning, and rewrites it to one.
// Defaults are filled in and not dropped, so that a change reads "false -> true".
type settingRule struct {
	name     string
	at       string // places under the service, separated by spaces; "" is the service
	evidence string
	apply    func(*tree.Node)
}

// "SDK" is the ECS SDK's documentation. Issues are on GitHub.
var settingRules = []settingRule{
	{"service defaults", "", "SDK: absent means these", defaults(
		"enableExecuteCommand=false enableECSManagedTags=false propagateTags=NONE healthCheckGracePeriodSeconds=0",
		"schedulingStrategy=REPLICA deploymentController.type=ECS availabilityZoneRebalancing=DISABLED platformVersion="+latestPlatform)},
	{"deployment defaults", "", "SDK, and kayac/ecspresso#1082 for what is read back", within("deploymentConfiguration", defaults(
		"maximumPercent=200 minimumHealthyPercent=100 strategy=ROLLING bakeTimeInMinutes=0",
		"deploymentCircuitBreaker.enable=false deploymentCircuitBreaker.rollback=false deploymentCircuitBreaker.resetOnHealthyTask=true",
		"deploymentCircuitBreaker.thresholdConfiguration.type=BOUNDED_PERCENT deploymentCircuitBreaker.thresholdConfiguration.value=50",
		"earlySuccessCriteria.enable=false earlySuccessCriteria.healthyPercent=100 earlySuccessCriteria.sourceServiceRevisionCleanup=BLOCKING"))},
	{"alarms off", "", "aws/copilot-cli#4565: absent if never set", within("deploymentConfiguration", defaults("alarms.enable=false alarms.rollback=false"))},
	{"other strategies", "deploymentConfiguration", "go-to-k/cdkd#1848: only the strategy's own configuration counts", dropOtherStrategies},
	{"hook defaults", "deploymentConfiguration.lifecycleHooks.*", "hashicorp/terraform-provider-aws#47096: filled in",
		defaults("targetType=AWS_LAMBDA timeoutConfiguration.action=ROLLBACK timeoutConfiguration.timeoutInMinutes=1440")},
	{"public IP", "networkConfiguration.awsvpcConfiguration", "SDK: the default", defaults("assignPublicIp=DISABLED")},
	{"capacity weights", "capacityProviderStrategy.*", "SDK: both are 0 by default", defaults("base=0 weight=0")},
	{"placement field", "placementStrategy.*", "aws/amazon-ecs-cli#586: cpu and memory return in upper case, and host means instanceId", placementField},
	{"target group pair", "loadBalancers.* vpcLatticeConfigurations.*", "hashicorp/terraform-provider-aws#45678: blue/green deployments alternate between the two", sortTargetGroups},
	{"volume file system", "volumeConfigurations.*.managedEBSVolume", "SDK: the default", defaults("filesystemType=xfs")},
	{"access logs", "serviceConnectConfiguration.accessLogConfiguration", "SDK: the default", defaults("includeQueryParameters=DISABLED")},
	{"Service Connect off", "", "kayac/ecspresso#856: disabled is the same as absent", within("serviceConnectConfiguration", serviceConnectOff)},
	{"Service Connect names", "serviceConnectConfiguration", "SDK: the discovery name is the port's, and an alias is that in the namespace", serviceConnectNames},
}

// liveSettingRules are for a declared field that can mean what the live service has, and then takes that spelling.
var liveSettingRules = []struct {
	name, field, evidence string
	apply                 func(declared, service *tree.Node)
}{
	{"resolved platform", "platformVersion", "aws/containers-roadmap#2840: under CodeDeploy the service shows the version that LATEST was", func(declared, service *tree.Node) {
		if declared.Text == latestPlatform && service.Str("deploymentController", "type") == "CODE_DEPLOY" {
			declared.Text = service.Str("platformVersion")
		}
	}},
	{"service role name", "role", "SDK: a name is shown as its ARN", func(declared, service *tree.Node) {
		if live := service.Str("role"); strings.HasSuffix(live, "/"+strings.TrimPrefix(declared.Text, "/")) {
			declared.Text = live
		}
	}},
	{"default namespace", "serviceConnectConfiguration", "SDK: without one, the cluster's is used", func(declared, service *tree.Node) {
		if live := service.Str("serviceConnectConfiguration", "namespace"); declared.Str("enabled") == "true" && declared.Str("namespace") == "" && live != "" {
			declared.Ensure("namespace").Text = live
		}
	}},
}

var settingRulesByType = func() map[*tree.Type][]settingRule {
	index := map[*tree.Type][]settingRule{}
	for _, r := range settingRules {
		for at := range strings.SplitSeq(r.at, " ") {
			t := tree.ServiceRoot.At(strings.TrimSuffix("service."+at, "."))
			index[t] = append(index[t], r)
		}
	}
	return index
}()

// normalizeSettings puts a service's settings in canonical form, with every default.
func normalizeSettings(service *tree.Node) *tree.Node {
	applySettingRules(service)
	canonicalSettings(service)
	for _, s := range settingsTable {
		if s.Effect == NotCompared {
			service.Remove(strings.Split(s.Path, ".")[1:])
		}
	}
	return service
}

func applySettingRules(n *tree.Node) {
	n.DeleteFunc(hollow)
	for _, r := range settingRulesByType[n.Type] {
		r.apply(n)
	}
	for _, c := range n.Items {
		applySettingRules(c)
	}
}

// canonicalSettings sorts what has no order.
func canonicalSettings(n *tree.Node) {
	for _, c := range n.Items {
		canonicalSettings(c)
	}
	order(n)
}

// defaults fills in values that are written as "path=value", with spaces between.
func defaults(lists ...string) func(*tree.Node) {
	pairs := strings.Fields(strings.Join(lists, " "))
	return func(n *tree.Node) {
		for _, pair := range pairs {
			path, value, _ := strings.Cut(pair, "=")
			at := n
			for key := range strings.SplitSeq(path, ".") {
				at = at.Ensure(key)
			}
			if at.Text == "" {
				at.Text = value
			}
		}
	}
}

func within(field string, apply func(*tree.Node)) func(*tree.Node) {
	return func(n *tree.Node) { apply(n.Ensure(field)) }
}

func placementField(strategy *tree.Node) {
	switch field := strategy.Get("field"); {
	case slices.Contains([]string{"CPU", "MEMORY"}, strings.ToUpper(field.Str())):
		field.Text = strings.ToLower(field.Text)
	case field.Str() == "host":
		field.Text = "instanceId"
	}
}

func sortTargetGroups(item *tree.Node) {
	a, b := item.Get("targetGroupArn"), item.Get("advancedConfiguration", "alternateTargetGroupArn")
	if a != nil && b != nil && a.Text > b.Text {
		a.Text, b.Text = b.Text, a.Text
	}
}

func serviceConnectOff(configuration *tree.Node) {
	if configuration.Str("enabled") != "true" {
		configuration.Items = nil
		configuration.Ensure("enabled").Text = "false"
	}
}

func serviceConnectNames(configuration *tree.Node) {
	for _, service := range configuration.All("services") {
		if service.Str("discoveryName") == service.Str("portName") {
			service.Remove(tree.Path{"discoveryName"})
		}
		name := cmp.Or(service.Str("discoveryName"), service.Str("portName"))
		for _, alias := range service.All("clientAliases") {
			if alias.Str("dnsName") == name+"."+configuration.Str("namespace") {
				alias.Remove(tree.Path{"dnsName"})
			}
		}
	}
}

// Shortest returns live settings as a spec would declare them: less their defaults, and what
// only ECS sets. They have no [Settings.Diff] from s.
func (s Settings) Shortest() Settings {
	service, defaults := s.unpack(), normalizeSettings(Settings{}.unpack())
	service.DeleteFunc(func(field *tree.Node) bool {
		return field.Key == "role" && strings.Contains(field.Text, "/aws-service-role/") ||
			field.Key == "desiredCount" && service.Str("schedulingStrategy") == "DAEMON"
	})
	dropOtherStrategies(service.Get("deploymentConfiguration"))
	// ECS Exec is worth watching even when it is off, and a new service has another default for rebalancing.
	defaults.DeleteFunc(func(field *tree.Node) bool {
		return field.Key == "enableExecuteCommand" || field.Key == "availabilityZoneRebalancing"
	})
	service.Ensure("enableExecuteCommand").Text = cmp.Or(service.Str("enableExecuteCommand"), "false")
	dropDefaults(service, defaults)
	return packSettings(service)
}

func dropDefaults(n, defaults *tree.Node) {
	if n.Key == "thresholdConfiguration" && string(n.AppendJSON(nil)) != string(asJSON(defaults)) { // ECS requires both its fields
		return
	}
	for _, c := range n.Items {
		dropDefaults(c, defaults.Get(c.Key))
	}
	n.DeleteFunc(func(c *tree.Node) bool {
		return hollow(c) || c.Type.Scalar() && c.Key != "" && c.Text == defaults.Str(c.Key)
	})
}
