package ecssim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// SettingsQuirks are to a service's settings what [Quirks] are to the rest.
type SettingsQuirks struct {
	ReplaceConfiguration bool // a deploymentConfiguration replaces the old one, instead of being merged by key
	MergeNetwork         bool // an awsvpcConfiguration is merged by key, instead of replacing the old one
	KeepAfterRollback    bool // the service's own copies do not go back with its deployment
	SwapTargetGroups     bool // a blue/green pair reads back the other way round
	// NamespaceAsARN has a namespace's name read back as an ARN, which no client can foresee.
	NamespaceAsARN bool
}

var (
	// inRevision are the settings that a deployment has, and a rollback restores.
	inRevision = []string{
		"launchType", "capacityProviderStrategy", "platformVersion", "networkConfiguration", "loadBalancers", "serviceRegistries",
		"serviceConnectConfiguration", "volumeConfigurations", "vpcLatticeConfigurations",
	}
	onDeploymentOnly = []string{"serviceConnectConfiguration", "volumeConfigurations", "vpcLatticeConfigurations"}
	onServiceOnly    = []string{"loadBalancers", "serviceRegistries"}
	notSettings      = []string{"cluster", "service", "serviceName", "taskDefinition", "tags", "clientToken", "forceNewDeployment", "desiredCount"}
)

// SetSettings is an UpdateService with settings, as the API spells them. A deployment whose
// settings contain "broken" fails.
func (s *Sim) SetSettings(caller, cluster, service string, settings json.RawMessage) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.direct(caller, "UpdateService", subject{Cluster: cluster, Service: service}, func(c *Call) error {
		c.Body = settings
		in := updateServiceInput{Cluster: cluster, Service: service}
		if err := decode(settings, &in); err != nil {
			return err
		}
		_, err := s.updateService(c, in)
		return err
	})
}

// settingsIn returns those of a request, or nil.
func settingsIn(body []byte) (object, error) {
	doc, err := parseObject(body)
	maps.DeleteFunc(doc, func(key string, _ any) bool { return slices.Contains(notSettings, key) })
	if len(doc) == 0 {
		return nil, err
	}
	return doc, nil
}

// currentSettings returns a copy. A service has none stored until a request has some, so that the rest cost nothing.
func (svc *service) currentSettings(st *state) object {
	var doc object
	if st.settings != nil {
		_ = decode(encode(st.settings), &doc) // it has just been encoded
		return doc
	}
	shown := svc.renderStruct(st, false)
	_ = decode(encode(object{
		"launchType": shown.LaunchType, "enableExecuteCommand": shown.Exec, "loadBalancers": shown.LoadBalancers,
		"deploymentConfiguration": shown.DeploymentConfiguration, "serviceConnectConfiguration": svc.renderServiceConnect(),
	}), &doc)
	if dropNulls(doc); len(svc.deployments) > 0 { // it is on by default only for a service that is created with settings
		doc["availabilityZoneRebalancing"] = "DISABLED"
	}
	return svc.opts.Settings.stored(doc, nil)
}

// stored returns the settings that a service has after a request. It may change both arguments.
func (q SettingsQuirks) stored(settings, sent object) object {
	if before, after := child(settings, "deploymentConfiguration"), child(sent, "deploymentConfiguration"); after != nil && !q.ReplaceConfiguration {
		for _, key := range []string{"resetOnHealthyTask", "thresholdConfiguration"} {
			if kept, ok := child(before, "deploymentCircuitBreaker")[key]; ok {
				fill(child(after, "deploymentCircuitBreaker"), key, kept)
			}
		}
		fillFrom(after, before)
	}
	if q.MergeNetwork {
		fillFrom(child(child(sent, "networkConfiguration"), "awsvpcConfiguration"), child(child(settings, "networkConfiguration"), "awsvpcConfiguration"))
	}
	if len(children(sent, "capacityProviderStrategy")) > 0 {
		delete(settings, "launchType")
	}
	maps.Copy(settings, sent)
	q.fillDefaults(settings)
	return settings
}

func fillFrom(o, from object) {
	for key, value := range from {
		fill(o, key, value)
	}
}

