package loop_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/loop"
)

const interval = time.Minute

// A recorder is a controller that notes each batch, such as "30s a b".
type recorder struct {
	*loop.Loop
	t     *testing.T
	began time.Time
	// pass is what each pass does. By default that is nothing.
	pass func(context.Context, loop.Request) loop.Result

	mu      sync.Mutex
	batches []string
}

func inBubble(t *testing.T, batchSize int, test func(*recorder)) {
	synctest.Test(t, func(t *testing.T) {
		test(&recorder{
			t: t, began: time.Now(), pass: func(context.Context, loop.Request) loop.Result { return loop.Result{} },
			Loop: loop.New(loop.Options{
				Interval: interval, BatchSize: batchSize, BeforeSweep: func(string) {}, AfterSweep: func(string, time.Duration) {},
			}),
		})
	})
}

func (r *recorder) Prepare(_ context.Context, batch []loop.Request) []loop.Pass {
	line := time.Since(r.began).String()
	var passes []loop.Pass
	for _, request := range batch {
		line += " " + request.Name
		passes = append(passes, func(ctx context.Context) loop.Result { return r.pass(ctx, request) })
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.batches = append(r.batches, line)
	return passes
}

// keys returns a key for each name. Those with one first letter are a group.
func (r *recorder) keys(names string) []loop.Key {
	var keys []loop.Key
	for name := range strings.FieldsSeq(names) {
		keys = append(keys, loop.Key{Controller: r, Group: name[:1], Name: name})
	}
	return keys
}

func (r *recorder) start(names string) {
	r.SetKeys(r.keys(names))
	go r.Run(r.t.Context())
	synctest.Wait()
}

// within waits, and checks the batches since it was last called.
func (r *recorder) within(d time.Duration, want ...string) {
	r.t.Helper()
	time.Sleep(d)
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	// Batches that start at one instant do so in no order.
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(r.batches))); diff != "" {
		r.t.Fatalf("batches (-want +got):\n%s", diff)
	}
	r.batches = nil
}

func takes(d time.Duration) func(context.Context, loop.Request) loop.Result {
	return func(ctx context.Context, _ loop.Request) loop.Result {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
		return loop.Result{}
	}
}

func TestSweepsBatchEachGroup(t *testing.T) {
	inBubble(t, 2, func(r *recorder) {
		r.start("a1 a2 a3 b1")
		r.within(interval, "0s a1 a2", "0s a3", "0s b1", "1m0s a1 a2", "1m0s a3", "1m0s b1")
	})
}

func TestControllersShareNoBatch(t *testing.T) {
	inBubble(t, 10, func(r *recorder) {
		other := &recorder{t: r.t, began: r.began, pass: r.pass}
		r.SetKeys(append(r.keys("a1"), other.keys("a1 a2")...))
		go r.Run(r.t.Context())
		r.within(time.Second, "0s a1")
		other.within(0, "0s a1 a2")
	})
}

func TestPollsSlowDown(t *testing.T) {
	inBubble(t, 1, func(r *recorder) {
		r.pass = func(context.Context, loop.Request) loop.Result { return loop.Result{Requeue: loop.Poll} }
		r.start("a")
		var want []string
		for _, second := range []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 15, 20} {
			want = append(want, fmt.Sprintf("%ds a", second))
		}
		r.within(20*time.Second, want...)
	})
}

func TestBackoffDoublesUntilTheKeyChanges(t *testing.T) {
	inBubble(t, 1, func(r *recorder) {
		var backoffs []int
		r.pass = func(_ context.Context, request loop.Request) loop.Result {
			backoffs = append(backoffs, request.Backoffs)
			return loop.Result{Requeue: loop.Backoff}
		}
		r.start("a")
		// Delays of 1, 2, 4 seconds and so on, rounded down so that retries share batches.
		// The sweep at one minute leaves the key alone.
		r.within(100*time.Second, "0s a", "1s a", "2s a", "4s a", "10s a", "25s a", "55s a")
		r.EnqueueChanged(r.keys("a")...)
		r.within(time.Second, "1m40s a", "1m41s a")
		if want := []int{0, 1, 2, 3, 4, 5, 6, 0, 1}; !slices.Equal(backoffs, want) {
			r.t.Errorf("passes were told of %v backoffs, want %v", backoffs, want)
		}
	})
}

func TestLatestChangeGoesFirst(t *testing.T) {
	inBubble(t, 1, func(r *recorder) {
		r.pass = takes(time.Second)
		r.start("")
		r.SetKeys(r.keys("a b c d e f g h i"))
		r.EnqueueChanged(r.keys("a b c d e f g h i")...)
		r.within(0, "0s a", "0s b", "0s c", "0s d")
		r.EnqueueChanged(r.keys("i")...)
		r.within(2*time.Second, "1s i", "1s e", "1s f", "1s g", "2s h")
	})
}

func TestAKeyNeverHasTwoPasses(t *testing.T) {
	for name, meanwhile := range map[string]func(*recorder){
		"changed": func(r *recorder) { r.EnqueueChanged(r.keys("a")...) },
		"urgent":  func(r *recorder) { r.EnqueueUrgent(r.keys("a")[0]) },
		"removed and added again": func(r *recorder) {
			r.SetKeys(nil)
			r.SetKeys(r.keys("a"))
			r.EnqueueChanged(r.keys("a")...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, 1, func(r *recorder) {
				r.pass = takes(10 * time.Second)
				r.start("a")
				meanwhile(r)
				r.within(30*time.Second, "0s a", "10s a")
			})
		})
	}
}

func TestARemovedKeyIsNotPolled(t *testing.T) {
	inBubble(t, 1, func(r *recorder) {
		r.pass = func(context.Context, loop.Request) loop.Result { return loop.Result{Requeue: loop.Poll} }
		r.start("a")
		r.SetKeys(nil)
		r.within(2*interval, "0s a")
	})
}

func TestAPassThatHangsStopsNoSweep(t *testing.T) {
	inBubble(t, 1, func(r *recorder) {
		r.pass = func(ctx context.Context, request loop.Request) loop.Result {
			if request.Name == "a" {
				<-ctx.Done()
			}
			return loop.Result{}
		}
		r.start("a b")
		r.within(2*interval, "0s a", "0s b", "1m0s b", "2m0s b")
		if age := time.Since(r.Heartbeat()); age != 0 {
			r.t.Errorf("the heartbeat is %s old", age)
		}
	})
}

func TestRunUntilSweepsOnce(t *testing.T) {
	inBubble(t, 1, func(r *recorder) {
		r.pass = func(_ context.Context, request loop.Request) loop.Result {
			if request.Name == "a" && time.Since(r.began) < 2*interval {
				return loop.Result{Requeue: loop.Poll}
			}
			return loop.Result{}
		}
		r.SetKeys(r.keys("a b"))
		if err := r.RunUntil(r.t.Context(), func(requeued []loop.Key) bool { return len(requeued) == 0 }); err != nil {
			r.t.Fatal(err)
		}
		if took := time.Since(r.began); took != 2*interval {
			r.t.Errorf("it returned after %s, want %s", took, 2*interval)
		}
		r.batches = slices.DeleteFunc(r.batches, func(batch string) bool { return strings.HasSuffix(batch, " a") })
		r.within(0, "0s b")
	})
}
