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

const (
	fromWeb    = "imageFrom: {service: web}"
	ownImage   = "image: job:1"
	bothKinds  = "schedules: [{rule: nightly}, {schedule: nightly, group: cron}]"
	oneSweep   = 31 * time.Second
	nightlyKey = spec.TaskPrefix + "nightly"
)

var (
	nightlyRule     = ecssim.ScheduleSpec{Rule: true, Name: "nightly", Cluster: "prod", TaskDefinitions: []string{"nightly:1"}, Disabled: true}
	nightlySchedule = ecssim.ScheduleSpec{Group: "cron", Name: "nightly", Cluster: "prod", TaskDefinitions: []string{"nightly:1"}, Disabled: true}
)

// commitTask sets the variable V of the Task nightly. More lines go into its spec.
func (w *world) commitTask(image, value string, more ...string) {
	w.write("nightly", fmt.Sprintf(`apiVersion: ecsreconciler/v1
kind: Task
metadata: {name: nightly}
spec:
  cluster: prod
  container: {name: app, memory: 256, %s, environment: {V: %s}}
  %s
`, image, value, strings.Join(more, "\n  ")))
}

// commitBoth changes web and nightly in one commit, as a template does.
func (w *world) commitBoth(value string, more ...string) {
	daemon := w.daemon
	w.daemon = nil
	w.commit("web", value, more...)
	w.daemon = daemon
	w.commitTask(fromWeb, value, more...)
}

// withTask brings the daemon to where it has registered nightly:1.
func (w *world) withTask(image string, more ...string) {
	w.Helper()
	w.commitTask(image, "old", more...)
	w.start()
	w.wait(oneSweep)
	w.taskIs(reconcile.CodeMatchesSpec, "nightly:1")
	w.wrote("Register nightly:1")
}

func (w *world) withSchedules() {
	w.Helper()
	w.sim.PutSchedule(nightlyRule)
	w.sim.PutSchedule(nightlySchedule)
	w.withTask(fromWeb, bothKinds)
}

func (w *world) taskIs(code reconcile.Code, words ...string) reconcile.Status {
	w.Helper()
	return w.shows(w.daemon.TaskStatuses(), nightlyKey, code, words...)
}

// taskRuns checks the family's latest revision, by ECS's own record.
func (w *world) taskRuns(image, value string) {
	w.Helper()
	r, _ := w.sim.Revision("nightly")
	v, _ := r.Variable("app", "V")
	w.equal("the task's image and V", []string{r.Image("app"), v}, []string{image, value})
}

func (w *world) editTask(e ecssim.Edit) { w.must(second(w.sim.Clone("ci", "nightly", e))) }

func (w *world) taskPlan() []reconcile.Status {
	r := w.fresh()
	w.must(second(r.Plan(w.Context())))
	return r.TaskStatuses()
}

func closedWindow(w *world) {
	w.opts.Waves = []reconcile.Wave{{Name: "prod", Includes: func(s *spec.Service) bool { return s.Labels["env"] == "prod" }, NextWindow: func(t time.Time) time.Time { return t.Add(24 * time.Hour) }}}
}