func (q SettingsQuirks) fillDefaults(settings object) {
	fillFrom(settings, object{
		"deploymentConfiguration": object{}, "healthCheckGracePeriodSeconds": 0, "propagateTags": "NONE", "enableECSManagedTags": false,
		"enableExecuteCommand": false, "availabilityZoneRebalancing": "ENABLED", "schedulingStrategy": "REPLICA",
	})
	fillLists(settings, "loadBalancers", "serviceRegistries", "placementStrategy", "placementConstraints")
	if text(settings, "launchType") == "FARGATE" {
		fill(settings, "platformVersion", "LATEST")
	}

	configuration := child(settings, "deploymentConfiguration")
	fillFrom(configuration, object{"maximumPercent": 200, "minimumHealthyPercent": 100, "strategy": strategyRolling, "bakeTimeInMinutes": 0, "deploymentCircuitBreaker": object{}})
	fillFrom(child(configuration, "deploymentCircuitBreaker"), object{
		"enable": false, "rollback": false, "resetOnHealthyTask": true, "thresholdConfiguration": object{"type": "BOUNDED_PERCENT", "value": 50},
	})
	fillFrom(child(configuration, "earlySuccessCriteria"), object{"healthyPercent": 100, "sourceServiceRevisionCleanup": "BLOCKING"})
	for _, hook := range children(configuration, "lifecycleHooks") {
		fillFrom(hook, object{"targetType": "AWS_LAMBDA", "timeoutConfiguration": object{"action": "ROLLBACK", "timeoutInMinutes": 1440}})
	}
	for strategy, key := range strategyKeys {
		if text(configuration, "strategy") != strategy {
			delete(configuration, key)
		}
	}

	if awsvpc := child(child(settings, "networkConfiguration"), "awsvpcConfiguration"); awsvpc != nil {
		fillFrom(awsvpc, object{"securityGroups": []any{}, "assignPublicIp": "DISABLED"})
		subnets, _ := awsvpc["subnets"].([]any)
		slices.SortFunc(subnets, func(a, b any) int { return bytes.Compare(encode(b), encode(a)) })
	}
	for _, strategy := range children(settings, "placementStrategy") {
		if field := text(strategy, "field"); field == "cpu" || field == "memory" {
			strategy["field"] = strings.ToUpper(field)
		} else if field == "host" {
			strategy["field"] = "instanceId"
		}
	}
	for _, provider := range children(settings, "capacityProviderStrategy") {
		fillFrom(provider, object{"base": 0, "weight": 0})
	}
	for _, volume := range children(settings, "volumeConfigurations") {
		fill(child(volume, "managedEBSVolume"), "filesystemType", "xfs")
	}
	for _, lb := range children(settings, "loadBalancers") {
		if advanced := child(lb, "advancedConfiguration"); q.SwapTargetGroups && text(lb, "targetGroupArn") < text(advanced, "alternateTargetGroupArn") {
			lb["targetGroupArn"], advanced["alternateTargetGroupArn"] = advanced["alternateTargetGroupArn"], lb["targetGroupArn"]
		}
	}

	connect := child(settings, "serviceConnectConfiguration")
	if connect["enabled"] != true {
		delete(settings, "serviceConnectConfiguration")
	} else if name := text(connect, "namespace"); q.NamespaceAsARN && !strings.HasPrefix(name, "arn:") {
		connect["namespace"] = "arn:aws:servicediscovery:us-east-1:123456789012:namespace/ns-" + strings.Repeat("x", len(name))
	}
	for _, port := range children(connect, "services") {
		fill(port, "discoveryName", port["portName"])
	}
}

var strategyKeys = map[string]string{"LINEAR": "linearConfiguration", "CANARY": "canaryConfiguration"}

// checkSettings refuses what ECS is reported to, given a request and what it would leave stored.
func checkSettings(sent, stored object, def *definition) error {
	configuration := child(stored, "deploymentConfiguration")
	for strategy, key := range strategyKeys {
		if child(child(sent, "deploymentConfiguration"), key) != nil && text(configuration, "strategy") != strategy {
			return refuse(codeInvalidParameter, "%s can only be used with the %s strategy.", key, strategy)
		}
	}
	var percent struct{ MaximumPercent int }
	_ = decode(encode(configuration), &percent) // what is no number counts as 0
	switch hasNetwork := child(stored, "networkConfiguration") != nil; {
	case percent.MaximumPercent <= 100 && text(stored, "availabilityZoneRebalancing") == "ENABLED":
		return refuse(codeInvalidParameter, "Availability Zone Rebalancing does not support maximumPercent <= 100 %% as deployment configuration.")
	case sent["launchType"] != nil && len(children(sent, "capacityProviderStrategy")) > 0:
		return refuse(codeInvalidParameter, "Specifying both a launch type and capacity provider strategy is not supported.")
	case hasNetwork && def.NetworkMode != "awsvpc":
		return refuse(codeInvalidParameter, "Network Configuration is not valid for the given networkMode of this task definition.")
	}
	return nil
}

