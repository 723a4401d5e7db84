package simulation

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

const (
	cluster  = "prod"
	interval = 30 * time.Second
	rollout  = 20 * time.Second
	timeout  = 2 * time.Minute
	// The others act for busyFor, and then all is left to settle. Together they
	// stay inside the hour in which an overwritten deploy is looked for.
	busyFor, settleFor = 10 * time.Minute, 11 * time.Minute
	// silentFor is the end of the run, in which there must be no write.
	silentFor = 2 * time.Minute
)

// A world is one seed's ECS, config repo and cast.
type world struct {
	ctx      context.Context
	seed     uint64
	began    time.Time
	sim      *ecssim.Sim
	options  ecssim.Options
	limits   reconcile.Rollouts
	services []*service
	// How likely a call is to meet a fault, and a write a crash or a rival.
	faults, crashes, ambushes float64
	tasks                     sync.WaitGroup

	mu      sync.Mutex
	rand    *rand.Rand // for the actors
	calm    bool       // the others have stopped
	serial  int
	commits []commit
	copies  []*replica
	notes   []note
}

type service struct {
	ecssim.ServiceSpec
	observed bool
	pauses   []span
}

// A span with no end is still open.
type span struct{ from, to time.Time }

func (s span) covers(from, to time.Time) bool {
	return s.from.Before(from) && (s.to.IsZero() || s.to.After(to))
}

type note struct {
	at            time.Time
	service, text string
}

func newWorld(ctx context.Context, seed uint64) *world {
	r := rand.New(rand.NewPCG(seed, 0))
	w := &world{
		ctx: ctx, seed: seed, began: time.Now(), rand: r,
		limits: reconcile.Rollouts{MaxConcurrent: 1 + r.IntN(2), HaltAfterFailures: 2 + r.IntN(2), Timeout: timeout},
		faults: pick(r, 0, 0.02, 0.1), crashes: pick(r, 0, 0.05, 0.2), ambushes: pick(r, 0.05, 0.15, 0.3),
	}
	w.options = ecssim.Options{
		Seed: seed, Timing: ecssim.Timing{Rollout: rollout, Bake: rollout}, Latency: 20 * time.Millisecond, Quotas: true,
		History:        pick(r, ecssim.HistoryAvailable, ecssim.HistoryAvailable, ecssim.HistoryAvailable, ecssim.HistoryAvailable, ecssim.HistoryDenied, ecssim.HistoryMissing),
		UnknownDefault: pick(r, ecssim.NoUnknownDefault, ecssim.NoUnknownDefault, ecssim.NoUnknownDefault, ecssim.DefaultStopTimeout),
		Quirks:         ecssim.RandomQuirks(r),
		Fault:          w.beforeCall, After: w.afterCall,
	}
	// Outside Fargate this is a second unknown default, which need not be in half of all seeds.
	w.options.Quirks.FillVersionConsistency = r.IntN(10) == 0
	w.sim = ecssim.New(w.options)

	first := commit{shared: "s0", files: map[string]file{}}
	for _, name := range []string{"api", "web", "jobs", "mail"} {
		s := &service{ServiceSpec: serviceKind(r), observed: r.IntN(12) == 0}
		s.Cluster, s.Name, s.Age = cluster, name, 24*time.Hour
		s.Definition = json.RawMessage(fmt.Sprintf(`{"family": %q, "containerDefinitions": [{"name": "app", "image": "app:0", "memory": 256,
			"environment": [{"name": "SETTING", "value": "v0"}, {"name": "SHARED", "value": "s0"}]}]}`, name))
		if _, err := w.sim.CreateService("terraform", s.ServiceSpec); err != nil {
			panic(err)
		}
		w.services, first.files[name] = append(w.services, s), file{setting: "v0"}
	}
	w.commits = []commit{first}
	return w
}

