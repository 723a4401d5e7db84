package reconcile_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	gocmp "github.com/google/go-cmp/cmp"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsecs"
	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/internal/targets"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A rollout takes a minute. A bad one fails after a minute, and is rolled back
// 45 seconds later. settled is longer than any two of them.
const (
	rolloutTakes = time.Minute
	settled      = 5 * time.Minute
	timeout      = 15 * time.Minute
)

var (
	guarded    = ecssim.ServiceSpec{Breaker: true, Rollback: true}
	unguarded  = &ecssim.ServiceSpec{}
	noRollback = &ecssim.ServiceSpec{Breaker: true}
	classicLB  = &ecssim.ServiceSpec{NoRolloutState: true}
)

// A world is the real reconciler and SDK, and a simulated ECS, in virtual time.
// It begins with one service, web, whose spec is in sync: V=old, image app:1.
type world struct {
	*testing.T
	sim  *ecssim.Sim
	opts reconcile.Options
	logs *observer.ObservedLogs

	mu      sync.Mutex
	files   map[string]string
	loader  spec.Loader
	gitDown bool

	daemon *reconcile.Reconciler
	kill   func()
	told   int // how many writes have been checked
}

// A story is one row of a rule's table.
type story struct {
	name    string
	ecs     ecssim.Options
	service *ecssim.ServiceSpec // by default, guarded
	tell    func(*world)
}

func tell(t *testing.T, stories []story) {
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			// The bubble also fails a test that leaves a goroutine behind.
			synctest.Test(t, func(t *testing.T) {
				s.ecs.Timing.Rollout = cmp.Or(s.ecs.Timing.Rollout, rolloutTakes)
				s.ecs.Latency = cmp.Or(s.ecs.Latency, 20*time.Millisecond)
				core, logs := observer.New(zap.InfoLevel)
				w := &world{T: t, sim: ecssim.New(s.ecs), logs: logs, files: map[string]string{}, kill: func() {}}
				w.opts = reconcile.Options{Targets: map[string]reconcile.ECS{spec.DefaultTarget: client(w.sim)}, Logger: zap.New(core)}
				w.create("web", *cmp.Or(s.service, &guarded))
				defer func() { w.kill() }()
				s.tell(w)
			})
		})
	}
}

// underBothPolicies returns each story twice: as it is, and with a policy that denies service tags.
func underBothPolicies(stories []story) []story {
	for _, s := range stories {
		s.name, s.ecs.DenyServiceTags = s.name+", without service tags", true
		stories = append(stories, s)
	}
	return stories
}

func client(sim *ecssim.Sim) reconcile.ECS {
	return targets.FullClient(awsecs.New(aws.Config{
		Region: "us-east-1", BaseEndpoint: new("http://127.0.0.1:1"), HTTPClient: sim.HTTPClient("us"), Credentials: aws.AnonymousCredentials{},
	}, awsecs.Options{}), 0.5)
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func second[T any](_ T, err error) error { return err }

func (w *world) create(name string, service ecssim.ServiceSpec) {
	service.Cluster, service.Name, service.Age = "prod", name, 24*time.Hour
	if service.TaskDefinition == "" {
		service.Definition = fmt.Appendf(nil, `{"family": %q, "containerDefinitions": [{"name": "app", "image": "app:1", "memory": 256,
			"portMappings": [{"name": "http", "containerPort": 80}], "environment": [{"name": "V", "value": "old"}]}]}`, name)
	}
	w.must(second(w.sim.CreateService("terraform", service)))
	w.commit(name, "old")
}

// commit sets a service's variable V. More lines go into its spec.
func (w *world) commit(name, value string, more ...string) {
	w.write(name, fmt.Sprintf(`apiVersion: ecsreconciler/v1
kind: Service
metadata: {name: %s}
spec:
  cluster: prod
  container: {name: app, memory: 256, portMappings: [{name: http, containerPort: 80}], environment: {V: %s}}
  %s
`, name, value, strings.Join(more, "\n  ")))
}

func (w *world) write(name, text string) {
	w.mu.Lock()
	w.files[name] = text
	w.mu.Unlock()
	if w.daemon != nil {
		w.fetch(w.daemon)
	}
}

func (w *world) fetch(r *reconcile.Reconciler) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.gitDown || r != w.daemon {
		set := w.loadSet()
		r.SetSpecs(reconcile.Specs{Services: set.Services, Tasks: set.Tasks, Commit: "abc123", FetchedAt: time.Now()})
	}
}

