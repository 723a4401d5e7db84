package simulation

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// newWorld lets a seed choose its circumstances. Each gets only a few of the unusual
// ones, which keeps it cheap and its timeline readable.
func newWorld(ctx context.Context, seed uint64, policy string) *world {
	r := rand.New(rand.NewPCG(seed, 0))
	w := &world{
		ctx: ctx, seed: seed, began: time.Now(), rand: r, fetchEvery: interval,
		limits: reconcile.Rollouts{MaxConcurrent: 1 + r.IntN(2), HaltAfterFailures: 2 + r.IntN(2), Timeout: timeout},
		faults: pick(r, 0, 0.02, 0.1), crashes: pick(r, 0, 0.05, 0.2), ambushes: pick(r, 0.05, 0.15, 0.3),
	}
	w.options = chooseECS(r)
	w.options.Seed, w.options.Fault, w.options.After = seed, w.beforeCall, w.afterCall
	w.options.DenyServiceTags = policy == "released" || policy == "mixed" && seed%2 == 0
	w.sim = ecssim.New(w.options)

	w.services = chooseServices(r)
	first := commit{id: "0", shared: "s0", files: map[string]file{}}
	for _, s := range w.services {
		w.create(s, 24*time.Hour)
		first.files[s.Name] = file{setting: "v0"}
	}
	w.commits = []commit{first}
	w.atStart, w.story = chooseStartFault(r, w.services), w.chooseStory()
	return w
}

func chooseECS(r *rand.Rand) ecssim.Options {
	o := ecssim.Options{
		Timing: ecssim.Timing{Rollout: rollout, Bake: rollout}, Latency: 20 * time.Millisecond, Quotas: true, MaxEvents: 1,
		History:        pick(r, ecssim.HistoryAvailable, ecssim.HistoryAvailable, ecssim.HistoryAvailable, ecssim.HistoryAvailable, ecssim.HistoryDenied, ecssim.HistoryMissing),
		UnknownDefault: pick(r, ecssim.NoUnknownDefault, ecssim.NoUnknownDefault, ecssim.NoUnknownDefault, ecssim.DefaultStopTimeout),
		ClockOffset:    pick(r, 0, 0, 0, 0, -1, time.Duration(1)) * (100*time.Second + time.Duration(r.IntN(40_000))*time.Millisecond),
		Quirks:         ecssim.RandomQuirks(r),
	}
	// Outside Fargate this is a second unknown default, which need not be in half of all seeds.
	o.Quirks.FillVersionConsistency = r.IntN(10) == 0
	return o
}

// chooseServices returns four. The first may take longer than the timeout to deploy,
// and the last two may share a family, and at first a revision.
func chooseServices(r *rand.Rand) []*service {
	var services []*service
	for i, name := range []string{"api", "web", "jobs", "mail"} {
		s := &service{ServiceSpec: usualKind(r), family: name, observed: r.IntN(12) == 0}
		if i == 0 && r.IntN(5) == 0 {
			s.ServiceSpec = slowKind(r)
		}
		s.Cluster, s.Name = cluster, name
		services = append(services, s)
	}
	if r.IntN(8) == 0 {
		services[3].family = services[2].family
	}
	return services
}

func usualKind(r *rand.Rand) ecssim.ServiceSpec {
	guarded := ecssim.ServiceSpec{Breaker: true, Rollback: true}
	return pick(r, guarded, guarded, guarded, guarded,
		ecssim.ServiceSpec{Breaker: true},
		ecssim.ServiceSpec{},
		ecssim.ServiceSpec{NoRolloutState: true},
		ecssim.ServiceSpec{Breaker: true, Rollback: true, Strategy: "BLUE_GREEN"},
		ecssim.ServiceSpec{Breaker: true, Rollback: true, Express: true},
	)
}

// slowKind waits at a hook, gains tasks slowly or bakes. It fails as quickly as any other.
func slowKind(r *rand.Rand) ecssim.ServiceSpec {
	t := &ecssim.Timing{Rollout: rollout, Failure: rollout, FailedPrimary: rollout / 4, Rollback: rollout / 2}
	s := ecssim.ServiceSpec{Breaker: true, Rollback: true, Timing: t}
	switch r.IntN(3) {
	case 0:
		s.Hooks, t.Hook = true, timeout*3/2
	case 1:
		s.DesiredCount, t.Rollout = 10, 2*timeout
	default:
		t.Bake = pick(r, timeout*3/2, dayLongBake)
	}
	return s
}

func chooseStartFault(r *rand.Rand, services []*service) startFault {
	switch r.IntN(8) {
	case 0:
		operation := pick(r, "ListServiceDeployments", "DescribeServiceRevisions")
		return startFault{operation: operation, lasts: pick(r, 2*time.Second, 2*time.Second, 40*time.Second)}
	case 1:
		return startFault{operation: "DescribeTaskDefinition", service: pick(r, services...), lasts: pick(r, timeout/4, timeout*3/2)}
	}
	return startFault{}
}
