package reconcile_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

const soak = 10 * time.Minute

// staged makes web the first wave, and returns one service of the last.
func (w *world) staged() (prod string) {
	w.opts.Waves = []reconcile.Wave{{Name: "staging", Soak: soak, Includes: func(s *spec.Service) bool { return s.Key.Name == "web" }}}
	return w.fleet(1)[0]
}

// held checks that a wave holds a service, which has had no rollout.
func (w *world) held(name string, words ...string) reconcile.Status {
	w.Helper()
	w.equal("rollouts on "+name, len(w.rollouts([]string{name})), 0)
	return w.shows(w.daemon.Statuses(), name, reconcile.CodeHeldByWave, words...)
}

// followed checks that a service's one rollout began within seconds of the end of a soak.
func (w *world) followed(name string, earlier ecssim.Deployment) {
	w.Helper()
	rollouts := w.rollouts([]string{name})
	w.equal("rollouts on "+name, len(rollouts), 1)
	if after := rollouts[0].CreatedAt.Sub(earlier.EndedAt); after < soak || after > soak+10*time.Second {
		w.Fatalf("%s began %s after the earlier wave had finished; want %s", name, after, soak)
	}
}

func (w *world) setTaskMemory(name, value string) { w.commit(name, value, "task: {memory: 512}") }

func TestS14AChangeSoaksInEarlierWavesFirst(t *testing.T) {
	both := func(w *world, value string) (prod string) {
		prod = w.staged()
		w.commitAll([]string{"web", prod}, value)
		w.start()
		return prod
	}
	restartedOften := func(w *world) {
		prod := both(w, "new")
		for range 50 {
			w.wait(17 * time.Second)
			w.start()
		}
		w.followed(prod, w.rollouts([]string{"web"})[0])
	}
	tell(t, []story{
		{name: "in order", tell: func(w *world) {
			prod := both(w, "new")
			w.wait(40 * time.Second)
			w.held(prod, `"staging"`, "yet to finish on prod/web")
			w.wait(settled)
			first, s := w.rollouts([]string{"web"})[0], w.held(prod, "soaking")
			w.equal("wave", fmt.Sprint(s.Wave, s.WaveNumber, s.EarlierWaveStuck), "others2 false")
			w.equal("it is held until the soak ends", s.HeldUntil.Sub(first.EndedAt.Add(soak)).Abs() < 2*time.Second, true)
			w.equal("the end of the soak", w.is(reconcile.CodeMatchesSpec).SoakUntil.Sub(s.HeldUntil).Abs() < time.Second, true)
			w.wait(soak)
			w.followed(prod, first)
		}},
		{name: "with a restart every few seconds", tell: restartedOften},
		{name: "and no history", ecs: ecssim.Options{History: ecssim.HistoryDenied}, tell: restartedOften},
		{name: "and ECS's clock ahead", ecs: ecssim.Options{ClockOffset: 3 * time.Minute}, tell: func(w *world) {
			prod := both(w, "new")
			w.wait(2 * soak)
			after := w.rollouts([]string{prod})[0].CreatedAt.Sub(w.rollouts([]string{"web"})[0].EndedAt)
			w.equal("within the second to which its clock is known", (after-soak).Abs() < 5*time.Second, true)
		}},
		{name: "a soak costs no call but the sweep's", tell: func(w *world) {
			both(w, "new")
			w.wait(3 * time.Minute)
			w.sim.ResetCalls()
			w.wait(settled)
			w.equal("calls", w.sim.Counts(), map[string]int{"DescribeServices": 10})
		}},
		{name: "an image deploy neither hides a soak nor makes it longer", tell: func(w *world) {
			prod := both(w, "new")
			w.wait(settled)
			w.ci("app:2")
			w.wait(2 * time.Minute)
			w.start()
			w.wait(soak)
			w.followed(prod, w.rollouts([]string{"web"})[0])
		}},
		{name: "nor do more of them than are remembered", ecs: ecssim.Options{History: ecssim.HistoryDenied, Timing: ecssim.Timing{Rollout: 10 * time.Second}}, tell: func(w *world) {
			prod := both(w, "new")
			for i := range 24 {
				w.wait(35 * time.Second)
				w.ci(fmt.Sprint("app:", i+2))
			}
			w.followed(prod, w.rollouts([]string{"web"})[0])
		}},
		{name: "a clone that supersedes our rollout soaks from its own end", tell: func(w *world) {
			prod := both(w, "new")
			w.wait(30 * time.Second)
			w.ci("app:2")
			w.wait(2 * soak)
			w.followed(prod, w.rollouts([]string{"web"})[1])
		}},
		{name: "a rollback in the last seconds of the soak", tell: func(w *world) {
			prod := both(w, "new")
			w.wait(rolloutTakes + soak - 2*time.Second)
			w.pointAt("web:1")
			w.wait(time.Hour)
			w.equal("stuck", w.held(prod, "prod/web (contested)").EarlierWaveStuck, true)
		}},
		{name: "the base containers have different names", tell: func(w *world) {
			prod := w.staged()
			w.must(second(w.sim.Deploy("ci", "prod", "web", ecssim.Deploy{Edit: ecssim.Edit{ContainerFields: map[string]json.RawMessage{"name": []byte(`"main"`)}}})))
			w.wait(time.Hour)
			w.commitAll([]string{"web", prod}, "broken")
			w.write("web", strings.Replace(w.files["web"], "name: app", "name: main", 1))
			w.start()
			w.wait(time.Hour)
			w.held(prod, "prod/web (failed)")
		}},
		{name: "a new service has nothing to soak", tell: func(w *world) {
			w.opts.Waves = []reconcile.Wave{{Name: "staging", Soak: soak, Includes: func(s *spec.Service) bool { return s.Key.Name == "new" }}}
			w.must(second(w.sim.CreateService("terraform", ecssim.ServiceSpec{Cluster: "prod", Name: "new", TaskDefinition: "web:1"})))
			w.commit("new", "old")
			w.wait(2 * rolloutTakes)
			w.deployed()
		}},
		{name: "apply waits for the soak", tell: func(w *world) {
			prod := w.staged()
			w.commitAll([]string{"web", prod}, "new")
			w.shows(w.plan(), prod, reconcile.CodeHeldByWave, "yet to finish")
			w.shows(w.apply(reconcile.ApplyOptions{}), prod, reconcile.CodeMatchesSpec)
			w.followed(prod, w.rollouts([]string{"web"})[0])
		}},
		{name: "but not if nothing is held by it", tell: func(w *world) {
			w.staged()
			w.commit("web", "new")
			began := time.Now()
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
			w.equal("it ends with the rollout", time.Since(began) < 2*rolloutTakes, true)
		}},
		{name: "our own service in the first wave does not wait for the later ones", tell: func(w *world) {
			w.opts.IsSelf = func(s *reconcile.Service) bool { return s.Name == "web" }
			prod := both(w, "new")
			w.wait(2 * soak)
			w.followed(prod, w.rollouts([]string{"web"})[0])
		}},
		{name: "a wave's own limit", tell: func(w *world) {
			names := w.fleet(4)
			w.opts.Waves = []reconcile.Wave{{Name: "prod", MaxConcurrent: 1}}
			w.commitAll(names, "new")
			w.equal("in sync", len(inState(w.apply(reconcile.ApplyOptions{}), reconcile.InSync)), 5)
			w.equal("rollouts at once", mostAtOnce(w.rollouts(names)), 1)
		}},
	})
}

