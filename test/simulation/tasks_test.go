package simulation

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

var taskSeeds = flag.Uint64("task-seeds", 10, "how many seeds of TestTasks to run")

func TestTasks(t *testing.T) {
	overwritten := 0
	for seed := *firstSeed; seed < *firstSeed+*taskSeeds; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newTaskWorld(t.Context(), seed)
				statuses := w.run()
				if w.err != nil {
					t.Fatal(w.err)
				}
				for _, violation := range slices.Concat(w.checkWhatReachedTheFollower(), w.checkNoPile(), w.checkWrites(), w.checkEnd(statuses)) {
					t.Error(violation)
				}
				if overwritten += w.overwrittenDeploys(); t.Failed() {
					t.Logf("run it again with -run TestTasks -first %d -task-seeds 1\n%s", seed, w.timeline())
				}
			})
		})
	}
	if *taskSeeds >= 10 && overwritten == 0 {
		t.Error("in no seed did we overwrite CI's image, so the check that none is lost proves nothing")
	}
}

func taskContent(r ecssim.Revision) string {
	value, _ := r.Variable("app", "V")
	return r.Image("app") + " V=" + value
}

// checkWhatReachedTheFollower allows only an image that had rolled out on the service by then, and no value that fails there.
func (w *taskWorld) checkWhatReachedTheFollower() (violations []string) {
	for _, r := range w.sim.Revisions("follower") {
		rolledOut := slices.ContainsFunc(w.sim.Deployments("prod", "web"), func(d ecssim.Deployment) bool {
			ran, _ := w.sim.Revision(d.Revision)
			return d.Outcome == ecssim.Completed && !d.EndedAt.After(r.RegisteredAt) && ran.Image("app") == r.Image("app")
		})
		if isUs(r.Caller) && (!rolledOut || strings.Contains(taskContent(r), "broken")) {
			violations = append(violations, fmt.Sprintf("follower:%d has %s, which the service had not run", r.Number, taskContent(r)))
		}
	}
	return violations
}

// checkNoPile allows a revision that is the same as the one before only if another copy registered that after our last read.
func (w *taskWorld) checkNoPile() (violations []string) {
	for _, family := range []string{"follower", "own"} {
		all := w.sim.Revisions(family)
		for i, r := range all[1:] {
			before := all[i]
			raced := isUs(before.Caller) && before.Caller != r.Caller && w.lastRead(r.Caller, family, r.RegisteredAt).Compare(before.RegisteredAt) <= 0
			if isUs(r.Caller) && taskContent(r) == taskContent(before) && !raced {
				violations = append(violations, fmt.Sprintf("%s:%d is the same as the one before", family, r.Number))
			}
		}
	}
	return violations
}

func (w *taskWorld) lastRead(caller, family string, before time.Time) (at time.Time) {
	for _, c := range w.sim.Calls() {
		if c.Caller == caller && c.Operation == "DescribeTaskDefinition" && c.Resource == family && c.Code == "" && c.Time.Before(before) {
			at = c.Time
		}
	}
	return at
}

// checkWrites has it that no schedule can be left on a revision that we deregistered, and that we come to rest.
func (w *taskWorld) checkWrites() (violations []string) {
	for _, c := range w.sim.Writes() {
		if c.Operation == "DeregisterTaskDefinition" && c.Family != "web" || time.Since(c.Time) < 10*time.Minute {
			violations = append(violations, "wrote "+c.String())
		}
	}
	return violations
}

func (w *taskWorld) checkEnd(statuses []reconcile.Status) (violations []string) {
	web, _ := w.sim.Service("prod", "web")
	for family, image := range map[string]string{"follower": web.Primary.Image("app"), "own": w.ownImage} {
		latest, _ := w.sim.Revision(family)
		if want := image + " V=" + w.value; taskContent(latest) != want {
			violations = append(violations, fmt.Sprintf("%s ends with %s, and not %s", family, taskContent(latest), want))
		}
		schedule := w.sim.Schedule(w.schedules[family])
		if schedule.TaskDefinitions[0] != fmt.Sprint(family, ":", latest.Number) || schedule.Rest != w.scheduleFields[family] {
			violations = append(violations, fmt.Sprintf("the schedule of %s:%d ends as %v, and was %s", family, latest.Number, schedule, w.scheduleFields[family]))
		}
	}
	if len(statuses) != 2 || slices.ContainsFunc(statuses, func(s reconcile.Status) bool { return s.State != reconcile.InSync }) {
		violations = append(violations, fmt.Sprintf("the Tasks end as %+v", statuses))
	}
	return violations
}

func (w *taskWorld) overwrittenDeploys() (n int) {
	all := w.sim.Revisions("own")
	for i, r := range all[1:] {
		if all[i].Caller == "ci" && isUs(r.Caller) && r.Image("app") != all[i].Image("app") {
			n++
		}
	}
	return n
}

func (w *taskWorld) timeline() string {
	var lines []string
	for _, c := range w.sim.Calls() {
		if r, isRevision := w.sim.Revision(c.Resource); isRevision && c.Operation == "RegisterTaskDefinition" {
			lines = append(lines, c.String()+" "+taskContent(r))
		} else if c.IsWrite() {
			lines = append(lines, c.String())
		}
	}
	return strings.Join(lines, "\n")
}
