package demo

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// quietChecks is how often the daemon must look at a service and leave it alone
// before we say that it does. The first may have begun too early to count.
const quietChecks = 3

// expect fails the scene unless ok. The claim completes "it is not true that".
func (t *tour) expect(ok bool, claim string, args ...any) {
	if t.err == nil && !ok {
		t.err = fmt.Errorf("it is not true that "+claim, args...)
	}
}

func (t *tour) narrate(who, format string, args ...any) {
	if t.err == nil {
		t.say(who, fmt.Sprintf(format, args...))
	}
}

func (t *tour) waitFor(what string, done func(scrape) bool) {
	if t.err == nil {
		t.err = t.await(what, done)
	}
}

func (t *tour) head() commit { return *t.git.head.Load() }

// edited returns the present specs with one change.
func (t *tour) edited(file, from, to string) commit {
	text := t.head().text(file)
	t.expect(strings.Contains(text, from), "%s has %q", file, from)
	return t.head().with(file, strings.Replace(text, from, to, 1))
}

// showSpec quotes the lines of a spec that have one of the words.
func (t *tour) showSpec(s service, words ...string) {
	lines := []string{s.file()}
	for line := range strings.Lines(t.head().text(s.file())) {
		line = strings.TrimSpace(line)
		if !strings.HasPrefix(line, "#") && slices.ContainsFunc(words, func(w string) bool { return strings.Contains(line, w) }) {
			lines = append(lines, "  "+line)
		}
	}
	if t.err == nil {
		t.say("spec", lines...)
	}
}

// showPlan prints the plan of some services, which must all be in one state, or held by a wave.
func (t *tour) showPlan(specs commit, want reconcile.State, services ...service) (fleet report.Fleet) {
	if t.err != nil {
		return fleet
	}
	var names []string
	for _, s := range services {
		names = append(names, s.String())
	}
	if fleet, t.err = t.plan(t.config, specs, names...); t.err != nil {
		return fleet
	}
	for i, s := range fleet.Services {
		t.expect(s.State == want || s.Code == reconcile.CodeHeldByWave, "%s is %s (%s)", report.Name(s.Key), report.StateName(want), s.Reason)
		if fleet.Services[i].WaveNumber = 0; s.Code != reconcile.CodeHeldByWave { // to keep it short
			fleet.Services[i].Reason = ""
		}
	}
	var text strings.Builder
	_ = report.Text(&text, fleet, report.Options{Color: t.color}) // a Builder never fails
	lines := strings.FieldsFunc(text.String(), func(r rune) bool { return r == '\n' })
	t.say("plan", lines[:len(lines)-1]...) // less the summary
	return fleet
}

// merge shows the plan for new specs, as a pull request would, and then hands them to the daemon.
func (t *tour) merge(specs commit, services ...service) report.Fleet {
	defer t.git.head.Store(&specs)
	return t.showPlan(specs, reconcile.Drifted, services...)
}

// live returns the revision that a service runs.
func (t *tour) live(s service) ecssim.Revision {
	found, _ := t.sim.Service(s.cluster, s.name)
	return found.Primary
}

// awaitRollout waits until a service has settled on a revision that the daemon
// registered and that is the wanted one, and the daemon has seen that too.
func (t *tour) awaitRollout(s service, what string, wanted func(ecssim.Revision) bool) {
	t.waitFor(fmt.Sprintf("%s to run %s", s, what), func(metrics scrape) bool {
		found, _ := t.sim.Service(s.cluster, s.name)
		live := found.Primary
		return found.Steady && live.Caller == daemonCaller && wanted(live) &&
			metrics.find("service_info", s.labels(label("revision", fmt.Sprintf("%s:%d", live.Family, live.Number)))...) != "" &&
			hasState(metrics, s, reconcile.InSync)
	})
	t.showActions(s, reconcile.EventRolloutSucceeded)
}

func hasState(metrics scrape, s service, state reconcile.State) bool {
	return metrics.value("service_state", s.labels(label("state", string(state)))...) == 1
}

// deploy has someone else deploy a service, and waits for their rollout.
func (t *tour) deploy(who string, s service, edit ecssim.Edit) {
	if t.err == nil {
		_, t.err = t.sim.Deploy(who, s.cluster, s.name, ecssim.Deploy{Edit: edit})
	}
	t.waitFor(who+"'s rollout", func(scrape) bool {
		found, _ := t.sim.Service(s.cluster, s.name)
		return found.Steady
	})
}

// handEdit makes an edit and shows its plan, while the daemon's calls are held
// back so that it cannot get there first.
func (t *tour) handEdit(s service, edit ecssim.Edit) {
	shown := make(chan struct{})
	defer close(shown)
	t.sim.SetFault(func(r ecssim.Request) ecssim.Fault {
		if r.Caller == daemonCaller {
			<-shown
		}
		return ecssim.Fault{}
	})
	t.deploy("console", s, edit)
	t.showPlan(t.head(), reconcile.Drifted, s)
}

// writes counts the daemon's attempts to change anything.
func (t *tour) writes() int {
	return len(slices.DeleteFunc(t.sim.Writes(), func(c ecssim.Call) bool { return c.Caller != daemonCaller }))
}

// expectNoWrite has the daemon check a service again and again, and fails if it writes.
func (t *tour) expectNoWrite(s service) {
	before := t.writes()
	last, checks := float64(time.Now().UnixMicro())/1e6, 0
	t.waitFor("the daemon to check "+s.String(), func(metrics scrape) bool {
		if at := metrics.value("last_check_timestamp_seconds", s.labels()...); at > last {
			last, checks = at, checks+1
		}
		return checks >= quietChecks
	})
	t.expect(t.writes() == before, "the daemon wrote nothing")
}

// showMetric prints a sample once it has the value that it should.
func (t *tour) showMetric(metric string, want float64, labels ...string) {
	var line string
	t.waitFor(fmt.Sprintf("%s%s to be %g", metricPrefix, metric, want), func(metrics scrape) bool {
		line = metrics.find(metric, labels...)
		return metrics.value(metric, labels...) == want
	})
	t.narrate("metrics", "%s", line)
}

func (t *tour) showLive(s service, name string) {
	live := t.live(s)
	t.narrate("ECS", "runs %s with %s=%s", live.Image(s.name), name, variable(live, s.name, name))
}