func TestATaskFollowsItsServicesImage(t *testing.T) {
	follows := func(w *world) {
		w.withTask(fromWeb)
		w.ci("app:2")
		w.wait(rolloutTakes - 5*time.Second)
		w.taskRuns("app:1", "old")
		w.wait(oneSweep + 5*time.Second)
		w.taskRuns("app:2", "old")
		w.start()
		w.wait(settled)
		w.taskIs(reconcile.CodeMatchesSpec)
		w.wrote("Register nightly:2")
	}
	tell(t, []story{
		{name: "only once the deploy has completed", tell: follows},
		{name: "of a service without a rollout state", service: classicLB, tell: follows},
		{name: "of a service that has no spec", tell: func(w *world) { delete(w.files, "web"); follows(w) }},
		{name: "never one that is rolled back", tell: func(w *world) {
			w.withTask(fromWeb)
			w.ci("app:broken")
			for range 20 {
				w.start()
				w.wait(10 * time.Second)
			}
			w.taskIs(reconcile.CodeMatchesSpec)
			w.wrote()
		}},
		{name: "nor one that failed and stays", service: noRollback, tell: func(w *world) {
			w.withTask(fromWeb)
			w.ci("app:broken")
			w.wait(settled)
			w.wrote()
		}},
		{name: "of a service that CodeDeploy deploys", service: &ecssim.ServiceSpec{Controller: "CODE_DEPLOY"}, tell: func(w *world) {
			w.withTask(fromWeb)
			w.taskRuns("app:1", "old")
		}},
		{name: "back, when someone rolls the service back", tell: func(w *world) {
			w.withTask(fromWeb)
			w.ci("app:2")
			w.wait(2 * rolloutTakes)
			w.pointAt("web:1")
			w.wait(2 * rolloutTakes)
			w.taskRuns("app:1", "old")
			w.wrote("Register nightly:2", "Register nightly:3")
		}},
		{name: "but not back to what a stale read shows", tell: func(w *world) {
			w.withTask(fromWeb)
			w.ci("app:2")
			w.wait(2 * rolloutTakes)
			w.always("DescribeServices", ecssim.Fault{Kind: ecssim.Stale, Age: 10 * time.Minute})
			w.start()
			w.wait(oneSweep)
			w.taskIs(reconcile.CodeStaleRead)
			w.sim.SetFault(nil)
			w.wait(oneSweep)
			w.taskIs(reconcile.CodeMatchesSpec)
			w.wrote("Register nightly:2")
		}},
		{name: "while a change from git is held", tell: func(w *world) {
			w.withTask(fromWeb)
			closedWindow(w)
			w.commitTask(fromWeb, "new", "labels: {env: prod}")
			w.start()
			w.ci("app:2")
			w.wait(settled)
			w.taskIs(reconcile.CodeHeldByWindow)
			w.taskRuns("app:2", "old")
			w.wrote("Register nightly:2")
		}},
		{name: "but not while the service is paused", tell: func(w *world) {
			w.withTask(fromWeb)
			w.must(w.sim.TagService("oncall", "prod", "web", map[string]string{reconcile.PauseTag: "true"}))
			w.ci("app:2")
			w.commitTask(fromWeb, "new")
			w.wait(settled)
			w.equal("changes", len(w.taskIs(reconcile.CodePausedByTag, "resume prod/web").Changes), 2)
			w.wrote()
		}},
		{name: "nor in observe or manual mode", tell: func(w *world) {
			w.withTask(fromWeb)
			w.commitTask(fromWeb, "old", "mode: observe")
			w.ci("app:2")
			w.wait(settled)
			w.taskIs(reconcile.CodeObserveMode, "containers.app.image")
			w.commitTask(fromWeb, "old", "mode: manual")
			w.wait(settled)
			w.taskIs(reconcile.CodeManualMode, "apply prod/task:nightly")
			w.wrote()
		}},
		{name: "a quiet sweep costs one call", tell: func(w *world) {
			w.withSchedules()
			w.sim.ResetCalls()
			w.wait(10 * time.Minute)
			w.equal("calls in 20 sweeps", w.sim.Counts(), map[string]int{"DescribeServices": 20, "DescribeTaskDefinition": 20, "ListTargetsByRule": 1, "GetSchedule": 1})
		}},
	})
}

