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
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

var webKey = spec.Key{Target: spec.DefaultTarget, Cluster: "prod", Name: "web"}

func appImage(ref string) []taskdef.Image { return []taskdef.Image{{Container: "app", Ref: ref}} }

// A command is a run of deploy, wait or rollback, in a process of its own that has no specs.
type command struct {
	w         *world
	interrupt func()
	done      chan struct{}
	revision  string
	err       error
}

func (w *world) command(run func(context.Context, *reconcile.Reconciler) (string, error)) *command {
	ctx, cancel := context.WithTimeout(w.Context(), time.Hour)
	c := &command{w: w, interrupt: cancel, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.revision, c.err = run(ctx, reconcile.New(w.opts))
	}()
	return c
}

func (w *world) deploy(image string) *command {
	return w.command(func(ctx context.Context, r *reconcile.Reconciler) (string, error) {
		return r.Deploy(ctx, webKey, reconcile.DeployOptions{Images: appImage(image)})
	})
}

func (w *world) waitFor(image string) *command {
	return w.command(func(ctx context.Context, r *reconcile.Reconciler) (string, error) {
		return r.Wait(ctx, webKey, reconcile.WaitOptions{Images: appImage(image)})
	})
}

func (c *command) succeeds(revision string) {
	c.w.Helper()
	<-c.done
	c.w.must(c.err)
	c.w.equal("the revision that ran", c.revision, revision)
}

func (c *command) fails(words ...string) {
	c.w.Helper()
	if <-c.done; c.err == nil || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(c.err.Error(), word) }) {
		c.w.Fatalf("got %q, %v; want an error that says %q", c.revision, c.err, words)
	}
}

// outlastsTheDaemon starts a deploy of app:2 just before an update of the daemon's, and checks that both changes end up running.
func (w *world) outlastsTheDaemon(deploy func() *command) {
	w.start()
	w.wait(settled)
	started := make(chan *command, 1)
	w.sim.SetFault(func(r ecssim.Request) ecssim.Fault {
		if r.Operation == "UpdateService" && strings.HasSuffix(r.Resource, "web:2") {
			started <- deploy()
			return ecssim.Fault{Delay: 3 * time.Second}
		}
		return ecssim.Fault{}
	})
	w.commit("web", "new")
	(<-started).succeeds("web:3")
	w.wait(settled)
	w.runs("app:2", "new")
}

