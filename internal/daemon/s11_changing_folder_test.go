package daemon

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/internal/source"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

const (
	// cutShort is a valid spec, which would take the field back from CI.
	cutShort  = "apiVersion: ecsreconciler/v1\nkind: Service\nmetadata: {name: web}\nspec:\n  cluster: main\n"
	wholeSpec = cutShort + "  externalFields: [containers.web.environment.GIT_SHA]\n"
)

// A watchedFolder is one spec file, and the sink of a watcher that reads it every 30 seconds.
type watchedFolder struct {
	t       *testing.T
	file    string
	start   time.Time
	watcher *watcher
	hangup  chan struct{}
	calls   []string
}

func (f *watchedFolder) Wake() { f.calls = append(f.calls, fmt.Sprint(time.Since(f.start), " wake")) }

func (f *watchedFolder) SetSpecs(specs reconcile.Specs) {
	what := "nothing"
	for _, s := range specs.Services {
		switch {
		case s.Invalid():
			what = "invalid"
		case strings.Contains(fmt.Sprint(s.External), "GIT_SHA"):
			what = "whole"
		default:
			what = "short"
		}
	}
	f.calls = append(f.calls, fmt.Sprint(time.Since(f.start), " ", what, ", fetched at ", specs.FetchedAt.Sub(f.start)))
}

func (f *watchedFolder) at(second float64) {
	time.Sleep(time.Until(f.start.Add(time.Duration(second * float64(time.Second)))))
	synctest.Wait()
}

func (f *watchedFolder) writeAt(second float64, text string) {
	f.at(second)
	if err := os.WriteFile(f.file, []byte(text), 0o600); err != nil {
		f.t.Fatal(err)
	}
}

func TestS11AChangedFolderMustReadTheSameForTwoSeconds(t *testing.T) {
	for name, c := range map[string]struct {
		first string
		story func(*watchedFolder)
		want  []string
	}{
		"a file is read while it is rewritten with the same bytes": {wholeSpec, func(f *watchedFolder) {
			f.writeAt(29.9, cutShort)
			f.writeAt(30.1, wholeSpec)
		}, []string{"2s whole, fetched at 0s", "32s whole, fetched at 30s", "1m0s whole, fetched at 1m0s"}},

		"the daemon starts while it is": {cutShort, func(f *watchedFolder) {
			f.writeAt(0.1, wholeSpec)
		}, []string{"4s whole, fetched at 0s", "30s whole, fetched at 30s", "1m0s whole, fetched at 1m0s"}},

		"SIGHUP comes twice while it is": {wholeSpec, func(f *watchedFolder) {
			f.writeAt(10, cutShort)
			f.hangup <- struct{}{}
			f.at(11)
			f.hangup <- struct{}{}
			f.writeAt(11.5, wholeSpec)
		}, []string{
			"2s whole, fetched at 0s", "12s whole, fetched at 10s", "12s wake", "12s whole, fetched at 12s", "12s wake",
			"30s whole, fetched at 30s", "1m0s whole, fetched at 1m0s",
		}},

		"an edit stays": {wholeSpec, func(f *watchedFolder) {
			f.writeAt(10, cutShort)
		}, []string{"2s whole, fetched at 0s", "32s short, fetched at 30s", "1m0s short, fetched at 1m0s"}},

		"a file is empty on its way to being broken": {wholeSpec, func(f *watchedFolder) {
			f.writeAt(29.9, "")
			f.writeAt(30.1, "[")
		}, []string{"2s whole, fetched at 0s", "34s invalid, fetched at 30s", "1m0s invalid, fetched at 1m0s"}},

		"it keeps changing": {wholeSpec, func(f *watchedFolder) {
			for second := 29.5; second < 45; second++ {
				f.writeAt(second, fmt.Sprint(cutShort, "# ", second))
			}
			if state := f.watcher.state.Load(); !strings.Contains(state.Error, "keeps changing") || !state.FetchedAt.Equal(f.start) {
				f.t.Errorf("the source is %+v; want an error, and the age of the specs in force", state)
			}
		}, []string{"2s whole, fetched at 0s", "48s short, fetched at 40s", "1m0s short, fetched at 1m0s"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dir := t.TempDir()
				f := &watchedFolder{t: t, file: filepath.Join(dir, "web.yaml"), start: time.Now(), hangup: make(chan struct{}, 1)}
				f.watcher = newWatcher(Options{Source: source.NewFolder(dir), Logger: zap.NewNop()}, f)
				f.writeAt(0, c.first)
				ctx, cancel := context.WithCancel(t.Context())
				var wg sync.WaitGroup
				wg.Go(func() { f.watcher.run(ctx, 30*time.Second, f.hangup) })
				c.story(f)
				f.at(61)
				cancel()
				wg.Wait()
				if diff := cmp.Diff(c.want, f.calls); diff != "" {
					t.Errorf("the reconciler was told (-want +got):\n%s", diff)
				}
				if state := f.watcher.state.Load(); state.Error != "" {
					t.Errorf("the source still has the error %q", state.Error)
				}
			})
		})
	}
}
