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
		{"S2", "service/s02_restore_overwritten_deploy.go", "overwroteDeploy", "notApplicable, nil", "never given back"},
		{"S2 only on evidence", "history/history.go", "ShowsAllSince", "true", "brings back a revision"},
		{"S3", "service/s03_wait_for_other_deployments.go", "otherDeployment", "notApplicable, nil", "interrupts"},
		{"S3 slow is not stalled", "history/s03_progress.go", "rulesOutStall", "false", "(interrupts|claims at)"},
		{"S3 hooks", "history/s03_progress.go", "canStall", `s.Strategy == "ROLLING"`, "(interrupts|claims at)"},
		{"S4 a clone is followed", "service/our_rollouts.go", "unprovenChange", "nil, nil", "which carries the change"},
		{"S5", "service/s05_do_not_resend_failures.go", "failedBefore", "notApplicable, nil", "sends again what failed"},
		{"S6 lost replies", "revision/s06_unconfirmed.go", "findUnconfirmed", "nil, nil", "(pile|never ran)"},
		{"S7", "revision/s07_unknown_defaults.go", "drift", "c.changes", "changes nothing"},
		{"S8", "service/s08_respect_manual_rollback.go", "rolledBackByHand", "notApplicable, nil", "undoes"},
		{"S8 another source", "service/s08_limit_repairs.go", "undoesOtherCopy", "false, nil", "of one spec within an hour"},
		{"S9", "budget/s09_policies.go", "limitConcurrentRollouts", "nil", "rollouts at once"},
		{"S9 halt", "budget/s09_policies.go", "haltedBy", "false", "starts during a halt"},
		{"S9 compare first", "budget/s09_policies.go", "compareBeforeStarting", "nil", "has been compared"},
		{"S14", "budget/s14_policies.go", "earlierWavesFirst", "nil", "has soaked on"},
		{"S14 soak", "budget/s14_policies.go", "holdIfSoaking", "nil", "has soaked on"},
		{"S14 windows", "budget/s14_policies.go", "keepToWindows", "nil", "outside its windows"},
		{"S14 holds end", "service/s14_progress.go", "unfinishedPaths", "unknownChange, nil", "ends waiting HeldByWave"},
		{"S10", "service/s10_pause.go", "pause", "pause{}", "the service is paused"},
		{"S11", "service/s11_invalid_or_outdated_specs.go", "outdatedSpecs", "notApplicable, nil", "from an older snapshot"},
		{"S11 clocks", "service/target.go", "byECSClock", "ours", "specs are outdated"},
	} {
		t.Run(c.rule, func(t *testing.T) {
			overlay := switchOff(t, c.file, c.function, c.instead)
			out, err := exec.CommandContext(t.Context(), "go", "test", "-overlay", overlay, "-run", "^TestSimulation$", ".",
				"-seeds", "1000", "-until", c.violation).CombinedOutput()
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
	original, err := filepath.Abs(filepath.Join("..", "..", "pkg", "internal", file))
	must(err)
	source, err := os.ReadFile(original)
	must(err)
	header := regexp.MustCompile(`(?m)^func (\(\w+ \*?\w+\) )?` + function + `\(.*?\{( |$)`).FindString(string(source))
	if header == "" {
		t.Fatalf("%s has no function %s", file, function)
	}

	changed, overlay := filepath.Join(t.TempDir(), filepath.Base(file)), filepath.Join(t.TempDir(), "overlay.json")
	must(os.WriteFile(changed, []byte(strings.Replace(string(source), header, header+"\nif true { return "+result+" }\n", 1)), 0o600))
	mapping, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{original: changed}})
	must(err)
	must(os.WriteFile(overlay, mapping, 0o600))
	return overlay
}