func TestS14WhatHoldsALaterWave(t *testing.T) {
	// keepsOut has something happen to staging, and checks what it does to a change to the same field and to another.
	keepsOut := func(happen func(*world), word string, holdsAll bool) func(*world) {
		return func(w *world) {
			prod := w.staged()
			w.create("other", guarded)
			happen(w)
			w.commit(prod, "new")
			w.setTaskMemory("other", "old")
			for range 3 {
				w.start()
				w.wait(2 * soak)
			}
			w.equal("stuck", w.held(prod, word).EarlierWaveStuck, true)
			if holdsAll {
				w.held("other", word)
			} else {
				w.shows(w.daemon.Statuses(), "other", reconcile.CodeMatchesSpec)
			}
			w.shows(w.plan(), prod, reconcile.CodeHeldByWave, word)
			w.shows(w.apply(reconcile.ApplyOptions{}), prod, reconcile.CodeHeldByWave, word)

			w.sim.SetFault(nil)
			w.must(w.sim.UntagService("oncall", "prod", "web", reconcile.PauseTag))
			w.commit("web", "new")
			w.wait(time.Hour)
			w.equal("in sync once the cause is gone", len(inState(w.daemon.Statuses(), reconcile.InSync)), 3)
		}
	}
	holdsNothing := func(happen func(*world)) func(*world) {
		return func(w *world) {
			prod := w.staged()
			happen(w)
			w.commit(prod, "new")
			w.shows(w.apply(reconcile.ApplyOptions{}), prod, reconcile.CodeMatchesSpec)
		}
	}
	fails := func(w *world) { w.commit("web", "broken") }
	tell(t, underBothPolicies([]story{
		{name: "a failure", tell: keepsOut(fails, "prod/web (failed)", false)},
		{name: "a failure that is not rolled back", service: noRollback, tell: keepsOut(fails, "prod/web (failed)", false)},
		{name: "a paused service", tell: keepsOut(func(w *world) {
			w.commit("web", "new")
			w.must(w.sim.TagService("oncall", "prod", "web", map[string]string{reconcile.PauseTag: "true"}))
		}, "prod/web (paused)", false)},
		{name: "a manual one", tell: keepsOut(func(w *world) { w.commit("web", "new", "mode: manual") }, "prod/web (manual)", false)},
		{name: "an invalid one", tell: keepsOut(func(w *world) { w.commit("web", "new", "typo: 1") }, "prod/web (invalid)", true)},
		{name: "one that cannot be read", tell: keepsOut(func(w *world) {
			w.sim.SetFault(func(r ecssim.Request) (fault ecssim.Fault) {
				if r.Operation == "DescribeTaskDefinition" && strings.Contains(string(r.Body), "web:") {
					fault.Kind = ecssim.Deny
				}
				return fault
			})
		}, "prod/web (error)", true)},
		{name: "not an observed one", tell: holdsNothing(func(w *world) { w.commit("web", "new", "mode: observe") })},
		{name: "nor one that another controller deploys", service: &ecssim.ServiceSpec{Controller: "CODE_DEPLOY"}, tell: holdsNothing(func(w *world) { w.commit("web", "new") })},
		{name: "nor a missing one", tell: holdsNothing(func(w *world) { w.must(w.sim.SetServiceStatus("terraform", "prod", "web", "INACTIVE")) })},
		{name: "nor an image deploy that fails", service: noRollback, tell: holdsNothing(func(w *world) { w.ci("app:broken"); w.wait(settled) })},
	}))
}

