package reconcile_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func TestS9AHaltHolds(t *testing.T) {
	// halted has a bad commit fail on the last two of six services, so that no order of reading favours them.
	halted := func(w *world) (failed, others []string) {
		w.Helper()
		w.opts.Rollouts = reconcile.Rollouts{MaxConcurrent: 2, HaltAfterFailures: 2}
		names := w.fleet(6)
		others, failed = names[:4], names[4:]
		w.commitAll(failed, "broken")
		w.start()
		w.wait(settled)
		w.commitAll(others, "broken")
		w.wait(settled)
		return failed, others
	}
	holds := func(w *world, others []string) {
		w.Helper()
		w.wait(10 * time.Minute)
		w.equal("rollouts on the others", len(w.rollouts(others)), 0)
	}
	deployImage := func(w *world, name string) {
		w.must(second(w.sim.Deploy("ci", "prod", name, ecssim.Deploy{Edit: ecssim.Edit{Image: "app:2", DropTags: true}})))
	}
	setTypo := func(w *world, names []string, from, to string) {
		daemon := w.daemon
		w.daemon = nil
		for _, name := range names {
			w.write(name, strings.Replace(w.files[name], from, to, 1))
		}
		w.daemon = daemon
	}
	tell(t, underBothPolicies([]story{
		{name: "an image deploy earns one service another try", tell: func(w *world) {
			failed, others := halted(w)
			deployImage(w, failed[0])
			holds(w, others)
			w.equal("deployments: ours, CI's and ours", len(w.rollouts(failed[:1])), 3)
		}},
		{name: "with restarts at each step", tell: func(w *world) {
			failed, others := halted(w)
			deployImage(w, failed[0])
			for range 10 {
				w.start()
				w.wait(20 * time.Second)
			}
			holds(w, others)
		}},
		{name: "so does another bad spec", tell: func(w *world) {
			failed, others := halted(w)
			w.kill()
			w.commitAll(failed, "broken2")
			w.start()
			holds(w, others)
			w.equal("tries", len(w.rollouts(failed)), 4)
		}},
		{name: "a revert does not lift it while the service is stuck on what failed", service: noRollback, tell: func(w *world) {
			w.opts.Rollouts = reconcile.Rollouts{HaltAfterFailures: 1}
			others := w.fleet(1)
			w.commit("web", "broken")
			w.apply(reconcile.ApplyOptions{})
			w.commit("web", "old", "task: {cpu: 512}")
			w.commitAll(others, "new")
			w.shows(w.plan(), others[0], reconcile.CodeHeldByHalt)
		}},
		{name: "after a restart with a typo in every spec", tell: func(w *world) {
			failed, others := halted(w)
			all := slices.Concat(others, failed)
			setTypo(w, all, "memory", "memroy")
			w.start()
			w.wait(settled)
			setTypo(w, all, "memroy", "memory")
			w.fetch(w.daemon)
			holds(w, others)
		}},
		{name: "or in only those that failed", tell: func(w *world) {
			failed, others := halted(w)
			setTypo(w, failed, "memory", "memroy")
			w.start()
			holds(w, others)
		}},
		{name: "when the services appear after the start", tell: func(w *world) {
			_, others := halted(w)
			files := w.files
			w.files = map[string]string{"web": files["web"]}
			w.start()
			w.wait(settled)
			w.mu.Lock()
			w.files = files
			w.mu.Unlock()
			w.sim.SetFault(func(r ecssim.Request) ecssim.Fault {
				if r.Operation == "DescribeTaskDefinition" && !slices.Contains(others, r.Family) {
					return ecssim.Fault{Delay: 10 * time.Second}
				}
				return ecssim.Fault{}
			})
			holds(w, others)
		}},
		{name: "while one that failed cannot be read, in the daemon and in an apply", tell: func(w *world) {
			failed, others := halted(w)
			unreadableFor := func(d time.Duration) {
				until := time.Now().Add(d)
				w.sim.SetFault(func(r ecssim.Request) ecssim.Fault {
					if slices.Contains(r.Services, failed[0]) && time.Now().Before(until) {
						return ecssim.Fault{Kind: ecssim.Deny}
					}
					return ecssim.Fault{}
				})
			}
			unreadableFor(5 * time.Minute)
			w.start()
			holds(w, others)
			w.kill()
			unreadableFor(5 * time.Minute)
			w.shows(w.apply(reconcile.ApplyOptions{}), others[0], reconcile.CodeHeldByHalt)
		}},
		{name: "until a service is no longer enforced", tell: func(w *world) {
			failed, others := halted(w)
			w.commit(failed[0], "broken", "mode: observe")
			w.wait(time.Minute)
			w.equal("rollouts on the others", len(w.rollouts(others)), 2)
		}},
		{name: "a revert ends it, for the next process too", tell: func(w *world) {
			failed, others := halted(w)
			w.commitAll(slices.Concat(failed, others), "old")
			w.wait(settled)
			w.kill()
			for _, name := range slices.Concat(failed, others) {
				w.commit(name, "old", "task: {cpu: 512}")
			}
			w.shows(w.plan(), others[0], reconcile.CodeChangePending)
		}},
	}))
}

