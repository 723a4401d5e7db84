package notify_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsecs"
	"github.com/ecsreconciler/ecsreconciler/internal/catalog"
	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/internal/notify"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/internal/source"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

const (
	settled = 10 * time.Minute
	// hookKey is "a key for the tests" in base64.
	hookKey    = "whsec_YSBrZXkgZm9yIHRoZSB0ZXN0cw=="
	everyEvent = "[{webhook: {urlEnv: URL, secretEnv: KEY}, events: [rollout.started, rollout.succeeded, rollout.failed, edited, contested, halted, invalid]}]"
)

// A world is the real reconciler and notifier, a simulated ECS and a receiver, in virtual time.
type world struct {
	*testing.T
	sim      *ecssim.Sim
	cfg      config.Config
	rollouts reconcile.Rollouts
	log      *zap.Logger
	logs     *observer.ObservedLogs
	// fetch has the daemon read the source, and stop ends the daemon.
	fetch, stop func()

	mu      sync.Mutex
	head    source.Snapshot
	commits int
	files   map[string]string
	answer  http.HandlerFunc
	posts   []received
}

type received struct {
	at     time.Time
	path   string
	header http.Header
	body   []byte
}

func getenv(notifications string) func(string) string {
	return func(name string) string {
		return map[string]string{
			"ECSRECONCILER_NOTIFICATIONS": notifications, "ECSRECONCILER_GIT_URL": "file:///config",
			"URL": "http://127.0.0.1:1/hunter2", "KEY": hookKey, "TOKEN": "hunter2", "WORDS": "hunter2 is no URL",
		}[name]
	}
}

func load(t *testing.T, notifications string) config.Config {
	cfg, err := config.Load(pflag.NewFlagSet("", pflag.ContinueOnError), getenv(notifications))
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

// inWorld runs a test with some services, all in sync, and a daemon that has seen them so.
func inWorld(t *testing.T, notifications string, services []string, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		core, logs := observer.New(zap.InfoLevel)
		w := &world{
			T: t, sim: ecssim.New(ecssim.Options{Timing: ecssim.Timing{Rollout: time.Minute}, NoCallLog: true}), cfg: load(t, notifications),
			rollouts: reconcile.Rollouts{MaxConcurrent: len(services), HaltAfterFailures: len(services)}, log: zap.New(core), logs: logs,
			fetch: func() {}, stop: func() {}, files: map[string]string{}, answer: func(http.ResponseWriter, *http.Request) {},
		}
		for _, name := range services {
			_, err := w.sim.CreateService("terraform", ecssim.ServiceSpec{Cluster: "c", Name: name, Breaker: true, Rollback: true, Age: 24 * time.Hour,
				Definition: fmt.Appendf(nil, `{"family": %q, "containerDefinitions": [{"name": "app", "image": "app:1", "memory": 64, "environment": [{"name": "V", "value": "old"}]}]}`, name)})
			w.must(err)
		}
		w.commit("old", services...)
		w.start()
		defer func() { w.stop() }()
		w.wait(time.Minute)
		test(w)
		w.equal("secrets in the log", strings.Contains(fmt.Sprint(logs.AllUntimed()), "hunter2"), false)
	})
}

// commit sets V in the specs of some services. The commits are c1, c2 and so on.
func (w *world) commit(value string, services ...string) {
	w.mu.Lock()
	for _, name := range services {
		w.files[name] = fmt.Sprintf(`{apiVersion: ecsreconciler/v1, kind: Service, metadata: {name: %s, labels: {app: %[1]s}},
			spec: {cluster: c, container: {name: app, memory: 64, environment: {V: %s}}}}`, name, value)
	}
	w.commits++
	w.head = source.Snapshot{Revision: fmt.Sprint("c", w.commits), Author: "a <bot>", Subject: "Tell <!channel> & *all*"}
	for name, text := range w.files {
		w.head.Files = append(w.head.Files, spec.File{Name: name + ".yaml", Data: []byte(text)})
	}
	w.mu.Unlock()
	w.fetch()
}

func (w *world) String() string { return "repository" }

func (w *world) Fetch(context.Context) (source.Snapshot, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.head, nil
}

// start wires what the daemon does, in place of any that is running.
func (w *world) start() {
	w.stop()
	var r *reconcile.Reconciler
	var specs catalog.Catalog
	fleet := func() report.Fleet {
		w.mu.Lock()
		defer w.mu.Unlock()
		return report.FleetOf(r, specs.Source)
	}
	n, err := notify.New(notify.Options{
		Config: w.cfg, Getenv: getenv(""), Logger: w.log, Transport: w, Fleet: fleet, Commit: func() string { return fleet().Source.Revision },
	})
	w.must(err)
	client := awsecs.New(aws.Config{
		Region: "us-east-1", BaseEndpoint: new("http://127.0.0.1:1"), HTTPClient: w.sim.HTTPClient("us"), Credentials: aws.AnonymousCredentials{},
	}, awsecs.Options{APIShare: 1000})
	r = reconcile.New(reconcile.Options{Targets: map[string]reconcile.ECS{spec.DefaultTarget: client}, Rollouts: w.rollouts, OnEvent: n.OnEvent, Logger: w.log})

	reader := catalog.NewReader(w, config.Config{})
	w.fetch = func() {
		found, err := reader.Read(w.Context())
		w.must(err)
		n.SetSpecs(found)
		r.SetSpecs(found.Specs())
		w.mu.Lock()
		defer w.mu.Unlock()
		specs = found
	}
	w.fetch()
	ctx, cancel := context.WithCancel(w.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	running.Go(func() { n.Run(ctx) })
	w.stop = func() { cancel(); running.Wait() }
}

// RoundTrip is the receiver.
func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(r.Body)
	w.mu.Lock()
	w.posts = append(w.posts, received{time.Now(), r.URL.Path, r.Header, body})
	answer := w.answer
	w.mu.Unlock()
	reply := httptest.NewRecorder()
	if answer(reply, r); r.Context().Err() != nil {
		return nil, r.Context().Err()
	}
	return reply.Result(), nil
}

func (w *world) answerWith(answer http.HandlerFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.answer = answer
}

// take waits for things to settle, and returns the posts since the last time.
func (w *world) take() []received {
	w.wait(settled)
	w.mu.Lock()
	defer w.mu.Unlock()
	posts := w.posts
	w.posts = nil
	return posts
}

// message has the keys of every kind of post.
type message struct {
	Type, Target, Cluster, Service, Task, Revision, Commit, Author, Code, Reason string
	Paths                                                                        []string
	Text                                                                         string
	Mrkdwn                                                                       *bool
	State, Description, Context                                                  string
}

func (w *world) decode(post received) (m message) {
	w.must(json.Unmarshal(post.body, &m))
	return m
}

// told checks a webhook's events since the last time, such as "halted web", in any order.
func (w *world) told(want ...string) []received {
	w.Helper()
	var got []string
	posts := w.take()
	for _, post := range posts {
		got = append(got, strings.TrimSpace(w.decode(post).Type+" "+w.decode(post).Service))
	}
	w.equal("events", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
	return posts
}

func (w *world) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}
