package demo

import (
	"slices"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// digest is the example's Task. Its schedule is disabled, which a careless update would undo.
var (
	digest         = service{"prod", "mailer-digest"}
	digestSchedule = ecssim.ScheduleSpec{Name: digest.family(), Cluster: digest.cluster, TaskDefinitions: []string{digest.family() + ":1"}, Disabled: true}
)

func createCronJob(sim *ecssim.Sim) error {
	registration, err := registrations.ReadFile("account/mailer-digest.json")
	if err == nil {
		_, err = sim.Register("terraform", registration)
		sim.PutSchedule(digestSchedule)
	}
	return err
}

func cronJob(t *tour) {
	const bad, good = "example/mailer:broken", "example/mailer:v20"
	before := t.sim.Schedule(digestSchedule)
	t.showSpec(digest, "kind", "imageFrom", "schedule:")

	t.narrate("CI", "deploys %s to %s, and ECS rolls it back", bad, prodMailer)
	t.deploy("ci", prodMailer, ecssim.Edit{Image: bad})
	t.expectNoWrite(prodMailer)

	t.narrate("CI", "deploys %s", good)
	t.deploy("ci", prodMailer, ecssim.Edit{Image: good})
	t.waitFor("the schedule to run "+good, func(metrics scrape) bool {
		r, found := t.sim.Revision(t.sim.Schedule(digestSchedule).TaskDefinitions[0])
		return found && r.Image(digest.name) == good && metrics.value("task_drift", label("task", digest.name)) == 0
	})
	t.showActions(service{digest.cluster, spec.TaskPrefix + digest.name}, reconcile.EventScheduleUpdated)
	t.expect(t.sim.Schedule(digestSchedule).Rest == before.Rest, "the schedule is the same in every other field")
	t.expect(!slices.ContainsFunc(t.sim.Revisions(digest.family()), func(r ecssim.Revision) bool { return r.Image(digest.name) == bad }), "the job never had %s", bad)
}