func TestS9AServiceWhoseLiveRevisionIsNotFoundIsNotCompared(t *testing.T) {
	// A stale description shows a revision that has since been deregistered.
	stale := func(w *world) []string {
		w.opts.Rollouts = reconcile.Rollouts{HaltAfterFailures: 1}
		others := w.fleet(1)
		w.rolledBack()
		w.kill()
		w.commitAll(others, "new")
		w.before("DescribeServices", func() ecssim.Fault { return ecssim.Fault{Kind: ecssim.Stale, Age: settled - 30*time.Second} })
		return others
	}
	ecs := ecssim.Options{Quirks: ecssim.Quirks{ForgetUnusedInactive: true}}
	tell(t, []story{
		{name: "in the daemon", ecs: ecs, tell: func(w *world) {
			others := stale(w)
			w.start()
			w.wait(settled)
			w.shows(w.daemon.Statuses(), others[0], reconcile.CodeHeldByHalt)
		}},
		{name: "in an apply", ecs: ecs, tell: func(w *world) {
			others := stale(w)
			w.shows(w.apply(reconcile.ApplyOptions{}), others[0], reconcile.CodeHeldByHalt)
		}},
	})
}

func TestS9AFailureCountsWhileADeployIsPutBack(t *testing.T) {
	tell(t, []story{{name: "in a new process", ecs: ecssim.Options{DenyServiceTags: true}, service: noRollback, tell: func(w *world) {
		w.opts.Rollouts = reconcile.Rollouts{HaltAfterFailures: 1}
		others := w.fleet(1)
		w.commit("web", "broken")
		w.race("UpdateService", func() { w.ci("app:2") })
		w.crashAfter("UpdateService")
		w.wait(settled)
		w.commitAll(others, "new")
		w.always("UpdateService", ecssim.Fault{Kind: ecssim.Throttle})
		w.start()
		w.wait(10 * time.Second)
		w.shows(w.daemon.Statuses(), others[0], reconcile.CodeHeldByHalt)
	}}})
}

func TestS9HistoryThatLagsShowsNoServiceAsCompared(t *testing.T) {
	tell(t, []story{{name: "it lacks our failure, and the deploy after it", ecs: ecssim.Options{DenyServiceTags: true}, service: noRollback, tell: func(w *world) {
		w.opts.Rollouts = reconcile.Rollouts{HaltAfterFailures: 1}
		others := w.fleet(1)
		w.commit("web", "broken")
		w.crashAfter("UpdateService")
		w.wait(rolloutTakes + 5*time.Second)
		w.pointAt("web:1")
		w.wait(rolloutTakes + 5*time.Second)
		w.commitAll(others, "new")
		w.always("ListServiceDeployments", ecssim.Fault{Kind: ecssim.Stale, Age: 90 * time.Second})
		w.start()
		w.wait(settled)
		w.shows(w.daemon.Statuses(), others[0], reconcile.CodeHeldByHalt)
	}}})
}