func TestAChangeFromGitReachesATask(t *testing.T) {
	tell(t, []story{
		{name: "after it has run on the service", tell: func(w *world) {
			w.withTask(fromWeb)
			w.commitBoth("new")
			w.wait(rolloutTakes / 2)
			w.taskIs(reconcile.CodeWaitingForService, "prod/web goes first")
			w.wait(rolloutTakes/2 + 6*time.Second)
			w.taskRuns("app:1", "new")
			w.wrote("Register web:2", "Update web:2", "Register nightly:2")
		}},
		{name: "never, if it fails there", tell: func(w *world) {
			w.withTask(fromWeb)
			w.commitBoth("broken")
			w.wait(settled)
			w.start()
			w.wait(settled)
			w.taskIs(reconcile.CodeWaitingForService, "stuck (failed)")
			w.taskRuns("app:1", "old")
		}},
		{name: "at once, if the service's is another change", tell: func(w *world) {
			w.withTask(fromWeb)
			w.commit("web", "broken")
			w.wait(settled)
			w.commitTask(fromWeb+", command: [report]", "old")
			w.wait(time.Second)
			w.taskIs(reconcile.CodeMatchesSpec, "nightly:2")
		}},
		{name: "after the service, if it comes from SSM", tell: func(w *world) {
			w.sim.PutParameter("/v", "old")
			w.commitBoth("$(vars.v)", "vars: {v: {ssm: /v}}")
			w.start()
			w.wait(oneSweep)
			w.sim.PutParameter("/v", "broken")
			w.wait(3 * settled)
			w.taskIs(reconcile.CodeWaitingForService, "stuck (failed)")
			w.taskRuns("app:1", "old")
		}},
		{name: "in one apply, even without waiting", tell: func(w *world) {
			w.withTask(fromWeb)
			w.kill()
			w.commitBoth("new")
			w.shows(w.taskPlan(), nightlyKey, reconcile.CodeWaitingForService)
			w.equal("statuses of services", len(w.apply(reconcile.ApplyOptions{NoWait: true})), 1)
			w.shows(w.taskPlan(), nightlyKey, reconcile.CodeMatchesSpec)
			w.apply(reconcile.ApplyOptions{})
			w.wrote("Register web:2", "Update web:2", "Register nightly:2")
		}},
		{name: "in the apply that creates its service", tell: func(w *world) {
			w.write("api", `{apiVersion: ecsreconciler/v1, kind: Service, metadata: {name: api}, spec: {cluster: prod, create: true, container: {name: app, image: api:1, memory: 256}}}`)
			w.commitTask("imageFrom: {service: api}", "old")
			w.shows(w.taskPlan(), nightlyKey, reconcile.CodeWaitingForService, "does not exist")
			w.apply(reconcile.ApplyOptions{})
			w.taskRuns("api:1", "old")
		}},
		{name: "not during a halt", tell: func(w *world) {
			w.opts.Rollouts.HaltAfterFailures = 1
			w.withTask(ownImage)
			w.commit("web", "broken")
			w.wait(settled)
			w.commitTask(ownImage, "new")
			w.wait(settled)
			w.taskIs(reconcile.CodeHeldByHalt)
			w.commit("web", "old")
			w.wait(5 * time.Second)
			w.taskRuns("job:1", "new")
		}},
		{name: "and soaks there before the next wave", tell: func(w *world) {
			w.opts.Waves = []reconcile.Wave{{Name: "jobs", Includes: func(s *spec.Service) bool { return s.Key.IsTask() }, Soak: 10 * time.Minute}}
			w.withTask(ownImage)
			w.commitTask(ownImage, "new")
			w.commit("web", "new")
			w.wait(settled)
			w.start()
			w.wait(4 * time.Minute)
			w.is(reconcile.CodeHeldByWave, "soaking", "task:nightly")
			w.wait(settled)
			w.runs("app:1", "new")
		}},
		{name: "and holds no later wave while its service is missing", tell: func(w *world) {
			w.opts.Waves = []reconcile.Wave{{Name: "first", Includes: func(s *spec.Service) bool { return s.Key.Name != "web" }}}
			w.withTask(ownImage)
			w.commit("gone", "old")
			w.commitTask("imageFrom: {service: gone}", "new")
			w.commit("web", "new")
			w.wait(settled)
			w.taskIs(reconcile.CodeWaitingForService, "does not exist")
			w.runs("app:1", "new")
		}},
		{name: "though its service is in a later wave", tell: func(w *world) {
			w.opts.Waves = []reconcile.Wave{{Name: "jobs", Includes: func(s *spec.Service) bool { return s.Key.IsTask() }}}
			w.withTask(fromWeb)
			w.commitBoth("new")
			w.wait(settled)
			w.taskRuns("app:1", "new")
		}},
		{name: "not while a secret is missing", tell: func(w *world) {
			w.withTask(fromWeb)
			w.sim.Remove("/key")
			w.commitTask(fromWeb+", secrets: {KEY: /key}", "old", "task: {executionRoleArn: run}")
			w.wait(settled)
			w.taskIs(reconcile.CodeMissingReference, "secrets.KEY")
			w.wrote()
			w.sim.Restore("/key")
			w.sim.PutSecureParameter("/key", "x")
			w.wait(settled)
			w.wrote("Register nightly:2")
		}},
		{name: "and a refusal is not sent again at once", tell: func(w *world) {
			w.withTask(fromWeb)
			w.always("RegisterTaskDefinition", ecssim.Fault{Kind: ecssim.Refuse, Message: "bad value hunter2-secret"})
			w.commitTask(fromWeb, "hunter2-secret")
			w.wait(settled)
			w.taskIs(reconcile.CodeRequestRefused, "bad value <containers.app.environment.V>")
			w.wrote("Register ClientException")
		}},
		{name: "and declared tags are corrected in place", tell: func(w *world) {
			w.withTask(fromWeb)
			w.commitTask(fromWeb, "old", "task: {tags: {team: shop}}")
			w.wait(settled)
			w.wrote("Tag nightly:1")
		}},
	})
}

