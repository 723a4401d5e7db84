package reconcile_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// lookUp has a service take V from a parameter.
func (w *world) lookUp(name, parameter string) {
	w.commit(name, "$(vars.v)", "vars: {v: {ssm: '"+parameter+"'}}")
}

// inSyncWithParameter brings the daemon to where it has read V=old from /v.
func (w *world) inSyncWithParameter() {
	w.Helper()
	w.sim.PutParameter("/v", "old")
	w.lookUp("web", "/v")
	w.start()
	w.wait(40 * time.Second)
	w.is(reconcile.CodeMatchesSpec)
}

func (w *world) parameterReads() int { return w.sim.Counts()["GetParameters"] }

func TestLookups(t *testing.T) {
	unreadable := func(kind ecssim.FaultKind, code reconcile.Code, words string) func(*world) {
		return func(w *world) {
			others := w.fleet(1)
			w.commitAll(others, "new")
			w.sim.PutParameter("/v", "new")
			w.lookUp("web", "/v")
			w.always("GetParameters", ecssim.Fault{Kind: kind})
			w.start()
			w.wait(settled)
			w.equal("problems", len(w.is(code, "cannot read the SSM parameter /v", words).Problems), 0)
			w.shows(w.daemon.Statuses(), others[0], reconcile.CodeMatchesSpec)
			w.runs("app:1", "old")

			w.sim.SetFault(nil)
			w.wait(2 * settled)
			w.runs("app:1", "new")
		}
	}
	tell(t, []story{
		{name: "a changed value is rolled out within five minutes", tell: func(w *world) {
			w.inSyncWithParameter()
			w.sim.PutParameter("/v", "new")
			w.shows(w.plan(), "web", reconcile.CodeChangePending, "with values from SSM (/v)")
			w.wait(settled)
			w.wrote("Register web:2", "Update web:2")
			w.runs("app:1", "new")
			w.equal("log", w.logs.FilterMessage("an SSM parameter has a new value").All()[0].ContextMap()["parameters"], []any{"/v (version 2)"})
		}},
		{name: "Wake reads it at once", tell: func(w *world) {
			w.inSyncWithParameter()
			w.sim.PutParameter("/v", "new")
			w.daemon.Wake()
			w.wait(time.Second)
			w.runs("app:1", "new")
		}},
		{name: "a quiet sweep makes no call, and parameters are read ten at a time", tell: func(w *world) {
			for _, name := range append(w.fleet(39), "web") {
				w.sim.PutParameter("/"+name, "old")
				w.lookUp(name, "/$(service.name)")
			}
			w.start()
			w.wait(4*time.Minute + 45*time.Second)
			w.equal("in sync", len(inState(w.daemon.Statuses(), reconcile.InSync)), 40)
			w.equal("calls", w.parameterReads(), 4)
			w.wait(time.Minute)
			w.equal("calls", w.parameterReads(), 8)
		}},
		{name: "a service that is held makes no call either", tell: func(w *world) {
			w.opts.Rollouts.HaltAfterFailures = 1
			w.commitAll(w.fleet(1), "broken")
			w.inSyncWithParameter()
			w.wait(settled)
			w.sim.PutParameter("/v", "new")
			w.daemon.Wake()
			w.wait(time.Second)
			before := w.parameterReads()
			w.wait(4 * time.Minute)
			w.is(reconcile.CodeHeldByHalt)
			w.equal("calls", w.parameterReads(), before)
		}},
		{name: "a cached value does not undo what a newer one did", tell: func(w *world) {
			w.inSyncWithParameter()
			w.sim.PutParameter("/v", "edited")
			w.handEdit()
			w.wait(3 * time.Minute)
			w.is(reconcile.CodeMatchesSpec)
			w.wrote()
		}},
		{name: "a commit goes out with the value of the moment", tell: func(w *world) {
			w.inSyncWithParameter()
			w.sim.PutParameter("/v", "new")
			w.commit("web", "$(vars.v)", "vars: {v: {ssm: /v}}", "task: {memory: 512}")
			w.wait(2 * settled)
			w.wrote("Register web:2", "Update web:2")
			w.runs("app:1", "new")
		}},
		{name: "a rollback of a value stands, though the daemon's is older", tell: func(w *world) {
			w.inSyncWithParameter()
			w.sim.PutParameter("/v", "new")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
			w.pointAt("web:1")
			w.wait(2 * settled)
			w.is(reconcile.CodeManualRollback)
			w.sim.PutParameter("/v", "newer")
			w.wait(2 * settled)
			w.runs("app:1", "newer")
		}},
		{name: "a missing parameter makes the service invalid", tell: func(w *world) {
			w.inSyncWithParameter()
			w.sim.DeleteParameter("/v")
			w.wait(settled)
			w.equal("problems", len(w.is(reconcile.CodeInvalidSpec, "web.yaml:7:10: spec.vars.v", "has no SSM parameter /v").Problems), 1)
			w.sim.PutParameter("/v", "old")
			w.wait(settled + time.Minute)
			w.is(reconcile.CodeMatchesSpec)
			w.wrote()
		}},
		{name: "so does a SecureString", tell: func(w *world) {
			w.sim.PutSecureParameter("/v", "hunter2")
			w.lookUp("web", "/v")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeInvalidSpec, "SecureString", "under secrets")
			w.wrote()
		}},
		{name: "denied", tell: unreadable(ecssim.Deny, reconcile.CodeAccessDenied, "ssm:GetParameters was denied")},
		{name: "throttled", tell: unreadable(ecssim.Throttle, reconcile.CodeCallFailed, "SSM is throttling")},
		{name: "unanswered", tell: unreadable(ecssim.Hang, reconcile.CodeCallFailed, "no answer")},
		{name: "a failed read keeps the last value, and writes nothing", tell: func(w *world) {
			w.inSyncWithParameter()
			w.always("GetParameters", ecssim.Fault{Kind: ecssim.Throttle})
			w.wait(2 * settled)
			w.equal("warning", strings.Contains(fmt.Sprint(w.is(reconcile.CodeMatchesSpec).Warnings), "cannot read the SSM parameter /v"), true)
			w.handEdit()
			w.wait(settled)
			w.is(reconcile.CodeCallFailed, "SSM is throttling")
			w.wrote()
			w.sim.SetFault(nil)
			w.wait(2 * settled)
			w.runs("app:1", "old")
		}},
		{name: "one denied parameter spoils no other", tell: func(w *world) {
			other := w.fleet(1)[0]
			w.sim.PutParameter("/v", "old")
			w.lookUp("web", "/v")
			w.lookUp(other, "/private")
			w.sim.SetFault(func(r ecssim.Request) (fault ecssim.Fault) {
				if bytes.Contains(r.Body, []byte("/private")) {
					fault.Kind = ecssim.Deny
				}
				return fault
			})
			statuses := w.plan()
			w.shows(statuses, "web", reconcile.CodeMatchesSpec)
			w.shows(statuses, other, reconcile.CodeAccessDenied)
		}},
		{name: "a deploy is put back while SSM is down", tell: func(w *world) {
			w.sim.PutParameter("/v", "new")
			w.lookUp("web", "/v")
			w.race("UpdateService", func() { w.ci("app:2") })
			w.crashAfter("UpdateService")
			w.always("GetParameters", ecssim.Fault{Kind: ecssim.Deny})
			w.start()
			w.wait(settled)
			w.runs("app:2", "old")
		}},
		{name: "by version and by ARN", tell: func(w *world) {
			w.sim.PutParameter("/v", "old")
			w.sim.PutParameter("/v", "new")
			const arn = "arn:aws:ssm:us-east-1:123456789012:parameter/v"
			w.commit("web", "$(vars.a)$(vars.b)$(vars.c)$(vars.d)", "vars: {a: {ssm: '/v:1'}, b: {ssm: /v}, c: {ssm: '"+arn+":1'}, d: {ssm: '"+arn+"'}}")
			w.apply(reconcile.ApplyOptions{})
			w.runs("app:1", "oldnewoldnew")
		}},
		{name: "a client that reads no parameters", tell: func(w *world) {
			w.opts.Targets["default"] = struct{ reconcile.ECS }{client(w.sim)}
			w.lookUp("web", "/v")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeCallFailed, "ParameterReader")
			w.wrote()
		}},
	})
}