func TestS14PathsUnderEachOtherAreAlike(t *testing.T) {
	const sidecar = "extraContainers: [{name: proxy, memory: 64, image: 'proxy:%s'}]"
	// The first wave adds the container, and the last only changes its image, or the other way round.
	run := func(hasIt string) func(*world) {
		return func(w *world) {
			names := []string{"web", w.fleet(1)[0]}
			w.commit(hasIt, "old", fmt.Sprintf(sidecar, "1"))
			w.apply(reconcile.ApplyOptions{})
			w.wait(time.Hour)
			w.opts.Waves = []reconcile.Wave{{Name: "staging", Includes: func(s *spec.Service) bool { return s.Key.Name == "web" }}}
			for _, name := range names {
				w.commit(name, "old", fmt.Sprintf(sidecar, "broken"))
			}
			w.shows(w.apply(reconcile.ApplyOptions{}), names[1], reconcile.CodeHeldByWave, "prod/web (failed)")
		}
	}
	tell(t, []story{{name: "the earlier is under the later", tell: run("web")}, {name: "the later is under the earlier", tell: run("s000")}})
}

func TestS14Lookups(t *testing.T) {
	// The later wave's value is read again first, while the earlier one's is still cached.
	changeBoth := func(w *world) (prod string) {
		prod = w.staged()
		w.sim.PutParameter("/web", "old")
		w.sim.PutParameter("/"+prod, "old")
		w.lookUp(prod, "/"+prod)
		w.start()
		w.wait(3 * time.Minute)
		w.lookUp("web", "/web")
		w.wait(time.Minute)
		w.sim.PutParameter("/web", "new")
		w.sim.PutParameter("/"+prod, "new")
		return prod
	}
	tell(t, []story{
		{name: "those of earlier waves are read again first", tell: func(w *world) {
			prod := changeBoth(w)
			w.wait(2 * soak)
			w.followed(prod, w.rollouts([]string{"web"})[0])
		}},
		{name: "and hold it while they cannot be", tell: func(w *world) {
			prod := changeBoth(w)
			w.sim.SetFault(func(r ecssim.Request) (fault ecssim.Fault) {
				if r.Operation == "GetParameters" && strings.Contains(string(r.Body), "/web") {
					fault.Kind = ecssim.Deny
				}
				return fault
			})
			w.wait(time.Hour)
			w.held(prod, "prod/web (error)")
			w.sim.SetFault(nil)
			w.wait(2 * soak)
			w.followed(prod, w.rollouts([]string{"web"})[0])
		}},
	})
}