func TestATaskLosesNoDeployAndLeavesNoPile(t *testing.T) {
	tell(t, []story{
		{name: "CI registers between our read and our write", tell: func(w *world) {
			w.withTask(ownImage)
			w.race("RegisterTaskDefinition", func() { w.editTask(ecssim.Edit{Image: "job:2"}) })
			w.commitTask(ownImage, "new")
			w.wait(settled)
			w.taskRuns("job:2", "new")
			w.wrote("Register nightly:3", "Register nightly:4")
		}},
		{name: "and we crash just after", tell: func(w *world) {
			w.withTask(ownImage)
			w.kill()
			w.race("RegisterTaskDefinition", func() { w.editTask(ecssim.Edit{Image: "job:2"}) })
			w.commitTask(ownImage, "new")
			w.crashAfter("RegisterTaskDefinition")
			w.start()
			w.wait(settled)
			w.taskRuns("job:2", "new")
			w.wrote("Register nightly:3", "Register nightly:4")
		}},
		{name: "a reply is lost", tell: func(w *world) {
			w.withTask(fromWeb)
			w.always("RegisterTaskDefinition", ecssim.Fault{Kind: ecssim.LostReply})
			w.commitTask(fromWeb, "new")
			w.wait(settled)
			w.taskIs(reconcile.CodeMatchesSpec)
			w.wrote("Register nightly:2")
		}},
		{name: "ECS fills in a default that we do not know", ecs: ecssim.Options{UnknownDefault: ecssim.DefaultStopTimeout}, tell: func(w *world) {
			delete(w.files, "web")
			w.commitTask(fromWeb, "old")
			for range 3 {
				w.start()
				w.wait(settled)
			}
			w.taskIs(reconcile.CodeMatchesSpec)
			w.wrote("Register nightly:1", "Tag nightly:1")
		}},
		{name: "someone keeps editing the family", tell: func(w *world) {
			w.withTask(ownImage)
			for range 5 {
				w.editTask(ecssim.Edit{SetVariables: map[string]string{"V": "edited"}})
				w.wait(oneSweep)
			}
			w.taskIs(reconcile.CodeRepairLimitReached)
			w.wrote("Register nightly:3", "Register nightly:5")
		}},
		{name: "another copy has newer specs", tell: func(w *world) {
			w.withTask(ownImage)
			w.gitDown = true
			other := w.otherCopy()
			other.commitTask(ownImage, "new")
			other.apply(reconcile.ApplyOptions{})
			w.wait(settled)
			w.taskIs(reconcile.CodeOutdatedSpecs)
			w.taskRuns("job:1", "new")
		}},
	})
}

