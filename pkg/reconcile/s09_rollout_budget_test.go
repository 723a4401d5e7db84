package reconcile_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func TestS9ABadCommitStaysSmall(t *testing.T) {
	halted := func(w *world) []string {
		w.Helper()
		w.opts.Rollouts = reconcile.Rollouts{MaxConcurrent: 1, HaltAfterFailures: 2}
		names := w.fleet(30)
		w.commitAll(names, "broken")
		w.start()
		w.wait(time.Hour)
		w.equal("rollouts", len(w.rollouts(names)), 2)
		return names
	}
	sentAgain := func(w *world) {
		w.commit("web", "broken")
		w.start()
		w.wait(10 * time.Second)
		w.handEdit()
		w.pointAt("web:2")
	}
	tell(t, []story{
		{name: "at most three at once, across a restart", tell: func(w *world) {
			names := w.fleet(25)
			w.commitAll(names, "new")
			w.start()
			w.wait(150 * time.Second)
			w.start()
			w.wait(10 * time.Minute)
			w.equal("rollouts and most at once", []int{len(w.rollouts(names)), mostAtOnce(w.rollouts(names))}, []int{25, 3})
		}},
		{name: "a rollout keeps its slot through a lost reply and a stale read", tell: func(w *world) {
			w.opts.Rollouts = reconcile.Rollouts{MaxConcurrent: 1}
			others := w.fleet(1)
			w.start()
			w.wait(time.Minute)
			w.before("UpdateService", func() ecssim.Fault {
				// Its answers are from before the edit, and so show nothing to do.
				w.always("DescribeServices", ecssim.Fault{Kind: ecssim.Stale, Age: 3 * time.Minute})
				w.commitAll(others, "new")
				return ecssim.Fault{Kind: ecssim.LostReply}
			})
			w.handEdit()
			for w.updates() == 0 {
				w.wait(time.Second)
			}
			w.wait(10 * time.Second)
			w.equal("rollouts on the other", len(w.rollouts(others)), 0)
		}},
		{name: "no-wait keeps the limit, and returns once all are sent", tell: func(w *world) {
			names := w.fleet(5)
			w.commitAll(names, "new")
			statuses := w.apply(reconcile.ApplyOptions{NoWait: true})
			w.equal("sent, at once, still rolling", []int{len(w.rollouts(names)), mostAtOnce(w.rollouts(names)), len(inState(statuses, reconcile.RollingOut))}, []int{5, 3, 2})
		}},
		{name: "failures halt the rest, restart or not, and a plan says so", tell: func(w *world) {
			names := halted(w)
			w.start()
			w.wait(time.Hour)
			w.equal("rollouts", len(w.rollouts(names)), 2)
			for _, statuses := range [][]reconcile.Status{w.daemon.Statuses(), w.plan(), w.apply(reconcile.ApplyOptions{})} {
				failed, waiting := inState(statuses, reconcile.Failed), inState(statuses, reconcile.Waiting)
				w.equal("waiting", len(waiting), 28)
				w.shows(statuses, waiting[0].Key.Name, reconcile.CodeHeldByHalt, failed[0].Key.Name, failed[1].Key.Name)
			}
		}},
		{name: "with the defaults, a bad template reaches three services", tell: func(w *world) {
			names := w.fleet(10)
			w.commitAll(names, "broken")
			w.sim.SetFault(func(r ecssim.Request) ecssim.Fault { // so that they fail one after another
				if r.Operation == "UpdateService" {
					return ecssim.Fault{Delay: time.Duration(r.Service[3]-'0') * 1400 * time.Millisecond}
				}
				return ecssim.Fault{}
			})
			w.apply(reconcile.ApplyOptions{})
			w.equal("rollouts", len(w.rollouts(names)), 3)
		}},
		{name: "a rollout of ours that someone sent again takes a slot", tell: func(w *world) {
			w.opts.Rollouts = reconcile.Rollouts{MaxConcurrent: 1, HaltAfterFailures: 1}
			names := w.fleet(1)
			sentAgain(w)
			w.kill()
			w.commitAll(names, "new")
			w.start()
			w.wait(10 * time.Second)
			w.shows(w.daemon.Statuses(), names[0], reconcile.CodeHeldByLimit)
		}},
		{name: "if that one fails, a halt does not hold its fix", service: noRollback, tell: func(w *world) {
			w.opts.Rollouts = reconcile.Rollouts{MaxConcurrent: 2, HaltAfterFailures: 1}
			w.commitAll(w.fleet(1), "broken")
			sentAgain(w)
			w.wait(timeout + settled)
			w.commit("web", "fixed")
			w.wait(settled)
			w.runs("app:1", "fixed")
		}},
		{name: "a bake gives up its slot, in the next process too", tell: func(w *world) {
			w.opts.Rollouts.MaxConcurrent = 1
			w.create("baking", ecssim.ServiceSpec{Strategy: "BLUE_GREEN", Timing: &ecssim.Timing{Rollout: time.Minute, Bake: 24 * time.Hour}})
			w.commit("baking", "new")
			w.start()
			w.wait(time.Minute)
			w.commit("web", "hotfix")
			w.wait(timeout - time.Minute)
			w.is(reconcile.CodeHeldByLimit)
			w.wait(settled)
			w.runs("app:1", "hotfix")
			w.kill()
			w.commit("web", "again")
			w.start()
			w.wait(time.Minute)
			w.runs("app:1", "again")
			w.shows(w.daemon.Statuses(), "baking", reconcile.CodeRolloutInProgress)
		}},
		{name: "a fix lifts the halt", tell: func(w *world) {
			w.commitAll(halted(w), "fixed")
			w.wait(time.Hour)
			w.equal("in sync", len(inState(w.daemon.Statuses(), reconcile.InSync)), 31)
		}},
		{name: "so does pausing one that failed", tell: func(w *world) {
			names := halted(w)
			failed := inState(w.daemon.Statuses(), reconcile.Failed)[0].Key.Name
			w.must(w.sim.TagService("oncall", "prod", failed, map[string]string{reconcile.PauseTag: "true"}))
			w.wait(time.Hour)
			w.equal("rollouts", len(w.rollouts(names)), 3)
		}},
		{name: "a failed service can be fixed while the rest are halted", tell: func(w *world) {
			w.opts.Rollouts.HaltAfterFailures = 1
			w.commitAll(append(w.fleet(2), "web"), "broken")
			w.start()
			w.wait(settled)
			w.commit("web", "fixed")
			w.wait(settled)
			w.runs("app:1", "fixed")
		}},
		{name: "every service is read before any is written", tell: func(w *world) {
			w.commit(w.fleet(200)[0], "new")
			w.start()
			w.wait(settled)
			calls := slices.DeleteFunc(w.sim.Calls(), func(c ecssim.Call) bool { return c.Direct })
			before := calls[:slices.IndexFunc(calls, func(c ecssim.Call) bool { return c.IsWrite() })]
			read := map[string]bool{}
			for _, c := range before {
				if strings.HasSuffix(c.Resource, ":1") {
					read[c.Resource] = true
				}
			}
			w.equal("live revisions read first", len(read), 201)
		}},
		{name: "a halt holds when ECS was down at the start", tell: func(w *world) {
			names := halted(w)
			w.always("DescribeServices", ecssim.Fault{Kind: ecssim.ServerError})
			w.start()
			w.wait(settled)
			// What failed is slow to be read.
			w.sim.SetFault(func(r ecssim.Request) ecssim.Fault {
				if r.Operation == "ListServiceDeployments" && len(w.sim.Deployments("prod", r.Service)) > 1 {
					return ecssim.Fault{Delay: 10 * time.Second}
				}
				return ecssim.Fault{}
			})
			w.wait(time.Hour)
			w.equal("rollouts", len(w.rollouts(names)), 2)
		}},
		{name: "our own service goes last", tell: func(w *world) {
			names := w.fleet(7)
			w.opts.IsSelf = func(s *reconcile.Service) bool { return s.Name == names[0] }
			w.start()
			w.wait(time.Second)
			w.commitAll(names, "new")
			w.wait(time.Hour)
			own := w.rollouts(names[:1])[0]
			for _, other := range w.rollouts(names[1:]) {
				w.equal("ours began before another ended", own.CreatedAt.Before(other.EndedAt), false)
			}
		}},
	})
}
