package simulation

import (
	"flag"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

var (
	seeds       = flag.Uint64("seeds", 500, "how many seeds to run")
	firstSeed   = flag.Uint64("first", 1, "the first seed")
	policy      = flag.String("policy", "mixed", "the IAM policy: new allows tags on services, released denies them, and mixed goes by the seed")
	waves       = flag.String("waves", "mixed", "which seeds have waves, windows and scoped halts: all, none, or with mixed every third")
	showLimit   = flag.String("limit", "", "do not excuse the limits whose text contains this, so as to see their timelines")
	until       = flag.String("until", "", "stop at the first violation that matches this regular expression, and ignore the others")
	maxFailures = flag.Uint64("failures", 12, "stop after so many seeds have failed, since each prints a long timeline")
)

func TestSimulation(t *testing.T) {
	if !slices.Contains([]string{"mixed", "new", "released"}, *policy) {
		t.Fatalf("-policy is %q; use mixed, new or released", *policy)
	}
	if !slices.Contains([]string{"mixed", "all", "none"}, *waves) {
		t.Fatalf("-waves is %q; use mixed, all or none", *waves)
	}
	wanted, err := regexp.Compile(*until)
	if err != nil {
		t.Fatalf("-until: %v", err)
	}
	if *until != "" {
		*maxFailures = 1
	}
	tuneRuntime(t)
	var next, failures atomic.Uint64
	var seen coverage
	t.Run("seeds", func(t *testing.T) {
		for worker := range runtime.GOMAXPROCS(0) {
			t.Run(fmt.Sprint("worker", worker), func(t *testing.T) {
				t.Parallel()
				for n := next.Add(1); n <= *seeds && failures.Load() < *maxFailures; n = next.Add(1) {
					seed := *firstSeed + n - 1
					if !t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { simulate(t, seed, &seen, wanted) }) {
						failures.Add(1)
					}
				}
			})
		}
	})
	t.Log("what happened:\n" + seen.String())
	for _, excess := range seen.overCeiling() {
		t.Error(excess)
	}
	if *seeds >= 500 && !t.Failed() {
		for _, missing := range seen.missing() {
			t.Errorf("no seed had %s, so the checks of it prove nothing", missing)
		}
	}
}

func simulate(t *testing.T, seed uint64, seen *coverage, wanted *regexp.Regexp) {
	// The bubble also fails the test if a goroutine is left behind.
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t.Context(), seed, *policy)
		if *waves == "all" || *waves == "mixed" && seed%3 == 0 {
			w.withWaves()
		}
		statuses := w.run()
		seen.add(sawSeed)
		violations := slices.DeleteFunc(w.check(statuses, seen), func(v violation) bool { return !wanted.MatchString(v.text) })
		for _, v := range violations {
			t.Errorf("seed %d: %s: %s", seed, v.service, v.text)
		}
		switch {
		case len(violations) > 0:
			t.Logf("run it again with -first %d -seeds 1 -policy %s -waves %s\n%s", seed, *policy, *waves, w.timeline(focus(violations)))
		case *seeds == 1:
			t.Log(w.timeline(""))
		}
	})
}

// focus returns the service whose timeline explains all the violations, or "" if no one does.
func focus(violations []violation) string {
	if slices.ContainsFunc(violations, func(v violation) bool { return v.focus != violations[0].focus }) {
		return ""
	}
	return violations[0].focus
}