func TestATasksRollbackStands(t *testing.T) {
	deregister := func(w *world, revision string) { w.must(w.sim.Deregister("oncall", revision)) }
	gitRolledBack := func(w *world) {
		w.withSchedules()
		w.commitTask(fromWeb, "new", bothKinds)
		w.wait(oneSweep)
		deregister(w, "nightly:2")
		w.wait(settled)
		w.taskIs(reconcile.CodeManualRollback, "nightly:2", "containers.app.environment.V", "apply --retry prod/task:nightly")
		w.equal("what the rule runs", w.sim.Schedule(nightlyRule).TaskDefinitions, []string{"nightly:1"})
	}
	tell(t, []story{
		{name: "through new images, restarts and other commits, until the spec changes there", tell: func(w *world) {
			gitRolledBack(w)
			for _, image := range []string{"app:2", "app:3"} {
				w.ci(image)
				w.wait(settled)
			}
			w.commitTask(fromWeb+", command: [report]", "new", bothKinds)
			w.start()
			w.wait(settled)
			w.taskIs(reconcile.CodeManualRollback)
			w.taskRuns("app:3", "old")
			w.commitTask(fromWeb, "fixed", bothKinds)
			w.wait(oneSweep)
			w.taskRuns("app:3", "fixed")
		}},
		{name: "when another copy is the first to see it", tell: func(w *world) {
			w.opts.Interval = time.Hour
			w.withTask(fromWeb)
			w.commitTask(fromWeb, "new")
			w.wait(oneSweep)
			deregister(w, "nightly:2")
			w.ci("app:2")
			w.wait(settled)
			other := w.otherCopy()
			other.commitTask(fromWeb, "new")
			other.apply(reconcile.ApplyOptions{})
			w.taskRuns("app:2", "old")
			w.wait(2 * time.Hour)
			w.taskRuns("app:2", "old")
		}},
		{name: "through CI's next revision", tell: func(w *world) {
			w.withTask(ownImage)
			w.commitTask(ownImage, "new")
			w.wait(oneSweep)
			deregister(w, "nightly:2")
			w.wait(oneSweep)
			w.editTask(ecssim.Edit{Image: "job:2", DropTags: true})
			w.wait(settled)
			w.taskIs(reconcile.CodeManualRollback)
			w.taskRuns("job:2", "old")
		}},
		{name: "until someone retries", tell: func(w *world) {
			gitRolledBack(w)
			w.apply(reconcile.ApplyOptions{Retry: true})
			w.wait(settled)
			w.taskIs(reconcile.CodeMatchesSpec, "nightly:3")
		}},
		{name: "of an image, until the service has another", tell: func(w *world) {
			w.withSchedules()
			w.ci("app:2")
			w.wait(settled)
			deregister(w, "nightly:2")
			w.start()
			w.wait(settled)
			w.taskIs(reconcile.CodeManualRollback, "deploy another image")
			w.equal("what the rule runs", w.sim.Schedule(nightlyRule).TaskDefinitions, []string{"nightly:1"})
			w.ci("app:3")
			w.wait(settled)
			w.taskRuns("app:3", "old")
		}},
		{name: "of CI's image, which we had put back after a race", tell: func(w *world) {
			w.withTask(ownImage)
			w.race("RegisterTaskDefinition", func() { w.editTask(ecssim.Edit{Image: "job:2"}) })
			w.commitTask(ownImage, "new")
			w.wait(settled)
			deregister(w, "nightly:4")
			w.wait(settled)
			w.taskRuns("job:1", "new")
			w.taskIs(reconcile.CodeManualRollback, "nightly:4")
		}},
		{name: "and a pause that leaves a schedule on the deregistered revision says so", tell: func(w *world) {
			w.withSchedules()
			w.ci("app:2")
			w.wait(settled)
			w.must(w.sim.TagService("oncall", "prod", "web", map[string]string{reconcile.PauseTag: "true"}))
			deregister(w, "nightly:2")
			w.wait(settled)
			warnings := w.taskIs(reconcile.CodePausedByTag).Warnings
			w.equal("warned", slices.ContainsFunc(warnings, func(s string) bool {
				return strings.Contains(s, "the rule nightly runs nightly:2, which is not active")
			}), true)
		}},
		{name: "but a deployer that replaces our revision has rolled nothing back", tell: func(w *world) {
			w.withTask(ownImage)
			w.editTask(ecssim.Edit{Image: "job:2", SetVariables: map[string]string{"V": "edited"}})
			deregister(w, "nightly:1")
			w.wait(oneSweep)
			w.taskRuns("job:2", "old")
		}},
	})
}

