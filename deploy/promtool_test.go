//go:build integration

package deploy

import "testing"

func TestPrometheusFiles(t *testing.T) {
	t.Parallel()
	w := workspace{dir: "prometheus"}
	w.run(t, "promtool", "check", "config", "--lint-fatal", "prometheus.yaml")
	w.run(t, "promtool", "test", "rules", "alerts_test.yaml")
}
