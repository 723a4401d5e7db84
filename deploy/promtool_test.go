//go:build integration

package deploy

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPrometheusFiles(t *testing.T) {
	t.Parallel()
	w := workspace{dir: "prometheus"}
	w.run(t, "promtool", "check", "config", "--lint-fatal", "prometheus.yaml")
	w.run(t, "promtool", "test", "rules", "alerts_test.yaml")
}

func TestDashboardQueriesParse(t *testing.T) {
	t.Parallel()
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	must(t, json.Unmarshal(readFile(t, "grafana/dashboard.json"), &dashboard))
	variables := strings.NewReplacer("$job", ".*", "$cluster", ".*", "$__rate_interval", "2m")
	var rules []string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			rules = append(rules, fmt.Sprintf("{record: query%d, expr: %q}", len(rules), variables.Replace(target.Expr)))
		}
	}
	if len(rules) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	file := filepath.Join(t.TempDir(), "queries.yaml")
	must(t, os.WriteFile(file, []byte("groups: [{name: dashboard, rules: ["+strings.Join(rules, ", ")+"]}]"), 0o600))
	workspace{}.run(t, "promtool", "check", "rules", file)
}
