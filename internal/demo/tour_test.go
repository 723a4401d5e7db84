package demo

import (
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// The whole tour and Serve are tested through the binary, in test/e2e.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// playAlone plays one scene, after a mishap has been prepared.
func playAlone(t *testing.T, s scene, color bool, mishap func(*tour)) (output string, err error) {
	t.Helper()
	var out strings.Builder
	tr, err := newTour(t.Context(), Options{Out: &out, Color: color})
	if err != nil {
		t.Fatal(err)
	}
	defer tr.close()
	err = tr.play([]scene{{s.title, func(tr *tour) { mishap(tr); s.play(tr) }, s.moral}})
	return out.String(), err
}

func wantFailure(t *testing.T, s scene, why string, mishap func(*tour)) {
	t.Helper()
	out, err := playAlone(t, s, false, mishap)
	if err == nil || !strings.Contains(err.Error(), why) || strings.Contains(out, s.moral) {
		t.Errorf("got %v, want a failure with %q and no moral:\n%s", err, why, out)
	}
}

func TestEachSceneFailsIfTheUpdateDoesNotHold(t *testing.T) {
	var all sync.WaitGroup // they only wait, so they need not take turns
	defer all.Wait()
	for _, s := range scenes {
		all.Go(func() {
			t.Run(s.title, func(t *testing.T) {
				wantFailure(t, s, "gave up waiting", func(tr *tour) {
					tr.patience = 3 * time.Second
					tr.sim.SetAfter(func(c ecssim.Call) {
						tr.sim.PutSchedule(digestSchedule)
						if c.Operation == "UpdateService" {
							_, _ = tr.sim.UpdateService("someone", c.Cluster, c.Service, service{c.Cluster, c.Service}.family()+":1")
							_ = tr.sim.SetSettings("someone", c.Cluster, "search", []byte(`{"deploymentConfiguration": {"deploymentCircuitBreaker": {"enable": false}}}`))
						}
					})
				})
			})
		})
	}
}

func TestASceneFailsIfTheDaemonWritesWhenItShouldNot(t *testing.T) {
	wantFailure(t, scene{"ownership", ownership, "it happened"}, "the daemon wrote nothing", func(tr *tour) {
		impostor, arn := tr.connect(daemonCaller, nil)[spec.DefaultTarget], tr.live(prodAPI).ARN
		tr.sim.SetAfter(func(c ecssim.Call) {
			if c.Operation == "DescribeServices" {
				_ = impostor.Tag(tr.ctx, arn, map[string]string{"needless": "write"})
			}
		})
	})
}

func TestColourChangesNothingButColour(t *testing.T) {
	play := func(color bool) string {
		out, err := playAlone(t, scene{"attributes", attributes, "it happened"}, color, func(*tour) {})
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	plain, colored := play(false), play(true)
	if diff := cmp.Diff(plain, ansi.ReplaceAllString(colored, "")); diff != "" || plain == colored {
		t.Errorf("want the same text, in colour:\n%s", diff)
	}
}

func TestATakenPortIsExplained(t *testing.T) {
	taken, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	t.Setenv("TMPDIR", t.TempDir())
	opts := Options{Out: io.Discard, Listen: taken.Addr().String()}
	for _, err := range []error{Tour(t.Context(), opts), Serve(t.Context(), opts)} {
		if err == nil || !strings.Contains(err.Error(), "--listen") {
			t.Errorf("got %v, want advice on --listen", err)
		}
	}
}

func TestJoinSteps(t *testing.T) {
	got := joinSteps([]string{"registered a:2", "deployed a:2", "tagged a:1 with what failed", "deregistered a:2, which failed", "registered a:3"})
	want := []string{"registered, deployed a:2", "tagged a:1 with what failed", "deregistered a:2, which failed", "registered a:3"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
