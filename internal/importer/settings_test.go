package importer_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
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
