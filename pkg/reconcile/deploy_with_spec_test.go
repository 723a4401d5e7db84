package reconcile_test

import (
	"context"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

const manual = "mode: manual"

func (w *world) deployWithSpec(image string, more ...taskdef.Image) *command {
	return w.command(func(ctx context.Context, r *reconcile.Reconciler) (string, error) {
		w.fetch(r)
		return r.Deploy(ctx, webKey, reconcile.DeployOptions{Images: append(appImage(image), more...), WithSpec: true})
	})
}

func TestDeployWithSpec(t *testing.T) {
	tell(t, []story{
		{name: "the image and its configuration arrive in one revision", tell: func(w *world) {
			w.commit("web", "new", manual)
			w.start()
			w.wait(settled)
			w.deployWithSpec("app:2").succeeds("web:2")
			w.wait(settled)
			w.is(reconcile.CodeMatchesSpec)
			w.runs("app:2", "new")
			w.deployWithSpec("app:2").succeeds("web:2")
			w.wrote("Register web:2", "Update web:2")
		}},
		{name: "so does a new container's", tell: func(w *world) {
			w.commit("web", "old", manual, "extraContainers: [{name: jobs, memory: 64, imageOwner: ci}]")
			w.deployWithSpec("app:2").fails("containers.jobs.image")
			w.deployWithSpec("app:2", taskdef.Image{Container: "jobs", Ref: "jobs:2"}).succeeds("web:2")
			w.equal("its image", w.primary().Image("jobs"), "jobs:2")
		}},
		{name: "an unknown container is refused", tell: func(w *world) {
			w.commit("web", "new", manual)
			w.deployWithSpec("app:2", taskdef.Image{Container: "job", Ref: "jobs:2"}).fails(`has no "job"`)
			w.wrote()
		}},
		{name: "what failed is not sent again, but with another image it is", tell: func(w *world) {
			w.commit("web", "new", manual)
			w.deployWithSpec("app:broken").fails("web:2", "rolled back")
			w.wait(settled)
			w.wrote("Register web:2", "Update web:2")
			w.deployWithSpec("app:broken").fails("nothing was written", "web:2 was rolled back")
			w.wrote()
			w.deployWithSpec("app:2").succeeds("web:3")
		}},
		{name: "a failure with the live image does not hold a new one", tell: func(w *world) {
			w.rolledBack()
			w.deployWithSpec("app:1").fails("nothing was written")
			w.deployWithSpec("app:2").fails("web:3", "rolled back")
		}},
		{name: "a rollback stands", tell: func(w *world) {
			w.commit("web", "new", manual)
			w.deployWithSpec("app:2").succeeds("web:2")
			w.rollBack("").succeeds("web:3")
			w.deployWithSpec("app:3").fails("nothing was written", "rolled the service back")
			w.commit("web", "fixed", manual)
			w.deployWithSpec("app:3").succeeds("web:4")
		}},
		{name: "a window holds a change to what git owns, and no image", tell: func(w *world) {
			w.opts.Waves = []reconcile.Wave{{Name: "prod", NextWindow: func(t time.Time) time.Time { return t.Add(time.Hour) }}}
			w.deployWithSpec("app:2").succeeds("web:2")
			w.wrote("Register web:2", "Update web:2")
			w.commit("web", "new", manual)
			w.deployWithSpec("app:3").fails("nothing was written", "window")
			w.wrote()
		}},
		{name: "so does an earlier wave", tell: func(w *world) {
			w.opts.Waves = []reconcile.Wave{{Name: "canary", Includes: func(s *spec.Service) bool { return s.Key.Name == "canary" }}}
			w.create("canary", guarded)
			w.commit("canary", "new")
			w.commit("web", "new", manual)
			w.deployWithSpec("app:2").fails("nothing was written", "canary")
			w.wrote()
			w.apply(reconcile.ApplyOptions{})
			w.deployWithSpec("app:2").succeeds("web:2")
		}},
		{name: "and a halt", tell: func(w *world) {
			w.opts.Rollouts.HaltAfterFailures = 1
			w.create("api", guarded)
			w.commit("api", "broken")
			w.apply(reconcile.ApplyOptions{})
			w.commit("web", "new", manual)
			w.deployWithSpec("app:2").fails("nothing was written", "prod/api")
			w.equal("deployments", w.updates(), 0)
		}},
		{name: "and observe mode", tell: func(w *world) {
			w.commit("web", "new", "mode: observe")
			w.deployWithSpec("app:2").fails("nothing was written", "observe")
			w.wrote()
		}},
		{name: "it puts back a deploy that it overwrites", tell: func(w *world) {
			w.commit("web", "new", manual)
			w.race("UpdateService", func() { w.ci("app:9") })
			w.deployWithSpec("app:2").succeeds("web:4")
			w.wrote("Register web:2", "Update web:2", "Update web:3", "Register web:4", "Update web:4")
		}},
		{name: "the daemon puts it back, though the revision is one of its own", tell: func(w *world) {
			w.outlastsTheDaemon(func() *command { return w.deployWithSpec("app:2") })
		}},
		{name: "an unknown default causes no second rollout", tell: func(w *world) {
			w.sim.SetUnknownDefault(ecssim.DefaultStopTimeout)
			w.commit("web", "new", manual)
			w.deployWithSpec("app:2").succeeds("web:2")
			w.shows(w.plan(), "web", reconcile.CodeMatchesSpec)
		}},
	})
}

func TestDeployWithSpecAndSettings(t *testing.T) {
	const create = "create: true"
	tell(t, []story{
		{name: "settings go in the same update", tell: func(w *world) {
			w.networked()
			w.declare("new", subnets("b"), manual)
			w.deployWithSpec("app:2").succeeds("net:2")
			w.equal("updates", w.sent(), []string{"networkConfiguration taskDefinition"})
			w.runs("app:2", "new")
			w.has(`"b"`)
		}},
		{name: "and their failure is the deploy's", tell: func(w *world) {
			w.networked()
			w.declare("new", subnets("broken"), manual)
			w.deployWithSpec("app:2").fails("net:2", "rolled back")
		}},
		{name: "a later deploy is not undone", tell: func(w *world) {
			w.networked()
			w.declare("new", subnets("b"), manual)
			c := w.deployWithSpec("app:2")
			w.wait(20 * time.Second)
			w.ci("app:3")
			c.fails("net:3 replaced net:2")
			w.runs("app:3", "new")
		}},
		{name: "settings alone go first", tell: func(w *world) {
			w.networked()
			w.declare("old", subnets("b"), manual)
			w.deployWithSpec("app:2").succeeds("net:2")
			w.equal("updates", w.sent(), []string{"networkConfiguration", "taskDefinition"})
		}},
		{name: "and if they fail, the image does not follow", tell: func(w *world) {
			w.networked()
			w.declare("old", subnets("broken"), manual)
			w.deployWithSpec("app:2").fails("failed")
			w.deployWithSpec("app:2").fails("nothing was written")
			w.equal("updates", w.sent(), []string{"networkConfiguration"})
		}},
		{name: "those that are only reported hold nothing", tell: func(w *world) {
			w.networked()
			w.declare("old", subnets("b"), "serviceMode: observe")
			w.deployWithSpec("app:2").succeeds("net:2")
			w.equal("updates", w.sent(), []string{"taskDefinition"})
		}},
		{name: "a window holds them", tell: func(w *world) {
			w.opts.Waves = []reconcile.Wave{{Name: "prod", NextWindow: func(t time.Time) time.Time { return t.Add(time.Hour) }}}
			w.networked()
			w.declare("old", subnets("b"))
			w.deployWithSpec("app:2").fails("nothing was written", "window")
			w.wrote()
		}},
		{name: "a deleted service comes back, if its spec says so", tell: func(w *world) {
			w.must(w.sim.SetServiceStatus("terraform", "prod", "web", "INACTIVE"))
			w.deployWithSpec("app:2").fails("nothing was written", "missing")
			w.commit("web", "new", create, manual)
			w.deployWithSpec("app:2", taskdef.Image{Container: "job", Ref: "jobs:2"}).fails(`has no "job"`)
			w.wrote()
			w.deployWithSpec("app:2").succeeds("web:2")
			w.runs("app:2", "new")
			w.equal("steady", w.sim.Deployments("prod", "web")[1].Outcome, ecssim.Completed)
		}},
		{name: "but not one that is deleted while the deploy waits", tell: func(w *world) {
			w.commit("web", "old", "create: true")
			w.ci("app:9")
			deploy := w.deployWithSpec("app:2")
			w.wait(10 * time.Second)
			w.must(w.sim.SetServiceStatus("oncall", "prod", "web", "INACTIVE"))
			deploy.fails("no service")
			w.wrote()
		}},
		{name: "a new one that does not start is a failure", tell: func(w *world) {
			w.must(w.sim.SetServiceStatus("terraform", "prod", "web", "INACTIVE"))
			w.commit("web", "new", create)
			w.deployWithSpec("app:broken").fails("web:2 failed")
		}},
	})
}
