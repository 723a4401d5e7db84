package reconcile_test

import (
	"strings"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func TestS6NoLitter(t *testing.T) {
	refersTo := func(words string) func(*world) {
		return func(w *world) {
			w.write("web", strings.Replace(w.files["web"], "{name: http, containerPort: 80}", "{name: other, containerPort: 81}", 1))
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeIncompatibleWithService, "web.yaml:1:1", words)
			w.wrote()
		}
	}
	once := func(kind ecssim.FaultKind, want ...string) func(*world) {
		return func(w *world) {
			w.before("RegisterTaskDefinition", func() ecssim.Fault { return ecssim.Fault{Kind: kind} })
			w.commit("web", "new")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
			w.wrote(want...)
		}
	}
	tell(t, []story{
		{name: "a crash leaves a revision that the next start uses", tell: func(w *world) {
			w.commit("web", "new")
			w.crashAfter("RegisterTaskDefinition")
			w.wait(time.Minute)
			w.apply(reconcile.ApplyOptions{})
			w.wrote("Register web:2", "Update web:2")
		}},
		{name: "or clears away, if the spec has moved on", tell: func(w *world) {
			w.commit("web", "new")
			w.crashAfter("RegisterTaskDefinition")
			w.wait(time.Minute)
			w.commit("web", "newer")
			w.apply(reconcile.ApplyOptions{})
			w.wrote("Register web:2", "Deregister web:2", "Register web:3", "Update web:3")
		}},
		{name: "a lost reply", tell: once(ecssim.LostReply, "Register web:2", "Update web:2")},
		{name: "slow registrations that answer 500", tell: func(w *world) {
			w.always("RegisterTaskDefinition", ecssim.Fault{Kind: ecssim.LateServerError, Delay: 8 * time.Second})
			w.commit("web", "new")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
			w.equal("revisions", len(w.sim.Revisions("web")), 2)
		}},
		{name: "and that ECS stores with an unknown default", ecs: ecssim.Options{UnknownDefault: ecssim.DefaultStopTimeout}, tell: func(w *world) {
			w.always("RegisterTaskDefinition", ecssim.Fault{Kind: ecssim.LateServerError, Delay: 8 * time.Second})
			w.commit("web", "new")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
			w.equal("revisions", len(w.sim.Revisions("web")), 2)
		}},
		{name: "an unknown default behind a lost reply restarts nothing", ecs: ecssim.Options{UnknownDefault: ecssim.DefaultStopTimeout}, tell: func(w *world) {
			w.always("RegisterTaskDefinition", ecssim.Fault{Kind: ecssim.LostReply})
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
			w.wrote("Register web:2", "Deregister web:2", "Tag web:1")
		}},
		{name: "a lost reply's revision is found behind CI's clone of it, which is left alone", tell: func(w *world) {
			w.before("RegisterTaskDefinition", func() ecssim.Fault {
				time.AfterFunc(100*time.Millisecond, func() { w.must(second(w.sim.Clone("ci", "web:2", ecssim.Edit{Image: "app:2"}))) })
				return ecssim.Fault{Kind: ecssim.LostReply}
			})
			w.commit("web", "new")
			w.apply(reconcile.ApplyOptions{})
			w.wrote("Register web:2", "Update web:2")
			w.equal("CI's clone", w.status("web:3"), "ACTIVE")
		}},
		{name: "a failed revision is cleared away after a crash and a revert", tell: func(w *world) {
			w.commit("web", "broken")
			w.crashAfter("TagResource")
			w.wait(settled)
			w.commit("web", "old")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
			w.wrote("Register web:2", "Update web:2", "Tag web", "Tag web:1", "Deregister web:2", "Tag web")
		}},
		{name: "an expired token does not shelve a clean-up", tell: func(w *world) {
			w.before("DeregisterTaskDefinition", func() ecssim.Fault { return ecssim.Fault{Kind: ecssim.ExpiredToken} })
			w.commit("web", "broken")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeRolledBack)
			w.equal("status", w.status("web:2"), "INACTIVE")
		}},
		{name: "what another managed service runs is not deregistered", tell: func(w *world) {
			w.commit("web", "broken")
			w.apply(reconcile.ApplyOptions{NoWait: true})
			w.create("twin", ecssim.ServiceSpec{TaskDefinition: "web:2"})
			w.commit("twin", "broken", "task: {family: web}")
			w.start()
			w.wait(settled)
			w.is(reconcile.CodeRolledBack)
			w.equal("while it does", w.status("web:2"), "ACTIVE")
			w.write("twin", "")
			w.wait(settled)
			w.equal("once it is not managed", w.status("web:2"), "INACTIVE")
		}},
		{name: "too many concurrent attempts", tell: once(ecssim.TooManyConcurrent, "Register ClientException", "Register web:2", "Update web:2")},
		{name: "CI's copy of our revision, tags and all, is neither used nor deregistered", tell: func(w *world) {
			w.commit("web", "new")
			w.crashAfter("RegisterTaskDefinition")
			w.wait(time.Minute)
			w.must(second(w.sim.Clone("ci", "web:2", ecssim.Edit{})))
			w.apply(reconcile.ApplyOptions{})
			w.wrote("Register web:2", "Register web:4", "Update web:4")
		}},
		{name: "CI's failed revision is not ours to deregister", tell: func(w *world) {
			w.deployed()
			w.must(second(w.sim.DeployImage("ci", "prod", "web", "app", "app:broken")))
			w.wait(time.Hour)
			w.wrote()
		}},
		{name: "a failed revision stays while the service lists it", tell: func(w *world) {
			w.commit("web", "broken")
			w.start()
			w.wait(100 * time.Second)
			w.is(reconcile.CodeRollingBack)
			r, _ := w.sim.Revision("web:2")
			w.equal("status", r.Status, "ACTIVE")
		}},
		{name: "a denied deregistration does not hide the state, and is tried hourly", tell: func(w *world) {
			w.always("DeregisterTaskDefinition", ecssim.Fault{Kind: ecssim.Deny})
			w.commit("web", "broken")
			w.start()
			w.wait(90 * time.Minute)
			w.is(reconcile.CodeRolledBack)
			w.equal("attempts", w.sim.Counts()["DeregisterTaskDefinition"], 2)
		}},
		{
			name: "the load balancer's port", tell: refersTo(`load balancer needs container "app" to map port 80`),
			service: &ecssim.ServiceSpec{LoadBalancers: []ecssim.LoadBalancer{{ContainerName: "app", ContainerPort: 80}}},
		},
		{name: "Service Connect's port name", service: &ecssim.ServiceSpec{ServiceConnectPorts: []string{"http"}}, tell: refersTo(`named "http"`)},
		{name: "two services in one family get a warning, and share one read", tell: func(w *world) {
			w.create("twin", ecssim.ServiceSpec{TaskDefinition: "web:1"})
			warnings := w.shows(w.plan(), "web", reconcile.CodeMatchesSpec).Warnings
			w.equal("warning", len(warnings) == 1 && strings.Contains(warnings[0], "prod/twin"), true)
			w.equal("calls", w.sim.Counts(), map[string]int{"DescribeServices": 1, "DescribeTaskDefinition": 1})
		}},
	})
}
