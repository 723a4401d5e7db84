package simulation

import (
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

var (
	seeds     = flag.Uint64("seeds", 500, "how many seeds to run")
	firstSeed = flag.Uint64("first", 1, "the first seed")
)

// maxFailures ends a run early, since each failure prints a long timeline.
const maxFailures = 12

func TestSimulation(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // the heap is tiny, and collecting it is a third of the time
	var next, failures atomic.Uint64
	var seen coverage
	t.Run("seeds", func(t *testing.T) {
		for worker := range runtime.GOMAXPROCS(0) {
			t.Run(fmt.Sprint("worker", worker), func(t *testing.T) {
				t.Parallel()
				for n := next.Add(1); n <= *seeds && failures.Load() < maxFailures; n = next.Add(1) {
					seed := *firstSeed + n - 1
					if !t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { simulate(t, seed, &seen) }) {
						failures.Add(1)
					}
				}
			})
		}
	})
	t.Log("what happened:\n" + seen.String())
	if *seeds >= 500 && !t.Failed() {
		for _, missing := range seen.missing() {
			t.Errorf("no seed had %s, so the checks of it prove nothing", missing)
		}
	}
}

func simulate(t *testing.T, seed uint64, seen *coverage) {
	// The bubble also fails the test if a goroutine is left behind.
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t.Context(), seed)
		statuses := w.run()
		violations := w.check(statuses, seen)
		for _, v := range violations {
			t.Errorf("seed %d: %s: %s", seed, v.service, v.text)
		}
		switch {
		case len(violations) > 0:
			t.Logf("run it again with -first %d -seeds 1\n%s", seed, w.timeline(violations[0].focus()))
		case *seeds == 1:
			t.Log(w.timeline(""))
		}
	})
}
