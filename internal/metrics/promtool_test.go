//go:build integration

package metrics

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/ecsreconciler/ecsreconciler/internal/report"
)

func TestPromtoolFindsNothing(t *testing.T) {
	for _, f := range []report.Fleet{{}, sample(), awkward()} {
		cmd := exec.CommandContext(t.Context(), "promtool", "check", "metrics")
		cmd.Stdin = strings.NewReader(scrape(t, busy(f)))
		if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
			t.Errorf("promtool: %v\n%s", err, out)
		}
	}
}
