package deploy

import (
	"fmt"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

func TestEveryAlertHasARunbookAndARuleTest(t *testing.T) {
	var file struct {
		Groups []struct {
			Rules []struct {
				Alert, For          string
				Labels, Annotations map[string]string
			}
		}
	}
	must(t, yaml.Unmarshal(readFile(t, "prometheus/alerts.yaml"), &file))
	runbooks := string(readFile(t, "../docs/alerts.md"))
	ruleTests := string(readFile(t, "prometheus/alerts_test.yaml"))

	alerts := 0
	for _, group := range file.Groups {
		for _, rule := range group.Rules {
			if rule.Alert == "" {
				continue
			}
			alerts++
			if url, want := rule.Annotations["runbook_url"], "/docs/alerts.md#"+strings.ToLower(rule.Alert); !strings.HasSuffix(url, want) {
				t.Errorf("%s links to %q, want it to end in %s", rule.Alert, url, want)
			}
			section := fmt.Sprintf("\n## %s\n\nSeverity `%s`, after `%s`. ", rule.Alert, rule.Labels["severity"], rule.For)
			if !strings.Contains(runbooks, section) {
				t.Errorf("docs/alerts.md has no section that starts %q", section)
			}
			if !strings.Contains(ruleTests, `alertname="`+rule.Alert+`"`) {
				t.Errorf("no rule test shows %s firing", rule.Alert)
			}
		}
	}
	equal(t, "number of runbooks", strings.Count(runbooks, "\n## EcsReconciler"), alerts)
}