func TestS14OtherProcesses(t *testing.T) {
	// shard runs a daemon that manages all but web.
	shard := func(w *world, sourceError string) (events *[]reconcile.Event) {
		events = new([]reconcile.Event)
		opts := w.opts
		opts.Rollouts.HaltAfterFailures, opts.OnEvent = 1, func(e reconcile.Event) { *events = append(*events, e) }
		r, all := reconcile.New(opts), w.load()
		isWeb := func(s *spec.Service) bool { return s.Key.Name == "web" }
		i := slices.IndexFunc(all, isWeb)
		r.SetSpecs(reconcile.Specs{EarlierWaves: all[i : i+1], Services: slices.DeleteFunc(slices.Clone(all), isWeb), SourceError: sourceError})
		ctx, cancel := context.WithTimeout(w.Context(), time.Hour)
		defer cancel()
		r.Run(ctx)
		w.daemon = r
		return events
	}
	tell(t, []story{
		{name: "an earlier wave is read, and never written", tell: func(w *world) {
			prod := w.staged()
			w.commitAll([]string{"web", prod}, "new")
			time.AfterFunc(time.Minute, w.handEdit)
			for _, e := range *shard(w, "") {
				w.equal("an event's service", e.Key.Name, prod)
			}
			w.held(prod, "yet to finish on prod/web")
			w.equal("statuses and services", []int{len(w.daemon.Statuses()), w.daemon.Stats().Services}, []int{1, 1})
			w.wrote()
		}},
		{name: "it is followed", tell: func(w *world) {
			prod := w.staged()
			w.commitAll([]string{"web", prod}, "new")
			staging := w.otherCopy()
			staging.commit("web", "new")
			staging.start()
			defer staging.kill()
			shard(w, "")
			w.followed(prod, w.rollouts([]string{"web"})[0])
		}},
		{name: "its failure does not count towards a halt", tell: func(w *world) {
			prod := w.staged()
			w.commit("web", "broken")
			w.apply(reconcile.ApplyOptions{})
			w.setTaskMemory(prod, "old")
			shard(w, "")
			w.shows(w.daemon.Statuses(), prod, reconcile.CodeMatchesSpec)
		}},
		{name: "an error that belongs to no service", tell: func(w *world) {
			prod := w.staged()
			w.commit(prod, "new")
			shard(w, "x.yaml:1: bad")
			w.held(prod, "x.yaml:1: bad")
			w.opts.Named = true
			shard(w, "x.yaml:1: bad")
			w.shows(w.daemon.Statuses(), prod, reconcile.CodeMatchesSpec)
		}},
	})
}

func TestWindows(t *testing.T) {
	// closedFor has the window open after a time, and then for an hour each day.
	closedFor := func(w *world, d time.Duration) (opens time.Time) {
		opens = time.Now().Add(d)
		w.opts.Waves = []reconcile.Wave{{Name: "prod", NextWindow: func(t time.Time) time.Time {
			start := opens
			for !t.Before(start.Add(time.Hour)) {
				start = start.Add(24 * time.Hour)
			}
			return slices.MaxFunc([]time.Time{t, start}, time.Time.Compare)
		}}}
		return opens
	}
	tell(t, []story{
		{name: "a change starts when the window opens", tell: func(w *world) {
			opens := closedFor(w, time.Hour+7*time.Second)
			w.commit("web", "new")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeHeldByWindow, `"prod"`)
			w.start()
			w.wait(time.Until(opens) - time.Millisecond)
			w.equal("held until", w.is(reconcile.CodeHeldByWindow).HeldUntil, opens)
			w.wrote()
			w.wait(time.Second)
			w.wrote("Register web:2", "Update web:2")
		}},
		{name: "one whose turn comes after it has closed waits for the next", tell: func(w *world) {
			closedFor(w, 30*time.Second-time.Hour)
			names := w.fleet(4)
			w.commitAll(names, "new")
			w.start()
			w.wait(time.Hour)
			w.equal("rollouts", len(w.rollouts(names)), 3)
			w.wait(23 * time.Hour)
			w.equal("rollouts", len(w.rollouts(names)), 4)
		}},
		{name: "a deploy is put back after it has closed", tell: func(w *world) {
			closedFor(w, time.Minute-time.Hour)
			w.commit("web", "new")
			w.race("UpdateService", func() { w.ci("app:2") })
			w.crashAfter("UpdateService")
			w.wait(2 * time.Minute)
			w.start()
			w.wait(settled)
			w.runs("app:2", "old")
			w.is(reconcile.CodeHeldByWindow)
		}},
		{name: "naming the service passes it", tell: func(w *world) {
			closedFor(w, time.Hour)
			w.commit("web", "new")
			w.opts.Named = true
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
		}},
	})
}