func (w *world) load() []*spec.Service { return w.loadSet().Services }

func (w *world) loadSet() *spec.Set {
	var files []spec.File
	for _, name := range slices.Sorted(maps.Keys(w.files)) {
		files = append(files, spec.File{Name: name + ".yaml", Data: []byte(w.files[name])})
	}
	return w.loader.Load(files)
}

func (w *world) fresh() *reconcile.Reconciler {
	r := reconcile.New(w.opts)
	w.fetch(r)
	return r
}

// start runs the daemon with empty memory, in place of any that is running.
func (w *world) start() {
	w.kill()
	ctx, cancel := context.WithCancel(w.Context())
	r := w.fresh()
	var running sync.WaitGroup
	w.daemon, w.kill = r, func() { cancel(); running.Wait() }
	running.Go(func() { r.Run(ctx) })
	running.Go(func() {
		for tick := time.Tick(30 * time.Second); ctx.Err() == nil; {
			select {
			case <-tick:
				w.fetch(r)
			case <-ctx.Done():
			}
		}
	})
}

// otherCopy returns a world with the same ECS, and a source of its own.
func (w *world) otherCopy() *world {
	return &world{T: w.T, sim: w.sim, opts: w.opts, files: map[string]string{}, kill: func() {}}
}

// crashAfter runs a reconciler until one call of an operation has taken effect.
func (w *world) crashAfter(operation string) {
	ctx, crash := context.WithCancel(w.Context())
	w.sim.SetAfter(func(c ecssim.Call) {
		if c.Operation == operation {
			crash()
		}
	})
	w.fresh().Run(ctx)
	w.sim.SetAfter(nil)
}

// before runs f just ahead of the next call of an operation, which then meets f's fault.
func (w *world) before(operation string, f func() ecssim.Fault) {
	var once sync.Once
	w.sim.SetFault(func(r ecssim.Request) (fault ecssim.Fault) {
		if r.Operation == operation {
			once.Do(func() { fault = f() })
		}
		return fault
	})
}

// race has someone act in the instant before our next call of an operation.
func (w *world) race(operation string, act func()) {
	w.before(operation, func() ecssim.Fault { act(); return ecssim.Fault{} })
}

func (w *world) always(operation string, fault ecssim.Fault) {
	w.sim.SetFault(func(r ecssim.Request) ecssim.Fault {
		if r.Operation == operation {
			return fault
		}
		return ecssim.Fault{}
	})
}

func (w *world) ci(image string) {
	w.must(second(w.sim.Deploy("ci", "prod", "web", ecssim.Deploy{Edit: ecssim.Edit{Image: image, DropTags: true}})))
}

func (w *world) handEdit() {
	w.must(second(w.sim.Deploy("terraform", "prod", "web", ecssim.Deploy{Edit: ecssim.Edit{SetVariables: map[string]string{"V": "edited"}}})))
}

func (w *world) pointAt(revision string) {
	w.must(second(w.sim.UpdateService("oncall", "prod", "web", revision)))
}

func (w *world) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) plan() []reconcile.Status {
	w.Helper()
	statuses, err := w.fresh().Plan(w.Context())
	w.must(err)
	return statuses
}

