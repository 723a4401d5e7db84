package reconcile_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// panicking is an ECS with a bug that one family's revisions set off.
type panicking struct {
	reconcile.ECS
	family string
}

func (p panicking) Revision(ctx context.Context, ref string) (*reconcile.Revision, error) {
	if strings.Contains(ref, p.family) {
		panic("out of range")
	}
	return p.ECS.Revision(ctx, ref)
}

// scaling is an ECS whose deployments have always just been updated.
type scaling struct{ reconcile.ECS }

func (s scaling) Services(ctx context.Context, cluster string, names []string) (map[string]*reconcile.Service, error) {
	services, err := s.ECS.Services(ctx, cluster, names)
	for _, service := range services {
		service.Deployments[0].UpdatedAt = time.Now()
	}
	return services, err
}

func TestOneServiceDoesNotStopTheOthers(t *testing.T) {
	othersGoOn := func(w *world, code reconcile.Code, words string) {
		w.Helper()
		w.commit("web", "new")
		w.start()
		w.wait(timeout + settled)
		w.runs("app:1", "new")
		w.shows(w.daemon.Statuses(), "s000", code, words)
	}
	onlyFor := func(w *world, match func(ecssim.Request) bool, kind ecssim.FaultKind) {
		w.fleet(1)
		w.sim.SetFault(func(r ecssim.Request) ecssim.Fault {
			if match(r) {
				return ecssim.Fault{Kind: kind}
			}
			return ecssim.Fault{}
		})
	}
	tell(t, []story{
		{name: "a hung call", tell: func(w *world) {
			onlyFor(w, func(r ecssim.Request) bool { return strings.Contains(r.Resource, "s000") }, ecssim.Hang)
			othersGoOn(w, reconcile.CodeCallFailed, "no answer in 15s")
		}},
		{name: "a denial that takes its whole batch with it", tell: func(w *world) {
			onlyFor(w, func(r ecssim.Request) bool { return slices.Contains(r.Services, "s000") }, ecssim.Deny)
			othersGoOn(w, reconcile.CodeAccessDenied, "ecs:DescribeServices was denied")
		}},
		{name: "a denial that comes before any answer, in an apply", tell: func(w *world) {
			w.fleet(1)
			w.sim.SetFault(func(r ecssim.Request) ecssim.Fault {
				if slices.Contains(r.Services, "s000") {
					return ecssim.Fault{Kind: ecssim.Deny}
				}
				return ecssim.Fault{Delay: time.Second}
			})
			w.commit("web", "new")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
		}},
		{name: "a target that denies everything, in an apply", tell: func(w *world) {
			w.opts.Targets["shut"] = client(ecssim.New(ecssim.Options{Fault: func(ecssim.Request) ecssim.Fault { return ecssim.Fault{Kind: ecssim.Deny} }}))
			w.commit("far", "new", "target: shut")
			w.commit("web", "new")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
		}},
		{name: "a panic", tell: func(w *world) {
			w.fleet(1)
			w.opts.Targets[spec.DefaultTarget] = panicking{client(w.sim), "s000"}
			othersGoOn(w, reconcile.CodeInternalError, "out of range")
		}},
		{name: "a target that never answers", tell: func(w *world) {
			w.opts.Targets["dead"] = client(ecssim.New(ecssim.Options{Fault: func(ecssim.Request) ecssim.Fault { return ecssim.Fault{Kind: ecssim.Hang} }}))
			w.commit("far", "new", "target: dead")
			w.commit("web", "new")
			w.start()
			w.wait(4 * time.Second)
			w.is(reconcile.CodeHeldUntilCompared, "dead/prod/far")
			w.wait(timeout)
			w.runs("app:1", "new")
			w.equal("warnings", w.logs.FilterMessageSnippet("go on without dead/prod/far").Len(), 1)
		}},
	})
}

func TestLoop(t *testing.T) {
	tell(t, []story{
		{name: "a sweep is quiet again after our own rollout", tell: func(w *world) {
			w.fleet(24)
			w.deployed()
			w.wait(time.Second)
			w.sim.ResetCalls()
			w.wait(2 * time.Hour)
			w.equal("calls", w.sim.Counts(), map[string]int{"DescribeServices": 3 * 240})
		}},
		{name: "and stays quiet when the service scales", tell: func(w *world) {
			w.deployed()
			w.opts.Targets[spec.DefaultTarget] = scaling{client(w.sim)}
			w.start()
			w.wait(time.Second)
			w.sim.ResetCalls()
			w.wait(time.Minute)
			w.equal("calls", w.sim.Counts(), map[string]int{"DescribeServices": 2})
		}},
		{name: "sweeps longer than the interval neither pile up nor delay a commit", ecs: ecssim.Options{Quotas: true}, tell: func(w *world) {
			var took []time.Duration
			w.opts.Interval, w.opts.OnSweep = time.Second, func(_ string, d time.Duration) { took = append(took, d) }
			w.fleet(600)
			w.start()
			w.wait(2 * time.Minute)
			w.commit("web", "new")
			w.wait(3 * time.Second)
			w.runs("app:1", "new")
			w.equal("the heartbeat is recent", time.Since(w.daemon.Stats().Heartbeat) < time.Second, true)
			w.kill()
			// 61 calls at half of ECS's 20 a second.
			w.equal("a sweep takes what the quota allows", took[len(took)-1].Round(2*time.Second), 6*time.Second)
			w.equal("throttled", slices.ContainsFunc(w.sim.Calls(), func(c ecssim.Call) bool { return c.Code == "ThrottlingException" }), false)
		}},
		{name: "a service that is removed and added again during its pass has its rollout followed", tell: func(w *world) {
			w.commit("web", "new")
			r := w.fresh()
			w.race("RegisterTaskDefinition", func() { r.SetSpecs(reconcile.Specs{}); w.fetch(r) })
			w.must(second(r.Apply(w.Context(), reconcile.ApplyOptions{})))
			w.wrote("Register web:2", "Update web:2")
			w.equal("rollouts that succeeded", r.Stats().Succeeded, 1)
		}},
		{name: "Wake starts a sweep", tell: func(w *world) {
			w.opts.Interval, w.opts.Mode = time.Hour, spec.Observe
			w.start()
			w.wait(time.Second)
			w.handEdit()
			w.daemon.Wake()
			w.wait(time.Second)
			w.is(reconcile.CodeObserveMode)
		}},
		{name: "Apply gives up on an error that lasts", tell: func(w *world) {
			w.always("DescribeServices", ecssim.Fault{Kind: ecssim.ServerError})
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeCallFailed)
		}},
		{name: "Apply that runs out of time says how far it got", tell: func(w *world) {
			w.commit("web", "new")
			ctx, cancel := context.WithTimeout(w.Context(), 10*time.Second)
			defer cancel()
			statuses, err := w.fresh().Apply(ctx, reconcile.ApplyOptions{})
			w.equal("deadline", errors.Is(err, context.DeadlineExceeded), true)
			w.shows(statuses, "web", reconcile.CodeRolloutInProgress)
		}},
		{name: "Apply follows Plan, and reads no revision twice but the one it builds on", tell: func(w *world) {
			w.fleet(9)
			w.commit("web", "new")
			r := w.fresh()
			w.must(second(r.Plan(w.Context())))
			w.sim.ResetCalls()
			statuses, err := r.Apply(w.Context(), reconcile.ApplyOptions{})
			w.must(err)
			w.shows(statuses, "web", reconcile.CodeMatchesSpec)
			w.equal("reads: the live revision's tags, and the family's latest", w.sim.Counts()["DescribeTaskDefinition"], 2)
		}},
	})
}
