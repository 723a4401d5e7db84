package daemon

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/ecsreconciler/ecsreconciler/internal/source"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A repository is a source that a test commits to and takes down.
type repository struct {
	latency time.Duration

	mu       sync.Mutex
	snapshot source.Snapshot
	err      error
}

func (r *repository) String() string { return "repository" }

func (r *repository) Fetch(context.Context) (source.Snapshot, error) {
	time.Sleep(r.latency)
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.snapshot, r.err
}

// commit replaces the content with main/web, and ends any outage.
func (r *repository) commit(id, container string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	text := "{apiVersion: ecsreconciler/v1, kind: Service, metadata: {name: web}, spec: {cluster: main, container: " + container + "}}"
	r.snapshot, r.err = source.Snapshot{Revision: id, Files: []spec.File{{Name: "web.yaml", Data: []byte(text)}}}, nil
}

func (r *repository) fail(why string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.err = errors.New(why)
}

// A recorder is a sink that writes down what it is told.
type recorder struct {
	start time.Time
	calls []string
}

func (r *recorder) Wake() { r.calls = append(r.calls, "wake") }

func (r *recorder) SetSpecs(specs reconcile.Specs) {
	r.calls = append(r.calls, fmt.Sprintf("%s fetched at %s", specs.Commit, specs.FetchedAt.Sub(r.start)))
}

func TestWatcher(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		repo, told, wake := &repository{latency: time.Second}, &recorder{start: time.Now()}, make(chan struct{})
		core, logs := observer.New(zap.InfoLevel)
		w := newWatcher(Options{Source: repo, Logger: zap.New(core)}, told)
		ctx, cancel := context.WithCancel(t.Context())
		var wg sync.WaitGroup
		at := func(second time.Duration) { time.Sleep(time.Until(told.start.Add(second * time.Second))) }

		repo.commit("a", "{memory: 64}")
		wg.Go(func() { w.run(ctx, 10*time.Second, wake) })
		at(15)
		repo.fail("timeout")
		at(35)
		repo.fail("refused")
		at(45)
		if state := w.state.Load(); state.Revision != "a" || state.Error != "refused" || state.FetchedAt.Sub(told.start) != 10*time.Second {
			t.Errorf("during the outage the source is %+v; want the last snapshot, with the error", state)
		}
		repo.commit("b", "{memroy: 64}")
		at(65)
		repo.commit("c", "{memory: 128}")
		wake <- struct{}{}
		at(69)
		cancel()
		wg.Wait()

		want := []string{"a fetched at 0s", "a fetched at 10s", "b fetched at 50s", "b fetched at 1m0s", "c fetched at 1m5s", "wake"}
		if diff := cmp.Diff(want, told.calls); diff != "" {
			t.Errorf("the reconciler was told (-want +got):\n%s", diff)
		}
		var logged []string
		for _, entry := range logs.All() {
			logged = append(logged, entry.Message)
		}
		const outage = "cannot read the source; the specs in force stay as they are"
		want = []string{"loaded specs", outage, outage, "the source can be read again", "loaded specs", "spec error", "loaded specs", "the specs have no errors now"}
		if diff := cmp.Diff(want, logged); diff != "" {
			t.Errorf("the log has (-want +got):\n%s", diff)
		}
	})
}
