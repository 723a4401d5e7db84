package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	if os.Getenv(launcherVariable) != "" {
		main()
		return
	}
	m.Run()
}

// TestSmallRun asserts only what does not depend on time.
func TestSmallRun(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the benchmark needs Linux")
	}
	manual, err := os.ReadFile("../../docs/performance.md")
	if err != nil {
		t.Fatal(err)
	}
	page := filepath.Join(t.TempDir(), "performance.md")
	if err := os.WriteFile(page, manual, 0o600); err != nil {
		t.Fatal(err)
	}
	// A release's flags would have every dependency compiled again.
	binary := filepath.Join(t.TempDir(), "ecsreconciler")
	if output, err := exec.Command("go", "build", "-o", binary, "../../cmd/ecsreconciler").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	var out strings.Builder
	args := "--only=baseline,plan,daemon,waves,tasks,soak,quota --sizes=11 --rounds=1 --task-size=10 --soak-size=10 --soak-sweeps=10 --quota-size=10"
	if err := run(t.Context(), append(strings.Fields(args), "--binary", binary, "--write", page), &out, t.Output()); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"nothing else | 2 at 11 | met |",
		"one with waves | 2 at 11 | met |",
		"one a revision | 13 at 11 | met |",
		"an image deploy adds one | 3 at 11 | met |",
		"| 11 DescribeServices; 11 DescribeTaskDefinition |",
		"11 RegisterTaskDefinition; 11 UpdateService |",
		"makes at most 5 | 4 at 11 | met |",
		"10 image deploys, 10 spec edits and 1 replaced",
		"| 1 DescribeServices; 10 DescribeTaskDefinition; 10 GetSchedule |",
		"10 RegisterTaskDefinition; 10 UpdateSchedule |",
		"is never throttled | 0 of ",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the output lacks %q:\n%s", want, &out)
		}
	}

	before, _, _ := strings.Cut(string(manual), beginMarker)
	_, after, _ := strings.Cut(string(manual), endMarker)
	got, _ := os.ReadFile(page)
	if !strings.HasPrefix(string(got), before+beginMarker) || !strings.Contains(string(got), "| 11 services |") || !strings.HasSuffix(string(got), endMarker+after) {
		t.Errorf("--write did not replace just the figures:\n%s", got)
	}
}

func TestEveryTargetCanBeMissed(t *testing.T) {
	b := &bench{
		binarySize: maxBinary + 1,
		soak:       &soakResult{resident: []float64{9, 9, 9, 9, 9}, heapGoal: []float64{5, 6, 7, 8, 9}},
		quota: &quotaResult{
			start: 111, startAllowed: 100, firstWrite: 9, restOfSweep: 10,
			longestSweep: 10 * time.Second, sweepAllowed: 5 * time.Second,
		},
		limits: []limitResult{{quarter: usage{CPU: 1}, justUnder: usage{CPU: 16, Peak: taskMemory}}},
		rows:   []row{{name: rowBaseline, size: 500, usage: usage{CPU: 19}}},
	}
	b.quota.ciThrottled.Add(1)
	for _, name := range rowOrder[1:] {
		b.rows = append(b.rows,
			row{name: name, size: 500, usage: usage{CPU: 1, Peak: maxResident}},
			row{name: name, size: 5000, usage: usage{CPU: 13, Peak: maxResident + 1}})
	}
	for i := range b.rows {
		if b.rows[i].name == rowAgedQuiet {
			b.rows[i].CPU *= 2
		}
	}
	verdicts := b.verdicts()
	if len(verdicts) != 32 {
		t.Errorf("got %d verdicts, want 32", len(verdicts))
	}
	for _, v := range verdicts {
		if v.met {
			t.Errorf("%s: met by %s", v.target, v.measured)
		}
	}
}
