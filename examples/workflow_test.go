//go:build integration

package examples_test

import (
	"os/exec"
	"testing"
)

func TestWorkflowsPassActionlint(t *testing.T) {
	if out, err := exec.CommandContext(t.Context(), "actionlint", ".github/workflows/plan.yaml", ".github/workflows/deploy.yaml").CombinedOutput(); err != nil {
		t.Fatalf("actionlint: %v\n%s", err, out)
	}
}