func (w *world) apply(opts reconcile.ApplyOptions) []reconcile.Status {
	w.Helper()
	ctx, cancel := context.WithTimeout(w.Context(), time.Hour)
	defer cancel()
	statuses, err := w.fresh().Apply(ctx, opts)
	w.must(err)
	return statuses
}

// is checks the daemon's code for web, and that its reason passes on some facts, such as
// a revision or what ECS said.
func (w *world) is(code reconcile.Code, words ...string) reconcile.Status {
	w.Helper()
	return w.shows(w.daemon.Statuses(), "web", code, words...)
}

func (w *world) shows(statuses []reconcile.Status, name string, code reconcile.Code, words ...string) reconcile.Status {
	w.Helper()
	i := slices.IndexFunc(statuses, func(s reconcile.Status) bool { return s.Key.Name == name })
	if i < 0 {
		w.Fatalf("%s has no status", name)
	}
	s := statuses[i]
	if s.Code != code || s.State != documentedCodes(w.T)[code] || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(s.Reason, word) }) {
		w.Fatalf("%s is %s, %s (%s); want %s, saying %q", name, s.State, s.Code, s.Reason, code, words)
	}
	return s
}

// wrote checks our writes since it was last called, such as "Register web:2".
func (w *world) wrote(want ...string) {
	w.Helper()
	var got []string
	writes := w.sim.Writes()
	for _, c := range writes[w.told:] {
		verb := strings.NewReplacer("TaskDefinition", "", "Service", "", "Resource", "").Replace(c.Operation)
		got = append(got, strings.Join(strings.Fields(verb+" "+c.Resource[strings.LastIndexByte(c.Resource, '/')+1:]+" "+c.Code), " "))
	}
	w.told = len(writes)
	w.equal("writes", got, want)
}

// updates returns how many deployments we have started on web.
func (w *world) updates() int {
	return len(slices.DeleteFunc(w.sim.Deployments("prod", "web"), func(d ecssim.Deployment) bool { return d.Caller != "us" }))
}

// waitForUpdates returns within a millisecond of our nth deployment on web, or after a minute.
func (w *world) waitForUpdates(n int) {
	for start := time.Now(); w.updates() < n && time.Since(start) < time.Minute; {
		w.wait(time.Millisecond)
	}
}

// status returns whether a revision is ACTIVE or INACTIVE.
func (w *world) status(revision string) string {
	r, _ := w.sim.Revision(revision)
	return r.Status
}

// runs checks what ECS runs for web, by its own record.
func (w *world) runs(image, value string) {
	w.Helper()
	s, _ := w.sim.Service("prod", "web")
	v, _ := s.Primary.Variable("app", "V")
	w.equal("image and V", []string{s.Primary.Image("app"), v}, []string{image, value})
}

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		w.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// deployed brings the daemon to where it has rolled V=new out as web:2.
func (w *world) deployed() {
	w.Helper()
	w.commit("web", "new")
	w.start()
	w.wait(settled)
	w.is(reconcile.CodeMatchesSpec)
	w.wrote("Register web:2", "Update web:2")
}

// rolledBack brings the daemon to where V=broken has failed as web:2, and is cleared away.
func (w *world) rolledBack() {
	w.Helper()
	w.commit("web", "broken")
	w.start()
	w.wait(settled)
	w.is(reconcile.CodeRolledBack, "web:2", "circuit breaker", "apply --retry prod/web")
	w.wrote("Register web:2", "Update web:2", "Tag web", "Tag web:1", "Deregister web:2")
}

func exampleECS() reconcile.ECS {
	sim := ecssim.New(ecssim.Options{})
	if _, err := sim.CreateService("terraform", ecssim.ServiceSpec{Cluster: "prod", Name: "web", Age: time.Hour, Definition: []byte(`{"family": "web",
		"containerDefinitions": [{"name": "web", "image": "app:2", "memory": 256, "environment": [{"name": "LOG_LEVEL", "value": "info"}]}]}`)}); err != nil {
		panic(err)
	}
	return client(sim)
}