func TestDeploy(t *testing.T) {
	tell(t, []story{
		{name: "it copies every field and tag of the service's revision, and not of the family's latest", tell: func(w *world) {
			w.must(w.sim.TagRevision("terraform", w.primary().ARN, map[string]string{"team": "shop"}))
			w.must(second(w.sim.Clone("ci", "web:1", ecssim.Edit{SetVariables: map[string]string{"V": "never deployed"}})))
			w.deploy("app:2").succeeds("web:3")
			w.equal("tags", w.primary().Tags, map[string]string{"team": "shop"})
			h, err := w.fresh().History(w.Context(), webKey, 1)
			w.must(err)
			w.equal("paths", h.Deployments[0].Paths, []string{"containers.app.image"})
		}},
		{name: "to the daemon it is CI's deploy", tell: func(w *world) {
			w.deployed()
			w.deploy("app:2").succeeds("web:3")
			w.wait(settled)
			w.equal("image deploys", w.is(reconcile.CodeMatchesSpec).ImageDeploys, 1)
			w.wrote("Register web:3", "Update web:3")
		}},
		{name: "it waits out a rollout, and builds on it", tell: func(w *world) {
			w.handEdit()
			w.deploy("app:2").succeeds("web:3")
			w.runs("app:2", "edited")
			w.equal("the earlier rollout", w.sim.Deployments("prod", "web")[1].Outcome, ecssim.Completed)
		}},
		{name: "it waits out a rollback, and builds on what ECS went back to", tell: func(w *world) {
			w.must(second(w.sim.Deploy("console", "prod", "web", ecssim.Deploy{Edit: ecssim.Edit{SetVariables: map[string]string{"V": "broken"}}})))
			w.deploy("app:2").succeeds("web:3")
			w.runs("app:2", "old")
		}},
		{name: "a rollback by ECS is a failure, with its cause", tell: func(w *world) {
			w.deploy("app:broken").fails("web:2", "rolled back", `container "app" exited with code 1`)
		}},
		{name: "so it is without history", ecs: ecssim.Options{History: ecssim.HistoryDenied}, tell: func(w *world) {
			w.deploy("app:broken").fails("web:2", "rolled back")
			w.deploy("app:2").succeeds("web:3")
		}},
		{name: "a stall is a failure, and the next deploy does not wait for it", service: unguarded, tell: func(w *world) {
			w.deploy("app:broken").fails("stalled", "ecsreconciler rollback prod/web")
			w.deploy("app:2").succeeds("web:3")
		}},
		{name: "an image that failed and stayed is not already there", service: noRollback, tell: func(w *world) {
			w.deploy("app:broken").fails("web:2 failed")
			w.deploy("app:broken").fails("web:3 failed")
		}},
		{name: "it follows a service that has no rollout state", service: classicLB, tell: func(w *world) {
			began := time.Now()
			w.deploy("app:2").succeeds("web:2")
			w.equal("waited for the rollout", time.Since(began) >= rolloutTakes, true)
		}},
		{name: "it warns that a service with no tasks has not tried the image", service: &ecssim.ServiceSpec{ScaledToZero: true}, tell: func(w *world) {
			w.deploy("app:broken").succeeds("web:2")
			w.equal("warnings", w.logs.FilterMessageSnippet("no task has run web:2").Len(), 1)
		}},
		{name: "and of a tag that it does not set, since the image is there", tell: func(w *world) {
			w.command(func(ctx context.Context, r *reconcile.Reconciler) (string, error) {
				return r.Deploy(ctx, webKey, reconcile.DeployOptions{Images: appImage("app:1"), Values: map[string]string{"task.tags.build": "7"}})
			}).succeeds("web:1")
			w.equal("warnings", w.logs.FilterMessageSnippet("task.tags.build").Len(), 1)
			w.wrote()
		}},
		{name: "it follows a deploy that carries its image", tell: func(w *world) {
			c := w.deploy("app:2")
			w.wait(10 * time.Second)
			w.handEdit()
			c.succeeds("web:3")
		}},
		{name: "it does not fight a deploy that replaces it", tell: func(w *world) {
			c := w.deploy("app:2")
			w.wait(10 * time.Second)
			w.ci("app:3")
			c.fails("web:3 replaced web:2")
			w.wrote("Register web:2", "Update web:2")
		}},
		{name: "nor a rollback", tell: func(w *world) {
			c := w.deploy("app:2")
			w.wait(10 * time.Second)
			w.pointAt("web:1")
			c.fails("someone rolled web:2 back")
			w.runs("app:1", "old")
		}},
		{name: "it does not go on top of a rollback that came while it waited", tell: func(w *world) {
			w.ci("app:2")
			c := w.deploy("app:3")
			w.wait(10 * time.Second)
			w.pointAt("web:1")
			c.fails("someone rolled the service back to web:1")
			w.wrote()
		}},
		{name: "one that had failed before it began is no obstacle", tell: func(w *world) {
			w.ships("app:broken", "app:2")
			w.rollBack("2").fails("web:4", "rolled back")
			w.wait(settled)
			w.deploy("app:3").succeeds("web:5")
		}},
		{name: "a pause that comes after it has registered stops it", tell: func(w *world) {
			w.race("RegisterTaskDefinition", func() {
				w.must(w.sim.TagService("oncall", "prod", "web", map[string]string{reconcile.PauseTag: "true"}))
			})
			w.deploy("app:2").fails("paused")
			w.wrote("Register web:2", "Deregister web:2")
		}},
		{name: "a deploy before its last read is built on", tell: func(w *world) {
			w.race("RegisterTaskDefinition", w.handEdit)
			w.deploy("app:2").succeeds("web:4")
			w.wrote("Register web:3", "Deregister web:3", "Register web:4", "Update web:4")
			w.runs("app:2", "edited")
		}},
		{name: "one after its last read is put back, and then built on", tell: func(w *world) {
			w.race("UpdateService", w.handEdit)
			w.deploy("app:2").succeeds("web:4")
			w.wrote("Register web:2", "Update web:2", "Update web:3", "Register web:4", "Update web:4")
			w.runs("app:2", "edited")
		}},
		{name: "even after Ctrl-C", tell: func(w *world) {
			interrupt := make(chan func(), 1)
			w.race("UpdateService", func() { w.handEdit(); (<-interrupt)() })
			c := w.deploy("app:2")
			interrupt <- c.interrupt
			<-c.done
			w.equal("interrupted", errors.Is(c.err, context.Canceled), true)
			w.runs("app:1", "edited")
		}},
		{name: "one that cannot be put back is named, after Ctrl-C too", tell: func(w *world) {
			interrupt := make(chan func(), 1)
			w.race("UpdateService", func() { w.handEdit(); w.must(w.sim.Deregister("ci", "web:3")); (<-interrupt)() })
			c := w.deploy("app:2")
			interrupt <- c.interrupt
			c.fails("overwrote one of web:3", "deregistered")
		}},
		{name: "the daemon overwrites it, and puts it back", tell: func(w *world) {
			w.outlastsTheDaemon(func() *command { return w.deploy("app:2") })
		}},
		{name: "an update whose reply is lost is not sent again", tell: func(w *world) {
			w.before("UpdateService", func() ecssim.Fault { return ecssim.Fault{Kind: ecssim.LostReply} })
			w.deploy("app:2").succeeds("web:2")
			w.wrote("Register web:2", "Update web:2")
		}},
		{name: "one that was throttled is", tell: func(w *world) {
			w.before("UpdateService", func() ecssim.Fault { return ecssim.Fault{Kind: ecssim.Throttle} })
			w.deploy("app:2").succeeds("web:2")
			w.equal("deployments", w.updates(), 1)
		}},
		{name: "it outlasts a short outage", tell: func(w *world) {
			c := w.deploy("app:2")
			w.wait(10 * time.Second)
			w.always("DescribeServices", ecssim.Fault{Kind: ecssim.ServerError})
			w.wait(time.Minute)
			w.sim.SetFault(nil)
			c.succeeds("web:2")
		}},
		{name: "a stale read does not pass for the image being there", tell: func(w *world) {
			w.wait(time.Minute)
			w.ci("app:2")
			w.wait(time.Second)
			w.before("DescribeServices", func() ecssim.Fault { return ecssim.Fault{Kind: ecssim.Stale, Age: 10 * time.Second} })
			w.deploy("app:1").succeeds("web:3")
		}},
	})
}