// slowFamily goes on giving nightly:1 as the family's latest.
type slowFamily struct {
	reconcile.ECS
	reconcile.ScheduleClient
}

func (s slowFamily) Revision(ctx context.Context, name string) (*reconcile.Revision, error) {
	if name == "nightly" {
		name += ":1"
	}
	return s.ECS.Revision(ctx, name)
}

func TestATasksSchedules(t *testing.T) {
	pinned := func(w *world, s ecssim.ScheduleSpec, want ...string) {
		w.Helper()
		w.equal("what the schedule runs", w.sim.Schedule(s).TaskDefinitions, want)
	}
	tell(t, []story{
		{name: "follow the latest revision, and change in nothing else", tell: func(w *world) {
			w.withSchedules()
			before := []string{w.sim.Schedule(nightlyRule).Rest, w.sim.Schedule(nightlySchedule).Rest}
			w.ci("app:2")
			w.wait(3 * settled)
			pinned(w, nightlyRule, "nightly:2")
			pinned(w, nightlySchedule, "nightly:2")
			w.equal("the other fields", []string{w.sim.Schedule(nightlyRule).Rest, w.sim.Schedule(nightlySchedule).Rest}, before)
			w.wrote("Register nightly:2", "PutTargets nightly", "UpdateSchedule nightly")
		}},
		{name: "a target without a revision, or of another family, is left alone", tell: func(w *world) {
			rule := nightlyRule
			rule.TaskDefinitions = []string{"other:1", "nightly", "nightly:1", "arn:aws:ecs:eu-west-1:123456789012:task-definition/nightly:1"}
			w.sim.PutSchedule(rule)
			w.withTask(ownImage, "schedules: [{rule: nightly}]")
			w.editTask(ecssim.Edit{Image: "job:2"})
			w.wait(oneSweep)
			pinned(w, rule, "other:1", "nightly", "nightly:2", "nightly:1")
		}},
		{name: "one that CI has pointed at a revision which ECS is slow to show is not pointed back", tell: func(w *world) {
			ecs := w.opts.Targets[spec.DefaultTarget]
			w.opts.Targets[spec.DefaultTarget] = slowFamily{ecs, ecs.(reconcile.ScheduleClient)}
			w.sim.PutSchedule(nightlyRule)
			w.withTask(ownImage, "schedules: [{rule: nightly}]")
			w.editTask(ecssim.Edit{Image: "job:2"})
			rule := nightlyRule
			rule.TaskDefinitions = []string{"nightly:2"}
			w.sim.PutSchedule(rule)
			w.start()
			w.wait(oneSweep)
			w.wrote()
			w.taskIs(reconcile.CodeMatchesSpec, "nightly:2")
		}},
		{name: "one that is missing, or runs another family, is reported", tell: func(w *world) {
			w.withTask(fromWeb)
			other := nightlySchedule
			other.TaskDefinitions = []string{"other:1"}
			w.sim.PutSchedule(other)
			w.commitTask(fromWeb, "new", bothKinds)
			w.wait(settled)
			warnings := w.taskIs(reconcile.CodeScheduleNotFound, "there is no rule nightly").Warnings
			w.equal("warned of the other", slices.ContainsFunc(warnings, func(s string) bool { return strings.Contains(s, "cron/nightly runs") }), true)
			w.wrote("Register nightly:2")
		}},
		{name: "a failure inside a successful reply is no success", tell: func(w *world) {
			w.withSchedules()
			w.always("PutTargets", ecssim.Fault{Kind: ecssim.PartialReply})
			w.commitTask(fromWeb, "new", bothKinds)
			w.wait(settled)
			w.taskIs(reconcile.CodeCallFailed, "the rule nightly", "ConcurrentModificationException")
			pinned(w, nightlySchedule, "nightly:2")
			w.sim.SetFault(nil)
			w.wait(settled)
			pinned(w, nightlyRule, "nightly:2")
		}},
		{name: "one that cannot be read holds neither the image nor the others", tell: func(w *world) {
			w.withSchedules()
			w.always("ListTargetsByRule", ecssim.Fault{Kind: ecssim.Deny})
			w.ci("app:2")
			w.wait(settled)
			w.taskIs(reconcile.CodeAccessDenied, "events:ListTargetsByRule")
			w.taskRuns("app:2", "old")
			pinned(w, nightlySchedule, "nightly:2")
		}},
		{name: "a start that has passed is dropped from a cron, and never from a rate", tell: func(w *world) {
			cron := nightlySchedule
			cron.StartDate = time.Now().Add(-time.Hour)
			rate := cron
			rate.Name, rate.Expression = "rate", "rate(7 hours)"
			w.sim.PutSchedule(cron)
			w.sim.PutSchedule(rate)
			w.withTask(ownImage, "schedules: [{schedule: rate, group: cron}, {schedule: nightly, group: cron}]")
			w.editTask(ecssim.Edit{Image: "job:2"})
			w.wait(oneSweep)
			w.taskIs(reconcile.CodeRequestRefused, "cron/rate", "StartDate")
			pinned(w, cron, "nightly:2")
			pinned(w, rate, "nightly:1")
		}},
		{name: "one that keeps being pointed back is given up", tell: func(w *world) {
			w.withSchedules()
			w.commitTask(fromWeb, "new", bothKinds)
			for range 4 {
				w.wait(6 * time.Minute)
				w.sim.PutSchedule(nightlyRule)
			}
			w.taskIs(reconcile.CodeRepairLimitReached, "the rule nightly runs nightly:1")
		}},
	})
}

