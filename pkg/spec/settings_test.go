package spec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

func TestSettingsMergeThroughTemplates(t *testing.T) {
	set := spec.Load(files(
		template("base", `service: {launchType: FARGATE, placementConstraints: [{type: distinctInstance}], desiredCount: 2,
    networkConfiguration: {awsvpcConfiguration: {subnets: [a, b], securityGroups: [$(service.name)]}}}`),
		service("web", "templates: [base]", "remove: [service.launchType]", "create: yes", "vars: {s: {ssm: /subnet}}", `service:
    placementConstraints: []
    NetworkConfiguration: {awsvpcConfiguration: {subnets: [$(vars.s)]}}
    deploymentConfiguration: {canaryConfiguration: {canaryPercent: 12.50}, lifecycleHooks: [{hookDetails: {b: 1, a: [x]}}]}`))...)
	if len(set.Problems) > 0 || !set.Services[0].Settings.IsZero() {
		t.Fatalf("before its lookup has a value: %v", set.Problems)
	}
	s := set.Services[0].Resolve(func(spec.Variable) (string, error) { return "c", nil })
	got, _ := s.Settings.MarshalJSON()
	const want = `{"placementConstraints":[],"desiredCount":2,"networkConfiguration":{"awsvpcConfiguration":{"subnets":["c"],"securityGroups":["web"]}},` +
		`"deploymentConfiguration":{"canaryConfiguration":{"canaryPercent":12.5},"lifecycleHooks":[{"hookDetails":{"a":["x"],"b":1}}]}}`
	if string(got) != want || !s.Create || s.ServiceMode != spec.Enforce {
		t.Errorf("got  %s, %t, %s\nwant %s", got, s.Create, s.ServiceMode, want)
	}
	if origins := fmt.Sprint(s.Explain()); !strings.Contains(origins, "service.desiredCount 2 a.yaml:5:") || !strings.Contains(origins, "service.placementConstraints []") {
		t.Errorf("origins: %s", origins)
	}
	if v := s.VariablesAt("service.networkConfiguration.awsvpcConfiguration.subnets"); len(v) != 1 || v[0].Parameter != "/subnet" {
		t.Errorf("the subnets come from %v", v)
	}
}

func TestBadSettings(t *testing.T) {
	for line, want := range map[string]string{
		"desiredCount: 2":                                        "it belongs under spec.service",
		"task: {launchType: FARGATE}":                            "it belongs under spec.service",
		"service: {subnets: [a]}":                                "it belongs under spec.service.networkConfiguration.awsvpcConfiguration",
		"service: {maximumPercent: 1}":                           "it belongs under spec.service.deploymentConfiguration",
		"service: {cpu: 256}":                                    "it belongs under spec.task",
		"service: {taskDefinition: a}":                           "come from the rest of the spec",
		"service: {serviceConnectConfiguration: {namespace: a}}": "serviceConnectConfiguration.enabled: is required",
		"service: {propagateTags: service}":                      `did you mean "SERVICE"`,
		"service: {monitoring: {metricConfigurations: []}}":      "used only when the service is created",
		"service: {launchType: EC2, capacityProviderStrategy: [{capacityProvider: a}]}":   "and not both",
		"service: {deploymentConfiguration: {linearConfiguration: {stepPercent: 10%}}}":   "is not a number",
		"service: {deploymentConfiguration: {lifecycleHooks: [{hookDetails: not JSON}]}}": "is not JSON",
		"externalFields: [service.desiredCount]":                                          "owned only if it is declared",
		"remove: [service.role]":                                                          "matches nothing",
		"serviceMode: manual":                                                             "unknown value",
		"mode: observe; serviceMode: enforce":                                             "has no effect",
	} {
		if got := fmt.Sprint(spec.Load(files(service("web", strings.Split(line, "; ")...))...).Problems); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %q", line, got, want)
		}
	}
}

func TestAChangedSettingIsAnotherSpec(t *testing.T) {
	load := func(line string) *spec.Service {
		return spec.Load(files(service("web", strings.Split(line, "; ")...))...).Services[0]
	}
	base := load("service: {desiredCount: 1}")
	for line, same := range map[string]bool{"service:  {desiredCount: 1.0}": true, "service: {desiredCount: 2}": false, "service: {desiredCount: 1}; create: true": false} {
		if load(line).SameAs(base) != same {
			t.Errorf("%s: want the same: %t", line, same)
		}
	}
}

func TestATaskIgnoresATemplatesSettings(t *testing.T) {
	base := template("base", "service: {desiredCount: 1}", "create: true")
	set := spec.Load(files(base, document("Task", "job", "cluster: main", "templates: [base]"))...)
	if len(set.Problems) > 0 {
		t.Error(set.Problems)
	}
	if got := fmt.Sprint(spec.Load(files(document("Task", "job", "cluster: main", "create: true"))...).Problems); !strings.Contains(got, "only for kind: Service") {
		t.Errorf("with its own: %s", got)
	}
}

func TestCreationLeavesOutWhatECSWouldRefuse(t *testing.T) {
	base := template("base", "service: {desiredCount: 2, deploymentConfiguration: {strategy: LINEAR, linearConfiguration: {stepPercent: 10}}}")
	set := spec.Load(files(base, service("web", "templates: [base]", "service: {schedulingStrategy: DAEMON, deploymentConfiguration: {strategy: ROLLING}}"))...)
	if in := set.Services[0].Settings.CreateInput(); in.DesiredCount != nil || in.DeploymentConfiguration.LinearConfiguration != nil {
		t.Errorf("a rolling daemon is sent the count %v and the linear configuration %v", in.DesiredCount, in.DeploymentConfiguration.LinearConfiguration)
	}
}
