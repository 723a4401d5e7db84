package taskdef

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

// An SDK upgrade fails this for each setting that it adds. Give that a row in settingsTable.
func TestEverySettingHasAnEffect(t *testing.T) {
	var unknown func(path string, typ *tree.Type) []string
	unknown = func(path string, typ *tree.Type) (paths []string) {
		if _, ok := SettingAt(path); ok {
			return nil
		}
		if !slices.ContainsFunc(settingsTable, func(s Setting) bool { return isUnder(s.Path, path) }) {
			return []string{path}
		}
		for _, f := range typ.Fields {
			paths = append(paths, unknown(path+"."+f.Name, f)...)
		}
		return paths
	}
	if paths := unknown("service", tree.Service); len(paths) > 0 {
		t.Errorf("settingsTable lacks %v", paths)
	}
	for _, s := range settingsTable {
		tree.ServiceRoot.At(s.Path)
		name := strings.Split(s.Path, ".")[1]
		_, inUpdate := reflect.TypeFor[ecs.UpdateServiceInput]().FieldByNameFunc(func(field string) bool { return strings.EqualFold(field, name) })
		if !inUpdate && s.Effect != CannotUpdate {
			t.Errorf("UpdateService has no %s", name)
		}
	}
	if len(settingsTable) > 64 {
		t.Error("the tag on services has a bit for only 64")
	}
}

func TestTheManualHasEverySettingAndRule(t *testing.T) {
	manual, err := os.ReadFile("../../docs/services.md")
	if err != nil {
		t.Fatal(err)
	}
	var wanted []string
	for _, s := range settingsTable {
		wanted = append(wanted, "`"+strings.Split(s.Path, ".")[1]+"`")
	}
	for _, r := range settingRules {
		wanted = append(wanted, "| "+r.name+" | "+r.evidence+" |")
	}
	for _, r := range liveSettingRules {
		wanted = append(wanted, "| "+r.name+" | "+r.evidence+" |")
	}
	for _, text := range wanted {
		if !strings.Contains(string(manual), text) {
			t.Errorf("docs/services.md lacks %s", text)
		}
	}
}

func settingsOf(t *testing.T, text string) Settings {
	t.Helper()
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
		t.Fatal(err)
	}
	var build func(typ *tree.Type, key string, y *yaml.Node) *tree.Node
	build = func(typ *tree.Type, key string, y *yaml.Node) *tree.Node {
		n := &tree.Node{Type: typ, Key: key, Text: y.Value}
		for i, c := range y.Content {
			if y.Kind == yaml.SequenceNode {
				n.Items = append(n.Items, build(typ.Elem, "", c))
			} else if name := y.Content[i&^1].Value; i%2 == 1 {
				n.Items = append(n.Items, build(typ.Child(name), name, c))
			}
		}
		return n
	}
	return packSettings(build(tree.Service, "service", doc.Content[0]))
}

func TestSettingsThatMeanTheSame(t *testing.T) {
	for _, tt := range []struct{ declared, live, paths string }{
		{"{role: ecs}", "{role: 'arn:aws:iam::1:role/x/ecs'}", ""},
		{"{role: ecs}", "{role: 'arn:aws:iam::1:role/not-ecs'}", "service.role"},
		{"{platformVersion: LATEST}", "{platformVersion: 1.4.0, deploymentController: {type: CODE_DEPLOY}}", ""},
		{"{platformVersion: LATEST}", "{platformVersion: 1.3.0}", "service.platformVersion"},
		{"{desiredCount: 1}", "{desiredCount: 7}", ""},
		{"{propagateTags: NONE, enableECSManagedTags: false, schedulingStrategy: REPLICA}", "{desiredCount: 1}", ""},
		{"{networkConfiguration: {}, serviceConnectConfiguration: {}}", "{serviceConnectConfiguration: {enabled: true}}", ""},
		{"{networkConfiguration: {awsvpcConfiguration: {securityGroups: []}}}", "{networkConfiguration: {awsvpcConfiguration: {subnets: [a], securityGroups: [g]}}}",
			"service.networkConfiguration.awsvpcConfiguration.securityGroups"},
		{"{deploymentConfiguration: {strategy: ROLLING}}", "{deploymentConfiguration: {strategy: LINEAR, linearConfiguration: {stepPercent: 10}}}",
			"service.deploymentConfiguration.linearConfiguration.stepPercent service.deploymentConfiguration.strategy"},
		{"{deploymentConfiguration: {canaryConfiguration: {canaryPercent: 12.5}}}", "{deploymentConfiguration: {strategy: CANARY, canaryConfiguration: {canaryPercent: 5, canaryBakeTimeInMinutes: 9}}}",
			"service.deploymentConfiguration.canaryConfiguration.canaryPercent"},
		{"{serviceConnectConfiguration: {enabled: true, services: [{portName: p, clientAliases: [{port: 1}]}]}}",
			"{serviceConnectConfiguration: {enabled: true, namespace: n, services: [{portName: p, discoveryName: p, clientAliases: [{port: 1, dnsName: p.n}]}]}}", ""},
		{"{placementStrategy: [{type: binpack, field: cpu}]}", "{placementStrategy: [{type: binpack, field: CPU}]}", ""},
		{"{launchType: FARGATE}", "{capacityProviderStrategy: [{capacityProvider: FARGATE}]}", "service.launchType"},
	} {
		var paths []string
		for _, c := range settingsOf(t, tt.declared).Diff(settingsOf(t, tt.live)) {
			paths = append(paths, c.Path)
		}
		if got := strings.Join(paths, " "); got != tt.paths {
			t.Errorf("%s against %s differs at %q, want %q", tt.declared, tt.live, got, tt.paths)
		}
	}
}

func TestADaemonIsCreatedWithoutACount(t *testing.T) {
	if in := settingsOf(t, "{schedulingStrategy: DAEMON}").CreateInput(); in.DesiredCount != nil {
		t.Errorf("its count is %d", *in.DesiredCount)
	}
	shortest, _ := SettingsOf(&types.Service{SchedulingStrategy: types.SchedulingStrategyDaemon, DesiredCount: 4, PropagateTags: types.PropagateTagsNone}).Shortest().MarshalJSON()
	if string(shortest) != `{"schedulingStrategy":"DAEMON","enableExecuteCommand":false}` {
		t.Errorf("it is imported as %s", shortest)
	}
}