// withSettings returns the spec of a service that has some settings.
func (spec ServiceSpec) withSettings(settings object) ServiceSpec {
	var in createServiceInput
	_ = decode(encode(settings), &in) // the request that they came from has been decoded
	from, _ := in.spec()
	spec.Strategy, spec.Hooks, spec.Breaker, spec.Rollback = from.Strategy, from.Hooks, from.Breaker, from.Rollback
	spec.LoadBalancers, spec.ServiceConnectPorts, spec.Exec = from.LoadBalancers, from.ServiceConnectPorts, settings["enableExecuteCommand"] == true
	return spec
}

// startWithSettings is for a new service whose spec has some.
func (svc *service) startWithSettings(r *revision) error {
	sent, err := settingsIn(svc.spec.Settings)
	if err != nil || sent == nil {
		return err
	}
	request := maps.Clone(sent)
	svc.settings = svc.opts.Settings.stored(svc.currentSettings(&state{status: inactive, revision: r, latest: &deployment{}}), sent)
	svc.spec = svc.spec.withSettings(svc.settings)
	return cmp.Or(checkSettings(request, svc.settings, r.def), svc.spec.checkReferences(r.def))
}

// changeSettings stores those of an update to r, and reports whether they call for a deployment.
func (svc *service) changeSettings(sent object, r *revision, force bool) (deploys bool, _ error) {
	before := svc.currentSettings(&svc.state)
	var request object
	_ = decode(encode(sent), &request) // a copy, which stays as it was sent
	after := svc.opts.Settings.stored(svc.currentSettings(&svc.state), sent)
	deployed := svc.entries[0].settings
	if deployed == nil {
		deployed = before
	}
	differs := func(key string) bool { return request[key] != nil && !sameSetting(deployed[key], after[key]) }
	if differs("capacityProviderStrategy") && !force {
		return false, refuse(codeInvalidParameter, "When switching from launch type to capacity provider strategy on an existing service, or making a change to a capacity provider strategy on a service that is already using one, you must force a new deployment.")
	}
	spec := svc.spec.withSettings(after)
	deploys = slices.ContainsFunc(inRevision, differs)
	if err := cmp.Or(checkSettings(request, after, r.def), spec.check(), spec.checkReferences(r.def)); err != nil {
		return false, err
	}
	if err := spec.checkController(); err != nil && deploys {
		return false, err
	}
	for _, d := range svc.deployments {
		if d.settings == nil {
			d.settings = before
		}
	}
	svc.spec, svc.settings = spec, after
	return deploys, nil
}

func sameSetting(a, b any) bool {
	empty := func(text []byte) bool { return string(text) == "null" || string(text) == "[]" }
	return bytes.Equal(encode(a), encode(b)) || empty(encode(a)) && empty(encode(b))
}

// hasBrokenSettings reports whether the tasks of the next deployment would fail.
func (svc *service) hasBrokenSettings() bool {
	return svc.settings != nil && slices.ContainsFunc(inRevision, func(key string) bool { return bytes.Contains(encode(svc.settings[key]), []byte("broken")) })
}

// restoreSettings is for a rollback to d.
func (svc *service) restoreSettings(d *deployment) {
	if svc.settings == nil || svc.opts.Settings.KeepAfterRollback {
		return
	}
	settings := maps.Clone(svc.settings)
	for _, key := range inRevision {
		if delete(settings, key); d.settings[key] != nil {
			settings[key] = d.settings[key]
		}
	}
	svc.spec, svc.settings = svc.spec.withSettings(settings), settings
}

// render shows the service as it was in state st.
func (svc *service) render(st *state, withTags bool) any {
	shown := svc.renderStruct(st, withTags)
	if st.settings == nil {
		return shown
	}
	var out object
	_ = decode(encode(shown), &out) // it has just been encoded
	delete(out, "launchType")
	for key, value := range st.settings {
		if !slices.Contains(onDeploymentOnly, key) && key != "role" {
			out[key] = value
		}
	}
	if role := text(st.settings, "role"); role != "" {
		out["roleArn"] = "arn:aws:iam::" + svc.opts.Account + ":role/" + lastPart(role)
	}
	for i, d := range children(out, "deployments") {
		st.entries[i].showSettings(d, onServiceOnly)
	}
	return out
}

// showSettings puts d's settings into a description of it or of its service revision.
func (d *deployment) showSettings(shown object, except []string) {
	for _, key := range inRevision {
		if delete(shown, key); d.settings[key] != nil && !slices.Contains(except, key) {
			shown[key] = d.settings[key]
		}
	}
	if shown["platformVersion"] == "LATEST" {
		shown["platformVersion"] = "1.4.0"
	}
}
