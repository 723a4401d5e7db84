//go:build integration

package simulation

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestEachRuleIsNeeded shows that the simulation's checks can fail. It builds the
// reconciler with one rule switched off, and expects the violation that the rule prevents.
func TestEachRuleIsNeeded(t *testing.T) {
	for _, c := range []struct{ rule, file, function, instead, violation string }{
		{"S2", "rule_displaced.go", "restoreDisplaced", "decision{}", "never given back"},
		{"S3", "rule_rollout.go", "othersRollout", "decision{}", "interrupts"},
		{"S5", "rule_rollout.go", "failedBefore", "decision{}", "sends again what failed"},
		{"S7", "rule_gap.go", "drift", "f.compared(r).changes", "changes nothing"},
		{"S8", "rule_contested.go", "tugOfWar", "decision{}", "undoes"},
		{"S9", "rule_fleet.go", "holdBack", `""`, "rollouts at once"},
		{"S10", "rule_eligible.go", "pause", "pause{}", "the service is paused"},
		{"S11", "rule_eligible.go", "outdatedSnapshot", "decision{}", "from an older snapshot"},
	} {
		t.Run(c.rule, func(t *testing.T) {
			overlay := switchOff(t, c.file, c.function, c.instead)
			out, err := exec.CommandContext(t.Context(), "go", "test", "-overlay", overlay, "-run", "^TestSimulation$", ".").CombinedOutput()
			found := regexp.MustCompile(`seed \d+: .*` + c.violation + `.*`).Find(out)
			if err == nil || found == nil {
				t.Fatalf("without %s, no seed says %q:\n%.4000s", c.rule, c.violation, out)
			}
			t.Logf("%s", found)
		})
	}
}

// switchOff returns a build overlay in which a function of the reconciler returns at once.
func switchOff(t *testing.T, file, function, result string) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	original, err := filepath.Abs(filepath.Join("..", "..", "pkg", "reconcile", file))
	must(err)
	source, err := os.ReadFile(original)
	must(err)
	header := regexp.MustCompile(`(?m)^func (\(\w+ \*\w+\) )?` + function + `\(.*\{$`).FindString(string(source))
	if header == "" {
		t.Fatalf("%s has no function %s", file, function)
	}

	changed, overlay := filepath.Join(t.TempDir(), file), filepath.Join(t.TempDir(), "overlay.json")
	must(os.WriteFile(changed, []byte(strings.Replace(string(source), header, header+"\nif true { return "+result+" }", 1)), 0o600))
	mapping, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{original: changed}})
	must(err)
	must(os.WriteFile(overlay, mapping, 0o600))
	return overlay
}