func TestATaskThatCannotWork(t *testing.T) {
	is := func(w *world, code reconcile.Code, words ...string) {
		w.Helper()
		w.shows(w.taskPlan(), nightlyKey, code, words...)
		w.apply(reconcile.ApplyOptions{})
		w.wrote()
	}
	tell(t, []story{
		{name: "imageFrom names no service", tell: func(w *world) {
			w.commitTask("imageFrom: {service: wbe}", "old")
			is(w, reconcile.CodeImageSourceNotFound, "nightly.yaml:6:", `no service "wbe"`)
		}},
		{name: "or no container", tell: func(w *world) {
			delete(w.files, "web")
			w.commitTask("imageFrom: {service: web, container: ap}", "old")
			is(w, reconcile.CodeImageSourceNotFound, `no container "ap"`, "app")
		}},
		{name: "a managed service runs its family", tell: func(w *world) {
			w.must(second(w.sim.Clone("terraform", "web:1", ecssim.Edit{TaskFields: map[string]json.RawMessage{"family": []byte(`"nightly"`)}})))
			w.create("api", ecssim.ServiceSpec{TaskDefinition: "nightly:1"})
			w.commitTask(ownImage, "new")
			is(w, reconcile.CodeFamilyInUse, "prod/api")
		}},
		{name: "it has no image at all", tell: func(w *world) {
			w.commitTask("essential: true", "old")
			is(w, reconcile.CodeInvalidTaskDefinition, "set imageFrom")
		}},
	})
}