func serviceKind(r *rand.Rand) ecssim.ServiceSpec {
	guarded := ecssim.ServiceSpec{Breaker: true, Rollback: true}
	return pick(r, guarded, guarded, guarded, guarded,
		ecssim.ServiceSpec{Breaker: true},
		ecssim.ServiceSpec{},
		ecssim.ServiceSpec{NoRolloutState: true},
		ecssim.ServiceSpec{Breaker: true, Rollback: true, Strategy: "BLUE_GREEN"},
		ecssim.ServiceSpec{Breaker: true, Rollback: true, Express: true},
	)
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// run plays the seed, and returns what the last copy of the reconciler then says.
func (w *world) run() []reconcile.Status {
	ctx, stop := context.WithCancel(w.ctx)
	w.ctx = ctx
	w.locked(w.startCopy)
	for time.Since(w.began) < busyFor {
		var pause time.Duration
		w.locked(func() {
			w.act()
			// Bursts make the races, and lulls let rollouts end and stall.
			pause = time.Duration(w.rand.Int64N(int64(pick(w.rand, 2*time.Second, 30*time.Second, 90*time.Second, 3*time.Minute))))
		})
		time.Sleep(pause)
	}
	w.locked(func() {
		w.calm = true
		w.note("", "the others stop")
	})
	time.Sleep(settleFor)

	var statuses []reconcile.Status
	w.locked(func() { statuses = w.running()[0].reconciler.Statuses() })
	stop()
	w.tasks.Wait()
	return statuses
}

func (w *world) locked(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

// after runs f under the lock a little later, unless the world has ended.
func (w *world) after(d time.Duration, f func()) {
	w.tasks.Go(func() {
		select {
		case <-time.After(d):
			w.locked(f)
		case <-w.ctx.Done():
		}
	})
}

func (w *world) between(least, most time.Duration) time.Duration {
	return least + time.Duration(w.rand.Int64N(int64(most-least)))
}

func (w *world) note(service, format string, args ...any) {
	w.notes = append(w.notes, note{time.Now(), service, fmt.Sprintf(format, args...)})
}

func (w *world) named(name string) *service {
	if i := slices.IndexFunc(w.services, func(s *service) bool { return s.Name == name }); i >= 0 {
		return w.services[i]
	}
	return nil
}

// subject returns the service that a write is about. Each has a family of its own name.
func subject(r ecssim.Request) string {
	if r.Service != "" {
		return r.Service
	}
	if r.Family != "" {
		return r.Family
	}
	family, _, _ := strings.Cut(short(r.Resource), ":")
	return family
}

func short(arn string) string { return arn[strings.LastIndexByte(arn, '/')+1:] }

// timeline tells what happened to one service, or to all.
func (w *world) timeline(name string) string {
	notes := slices.Clone(w.notes)
	for _, c := range w.sim.Calls() {
		about := subject(c.Request)
		if slices.Contains(c.Services, name) {
			about = name
		}
		if c.IsWrite() || c.Fault != ecssim.NoFault {
			notes = append(notes, note{c.Time, about, fmt.Sprintf("%s: %s %s %s %s", c.Caller, c.Operation, short(c.Resource), c.Fault, describeCall(c))})
		}
	}
	for _, s := range w.services {
		for _, d := range w.deployments(s) {
			notes = append(notes, note{d.CreatedAt, s.Name, fmt.Sprintf("== %s deploys %s %v", d.Caller, short(d.Revision), d.content)})
			if !d.FailedAt.IsZero() {
				notes = append(notes, note{d.FailedAt, s.Name, "== the breaker trips on " + short(d.Revision)})
			}
			if !d.EndedAt.IsZero() {
				notes = append(notes, note{d.EndedAt, s.Name, fmt.Sprintf("== %s: %s", short(d.Revision), d.Outcome)})
			}
		}
	}
	slices.SortStableFunc(notes, func(a, b note) int { return a.at.Compare(b.at) })

	var b strings.Builder
	fmt.Fprintf(&b, "limits %+v, history %t, unknown default %t\nquirks: %v\n", w.limits, w.options.History == ecssim.HistoryAvailable, w.options.UnknownDefault != 0, w.options.Quirks)
	if s := w.named(name); s != nil {
		fmt.Fprintf(&b, "%s: breaker %t, rollback %t, rolloutState %t, strategy %q, observed %t\n", name, s.Breaker, s.Rollback, !s.NoRolloutState, s.Strategy, s.observed)
	}
	for _, n := range notes {
		if n.at.After(w.began) && (name == "" || n.service == name || n.service == "") {
			fmt.Fprintf(&b, "%9.3fs %-4s %s\n", n.at.Sub(w.began).Seconds(), n.service, strings.TrimSpace(n.text))
		}
	}
	return b.String()
}

func describeCall(c ecssim.Call) string {
	if c.Stale > 0 {
		return "by " + c.Stale.String()
	}
	return c.Code
}
