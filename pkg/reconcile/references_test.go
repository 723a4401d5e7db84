package reconcile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

const registry = "123456789012.dkr.ecr.us-east-1.amazonaws.com/"

// checkedResources has what [world.commitReferences] refers to, by the call that checks it.
var checkedResources = map[string]string{
	"DescribeImages": "cache/proxy:1", "DescribeSecret": "db-AbCdEf", "DescribeParameters": "/prod/key", "GetRole": "web-exec", "DescribeLogGroups": "/ecs/web",
}

// commitReferences gives a service a sidecar with one reference of each kind.
func (w *world) commitReferences(name, value string) {
	w.commit(name, value, "task: {executionRoleArn: arn:aws:iam::123456789012:role/apps/web-exec}", "extraContainers:", "  - name: proxy",
		"    image: "+registry+"cache/proxy:1", "    memory: 64",
		"    secrets: {DB: 'arn:aws:secretsmanager:us-east-1:123456789012:secret:db-AbCdEf:password::', KEY: /prod/key}",
		"    logConfiguration: {logDriver: awslogs, options: {awslogs-group: /ecs/web, awslogs-region: us-east-1}}")
}

// checks returns how many calls have been made to check references.
func (w *world) checks() (n int) {
	for operation := range checkedResources {
		n += w.sim.Counts()[operation]
	}
	return n
}

func TestEachKindOfReference(t *testing.T) {
	var stories []story
	for operation, name := range checkedResources {
		stories = append(stories, story{name: name + " holds the change until it exists", ecs: ecssim.Options{Quirks: ecssim.Quirks{ShortPages: true}}, tell: func(w *world) {
			w.opts.Interval = 10 * time.Minute
			w.sim.Remove(name)
			w.commitReferences("web", "new")
			w.shows(w.plan(), "web", reconcile.CodeMissingReference, name+" does not exist")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMissingReference)
			w.start()
			w.wait(3 * time.Minute)
			w.equal("changes are shown", len(w.is(reconcile.CodeMissingReference).Changes) > 0, true)
			w.wrote()
			w.sim.Restore(name)
			w.wait(70 * time.Second)
			w.wrote("Register web:2", "Update web:2")
		}})
		for _, fault := range []ecssim.FaultKind{ecssim.Deny, ecssim.Throttle, ecssim.Hang} {
			stories = append(stories, story{name: fmt.Sprint(operation, " holds nothing after a ", fault), tell: func(w *world) {
				w.sim.Remove(name)
				w.always(operation, ecssim.Fault{Kind: fault})
				w.create("api", guarded)
				w.commitReferences("web", "new")
				w.commitReferences("api", "new")
				statuses := w.apply(reconcile.ApplyOptions{})
				w.shows(statuses, "web", reconcile.CodeMatchesSpec)
				w.shows(statuses, "api", reconcile.CodeMatchesSpec)
				w.equal("warnings", w.logs.FilterMessageSnippet("cannot tell").Len(), 1)
			}})
		}
	}
	tell(t, stories)
}

func TestWhenReferencesAreChecked(t *testing.T) {
	tell(t, []story{
		{name: "once for services that share them, and never by a quiet sweep", tell: func(w *world) {
			w.create("api", guarded)
			w.commitReferences("web", "new")
			w.commitReferences("api", "new")
			w.start()
			w.wait(time.Hour)
			w.is(reconcile.CodeMatchesSpec)
			w.equal("checks", w.checks(), len(checkedResources))
			w.equal("reads of values", w.sim.Counts()["GetParameters"]+w.sim.Counts()["GetSecretValue"], 0)
		}},
		{name: "not while a change waits, but again before it starts", service: unguarded, tell: func(w *world) {
			w.ci("app:broken")
			w.commitReferences("web", "new")
			w.start()
			w.wait(10 * time.Minute)
			w.is(reconcile.CodeWaitingForDeployment)
			w.equal("checks", w.checks(), len(checkedResources))
			w.sim.Remove("web-exec")
			w.wait(10 * time.Minute)
			w.is(reconcile.CodeMissingReference, "task.executionRoleArn")
			w.wrote()
		}},
		{name: "only those that are new, unless a plan verifies all", tell: func(w *world) {
			w.commitReferences("web", "new")
			w.apply(reconcile.ApplyOptions{})
			w.sim.Remove("web-exec")
			w.commitReferences("web", "newer")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
			w.opts.Verification = reconcile.VerifyAll
			w.shows(w.plan(), "web", reconcile.CodeMissingReference, "role/apps/web-exec does not exist")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
			w.always("GetRole", ecssim.Fault{Kind: ecssim.Deny})
			w.warns(w.shows(w.plan(), "web", reconcile.CodeMatchesSpec), "not every role could be checked", "iam:GetRole")
		}},
		{name: "in observe mode, by a plan only", tell: func(w *world) {
			w.opts.Mode = "observe"
			w.sim.Remove("web-exec")
			w.commitReferences("web", "new")
			w.start()
			w.wait(settled)
			w.is(reconcile.CodeObserveMode)
			w.equal("checks", w.checks(), 0)
			w.shows(w.plan(), "web", reconcile.CodeMissingReference)
		}},
		{name: "never, if they are turned off", tell: func(w *world) {
			w.opts.Verification = reconcile.VerifyNothing
			w.sim.Remove("web-exec")
			w.commitReferences("web", "new")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
			w.equal("checks", w.checks(), 0)
		}},
		{name: "a throttled check does not release a change, and a denied one does", tell: func(w *world) {
			w.sim.Remove("db-AbCdEf")
			w.commitReferences("web", "new")
			w.start()
			w.wait(time.Minute / 2)
			w.always("DescribeSecret", ecssim.Fault{Kind: ecssim.Throttle})
			w.wait(time.Hour)
			w.is(reconcile.CodeMissingReference)
			w.always("DescribeSecret", ecssim.Fault{Kind: ecssim.Deny})
			w.wait(settled)
			w.is(reconcile.CodeMatchesSpec)
		}},
		{name: "a pull-through cache holds nothing", ecs: ecssim.Options{PullThroughCaches: []string{"cache"}}, tell: func(w *world) {
			w.sim.Remove("cache/proxy:1")
			w.commitReferences("web", "new")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
		}},
		{name: "nor does what may be one", tell: func(w *world) {
			w.sim.Remove("cache/proxy:1")
			w.always("DescribePullThroughCacheRules", ecssim.Fault{Kind: ecssim.Deny})
			w.commitReferences("web", "new")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
		}},
		{name: "a value in place of a parameter's name is not shown", tell: func(w *world) {
			w.sim.Remove("hunter2")
			w.commit("web", "new", "task: {executionRoleArn: exec}", "extraContainers: [{name: proxy, image: proxy:1, memory: 64, secrets: {KEY: hunter2}}]")
			s := w.shows(w.plan(), "web", reconcile.CodeMissingReference, "containers.proxy.secrets.KEY")
			w.equal("the reason has the value", strings.Contains(s.Reason, "hunter2"), false)
		}},
		{name: "an overwritten deploy is put back whatever is missing", tell: func(w *world) {
			w.commitReferences("web", "new")
			w.race("UpdateService", func() {
				w.ci(registry + "app:2")
				w.sim.Remove("app:2", "web-exec")
			})
			w.start()
			w.wait(time.Hour)
			w.runs(registry+"app:2", "old")
			actions := w.is(reconcile.CodeMissingReference, "web-exec").Actions
			w.equal("put back", slices.ContainsFunc(actions, func(e reconcile.Event) bool { return e.Kind == reconcile.EventDeployRestored }), true)
		}},
	})
}
