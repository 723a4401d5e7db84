package reconcile_test

import (
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func TestS10OnCallWins(t *testing.T) {
	pause := func(w *world, value string) {
		w.must(w.sim.TagService("oncall", "prod", "web", map[string]string{reconcile.PauseTag: value}))
	}
	var stories []story
	// Virtual time begins at midnight on 1 January 2000.
	for value, paused := range map[string]bool{
		"true": true, "": true, "incident 42": true, "2000-01-01T03:00:00+01:00": true, "2000-13-45": true,
		"false": false, "False": false, "1999-12-31T23:59:59Z": false,
	} {
		stories = append(stories, story{name: "value " + value, tell: func(w *world) {
			pause(w, value)
			w.commit("web", "new")
			statuses := w.apply(reconcile.ApplyOptions{Retry: true})
			if !paused {
				w.runs("app:1", "new")
				return
			}
			w.equal("drift", len(w.shows(statuses, "web", reconcile.Paused, "resume prod/web").Changes), 1)
			w.wrote()
		}})
	}
	tell(t, append(stories,
		story{name: "it runs out", tell: func(w *world) {
			pause(w, "2000-01-01T01:00:00Z")
			w.commit("web", "new")
			w.start()
			w.wait(59 * time.Minute)
			w.wrote()
			w.wait(settled)
			w.runs("app:1", "new")
		}},
		story{name: "between our register and our update", tell: func(w *world) {
			w.race("RegisterTaskDefinition", func() { pause(w, "true") })
			w.commit("web", "new")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.Paused)
			w.wrote("Register web:2")
		}},
	))
}

func TestS11ABadSourceDoesNoHarm(t *testing.T) {
	tell(t, []story{
		{name: "an old snapshot does not undo an apply, even under CI's deploy", tell: func(w *world) {
			w.start()
			w.wait(time.Second)
			w.mu.Lock()
			w.gitDown = true
			w.mu.Unlock()
			w.commit("web", "hotfix")
			w.apply(reconcile.ApplyOptions{})
			w.wait(time.Hour)
			w.is(reconcile.Waiting, "after our specs were fetched")
			w.ci("app:2")
			w.wait(time.Hour)
			w.runs("app:2", "hotfix")
			w.wrote("Register web:2", "Update web:2")
		}},
		{name: "a broken file makes its service invalid, and the others go on", tell: func(w *world) {
			other := w.fleet(1)[0]
			w.start()
			w.wait(time.Second)
			w.write("web", "{{{")
			w.commit(other, "new")
			w.wait(settled)
			w.equal("drift is known", w.is(reconcile.Invalid, "web.yaml:").Compared, false)
			w.wrote("Register s000:2", "Update s000:2")
		}},
		{name: "a spec that changes during a pass is not sent", tell: func(w *world) {
			w.start()
			w.wait(time.Second)
			w.race("RegisterTaskDefinition", func() { w.commit("web", "old") })
			w.commit("web", "new")
			w.wait(settled)
			w.wrote("Register web:2", "Deregister web:2")
		}},
		{name: "a removed spec is no longer managed", tell: func(w *world) {
			w.start()
			w.wait(time.Second)
			w.write("web", "")
			w.handEdit()
			w.wait(settled)
			w.equal("statuses", len(w.daemon.Statuses()), 0)
			w.wrote()
		}},
		{name: "a target that is not configured", tell: func(w *world) {
			w.commit("web", "new", "target: elsewhere")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.Invalid, `no target "elsewhere"`)
			w.equal("calls", len(w.sim.Counts()), 0)
		}},
		{name: "what ECS would refuse", tell: func(w *world) {
			w.commit("web", "new", "extraContainers: [{name: extra, image: x:1, memory: 8, dependsOn: [{containerName: nobody, condition: START}]}]")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.Invalid, "web.yaml:7", "nobody")
			w.wrote()
		}},
	})
}

func TestS12AFailedReadIsNotAnEmptyOne(t *testing.T) {
	unsupported := func(w *world) {
		w.commit("web", "new")
		w.equal("drift", len(w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.Unsupported).Changes), 1)
		w.wrote()
	}
	fails := func(operation string) story {
		return story{name: operation + " fails", tell: func(w *world) {
			w.always(operation, ecssim.Fault{Kind: ecssim.ServerError})
			w.commit("web", "new")
			w.start()
			w.wait(time.Hour)
			w.is(reconcile.Error, operation)
			w.wrote()
			w.equal("it backs off", w.sim.Counts()[operation] < 4*45, true)
			w.sim.SetFault(nil)
			w.wait(settled)
			w.runs("app:1", "new")
		}}
	}
	tell(t, []story{
		fails("DescribeServices"), fails("DescribeTaskDefinition"), fails("ListServiceDeployments"), fails("DescribeServiceRevisions"),
		{name: "drift stays what it was last known to be", tell: func(w *world) {
			w.commit("web", "new", "mode: observe")
			w.start()
			w.wait(time.Second)
			before := w.is(reconcile.Drifted)
			w.always("DescribeServices", ecssim.Fault{Kind: ecssim.Throttle})
			w.wait(settled)
			after := w.is(reconcile.Error, "throttling")
			w.equal("changes", after.Changes, before.Changes)
			w.equal("last check", after.CheckedAt, before.CheckedAt)
		}},
		{name: "a service that does not exist", tell: func(w *world) {
			w.commit("ghost", "new")
			w.shows(w.apply(reconcile.ApplyOptions{}), "ghost", reconcile.Missing, `no service "ghost"`)
			w.wrote()
		}},
		{name: "a deleted service", tell: func(w *world) {
			w.must(w.sim.SetServiceStatus("terraform", "prod", "web", "DRAINING"))
			w.commit("web", "new")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.Missing, "DRAINING")
			w.wrote()
		}},
		{name: "CODE_DEPLOY", service: &ecssim.ServiceSpec{Controller: "CODE_DEPLOY"}, tell: unsupported},
		{name: "EXTERNAL", service: &ecssim.ServiceSpec{Controller: "EXTERNAL"}, tell: unsupported},
	})
}
