package importer_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/internal/testing/gen"
)

func TestServiceSettingsAreInSync(t *testing.T) {
	f := newFixture(t, t.TempDir())
	for i, settings := range []string{
		`"launchType": "EC2", "placementStrategy": [{"type": "binpack", "field": "memory"}], "enableExecuteCommand": true`,
		`"capacityProviderStrategy": [{"capacityProvider": "spot", "weight": 2}], "serviceConnectConfiguration": {"enabled": true, "namespace": "$(x)"}`,
		`"deploymentConfiguration": {"strategy": "CANARY", "canaryConfiguration": {"canaryPercent": 2.5},
			"deploymentCircuitBreaker": {"enable": true, "thresholdConfiguration": {"type": "BOUNDED_PERCENT", "value": 10}},
			"lifecycleHooks": [{"hookTargetArn": "f", "hookDetails": {"environment": [1]}}]}`,
		`"volumeConfigurations": [{"name": "data", "managedEBSVolume": {"roleArn": "r", "encrypted": false}}]`,
	} {
		name := fmt.Sprint("s", i)
		f.create(ecssim.ServiceSpec{Name: name, Definition: registration(name), Settings: []byte(`{"propagateTags": "SERVICE", ` + settings + "}")})
	}
	f.ServiceSettings = true
	f.check(f.live())
	f.wantInSync(4)
	text := strings.Join(slices.Collect(maps.Values(f.files())), "")
	wantText(t, text, "field: MEMORY", "enableExecuteCommand: false", "canaryPercent: 2.5", "type: BOUNDED_PERCENT", "desiredCount: 2")
	if strings.Count(text, "propagateTags") != 1 || strings.Contains(text, "maximumPercent") {
		t.Errorf("want what all share in one template, and no default:\n%s", text)
	}
}

func TestGeneratedSettingsAreInSync(t *testing.T) {
	const fleets, services = 10, 6
	for seed := range uint64(fleets) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			f, r := newFixture(t, t.TempDir()), rand.New(rand.NewPCG(seed, 0))
			for i := range services {
				name := fmt.Sprint("s", i)
				f.create(ecssim.ServiceSpec{
					Name: name,
					Definition: fmt.Appendf(nil, `{"family": %q, "networkMode": "awsvpc", "volumes": [{"name": "data", "configuredAtLaunch": true}],
						"containerDefinitions": [{"name": "app", "image": "app:1", "memory": 256, "portMappings": [{"name": "http", "containerPort": 80}]}]}`, name),
					Settings: []byte(`{"networkConfiguration": {"awsvpcConfiguration": {"subnets": ["a"]}}, ` + gen.LiveSettings(r)[1:]),
				})
			}
			f.ServiceSettings = true
			f.check(f.live())
			f.wantInSync(services)
			wantText(t, strings.Join(slices.Collect(maps.Values(f.files())), ""), "subnets:", "deploymentCircuitBreaker:")
		})
	}
}