func TestS9ABadImageOnARevisionOfOursThatHasRunHaltsNothing(t *testing.T) {
	tell(t, []story{{name: "on-call had just gone back to it", ecs: ecssim.Options{DenyServiceTags: true}, tell: func(w *world) {
		w.opts.Rollouts = reconcile.Rollouts{HaltAfterFailures: 1}
		other := w.fleet(1)[0]
		w.deployed()
		w.pointAt("web:1")
		w.wait(settled)
		w.pointAt("web:2")
		w.wait(time.Second)
		w.ci("app:broken")
		w.wait(settled)
		w.commit(other, "new")
		w.wait(settled)
		w.shows(w.daemon.Statuses(), other, reconcile.CodeMatchesSpec)
	}}, {name: "a deploy interrupts ECS's rollback to it, and a new process has no history", ecs: ecssim.Options{History: ecssim.HistoryDenied}, tell: func(w *world) {
		w.opts.Rollouts = reconcile.Rollouts{HaltAfterFailures: 1}
		other := w.fleet(1)[0]
		w.deployed()
		w.kill()
		w.ci("app:broken")
		for isRollingBack := false; !isRollingBack; w.wait(time.Second) {
			service, _ := w.sim.Service("prod", "web")
			isRollingBack = strings.HasSuffix(service.Primary.ARN, "/web:2")
		}
		w.must(second(w.sim.Deploy("ci", "prod", "web", ecssim.Deploy{Edit: ecssim.Edit{Image: "app:2"}})))
		w.commit("web", "newer", "mode: manual")
		w.commit(other, "new")
		w.start()
		w.wait(settled)
		w.shows(w.daemon.Statuses(), other, reconcile.CodeMatchesSpec)
	}}})
}

func TestS9AFailureThatNobodySawHaltsAfterAShortDenialOfHistory(t *testing.T) {
	tell(t, underBothPolicies([]story{{name: "though that service asks for no slot", tell: func(w *world) {
		w.opts.Rollouts = reconcile.Rollouts{HaltAfterFailures: 1}
		others := w.fleet(3)
		w.commit("web", "broken")
		w.crashAfter("UpdateService")
		w.wait(settled)
		w.commitAll(others, "broken")
		w.commit("web", "broken", "mode: manual")
		w.sim.SetHistory(ecssim.HistoryDenied)
		w.start()
		w.wait(30 * time.Second)
		w.sim.SetHistory(ecssim.HistoryAvailable)
		w.wait(settled)
		w.equal("rollouts", len(w.rollouts(others)), 0)
		w.shows(w.daemon.Statuses(), others[0], reconcile.CodeHeldByHalt)
	}}}))
}

func TestS9ABadImageOnAChangeThatHasRunAsACloneHaltsNothing(t *testing.T) {
	tell(t, underBothPolicies([]story{{name: "though our own revision was superseded", tell: func(w *world) {
		w.opts.Rollouts = reconcile.Rollouts{HaltAfterFailures: 1}
		other := w.fleet(1)[0]
		w.commit("web", "new")
		w.start()
		w.wait(20 * time.Second)
		w.ci("app:2")
		w.wait(settled)
		w.pointAt("web:1")
		w.wait(settled)
		w.must(second(w.sim.Deploy("ci", "prod", "web", ecssim.Deploy{Edit: ecssim.Edit{Image: "app:broken", DropTags: true}, FromLatest: true})))
		w.wait(settled)
		w.commit(other, "new")
		w.wait(settled)
		w.is(reconcile.CodeManualRollback)
		w.shows(w.daemon.Statuses(), other, reconcile.CodeMatchesSpec)
	}}}))
}