func TestWait(t *testing.T) {
	tell(t, []story{
		{name: "the daemon's failure on top is not the image's", tell: func(w *world) {
			w.ci("app:2")
			w.commit("web", "broken")
			w.start()
			w.wait(rolloutTakes + 30*time.Second)
			w.runs("app:2", "broken")
			w.waitFor("app:2").succeeds("web:2")
		}},
		{name: "an earlier failure of the image is not this one's", tell: func(w *world) {
			w.must(second(w.sim.Deploy("ci", "prod", "web", ecssim.Deploy{Edit: ecssim.Edit{Image: "app:2", SetVariables: map[string]string{"V": "broken"}}})))
			w.wait(settled)
			c := w.waitFor("app:2")
			w.wait(2 * time.Second)
			w.ci("app:2")
			c.succeeds("web:3")
			w.wrote()
		}},
		{name: "nor is an earlier success, once another image has replaced it", service: noRollback, tell: func(w *world) {
			w.ships("app:broken")
			w.must(second(w.sim.Deploy("ci", "prod", "web", ecssim.Deploy{Edit: ecssim.Edit{Image: "app:1", SetVariables: map[string]string{"V": "broken"}}})))
			w.waitFor("app:1").fails("web:3 failed")
		}},
		{name: "an image that ECS is going back to is not there yet", tell: func(w *world) {
			w.ci("app:broken")
			w.wait(rolloutTakes + 20*time.Second)
			began := time.Now()
			w.waitFor("app:1").succeeds("web:1")
			w.equal("waited for the rollback", time.Since(began) >= 20*time.Second, true)
		}},
		{name: "an image that someone is rolling back has not succeeded", tell: func(w *world) {
			w.ci("app:2")
			w.wait(settled)
			w.pointAt("web:1")
			w.waitFor("app:2").fails("someone rolled web:2 back")
		}},
	})
}

func (w *world) primary() ecssim.Revision {
	s, _ := w.sim.Service("prod", "web")
	return s.Primary
}
