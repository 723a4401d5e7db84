package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

// What TestCommands counts, to show that its checks have something to judge.
const (
	judgedSuccess     = "a command that exited 0"
	judgedImage       = "a command that exited 0, and had the last word on the image"
	judgedOverwritten = "a command that the daemon overwrote, and that had the last word"
	judgedRace        = "a deploy that overwrote someone else's, and exited 0"
	judgedHold        = "a rollback of something that the spec kept to the end"
)

var commandChecks = []string{judgedSuccess, judgedImage, judgedOverwritten, judgedRace, judgedHold}

// A commandAudit sets one command that exited 0 beside the simulator's record of its service.
type commandAudit struct {
	*commandWorld
	*command
	all []*deployment
	// sent is the last deployment of a revision that the command registered, by the command.
	sent *deployment
	// final is what the service runs in the end.
	final  content
	judged map[string]int
}

func (w *commandWorld) checkCommands(s *service, judged map[string]int) (violations []string) {
	all := w.deployments(s, nil)
	live, _ := w.sim.Service(cluster, s.Name)
	for _, c := range w.commands {
		if c.service != s || c.err != nil {
			continue
		}
		a := commandAudit{commandWorld: w, command: c, all: all, final: w.contentOf(live.Primary.ARN), judged: judged}
		for _, d := range all {
			if d.Caller == c.name && w.registeredBy(d) == c.name {
				a.sent = d
			}
		}
		checks := []func() string{a.resultIsTrue}
		// Without history, an overwritten deploy shows only in a reply: see docs/safety.md.
		if a.sent != nil && w.hasHistory(s) {
			checks = append(checks, a.imageIsNotLost, a.overwrittenDeployIsPutBack, a.rollbackStands)
		}
		for _, check := range checks {
			if text := check(); text != "" {
				violations = append(violations, fmt.Sprintf("seed %d: %s exited 0, but %s", w.seed, c.name, text))
			}
		}
	}
	return violations
}

func (w *commandWorld) hasHistory(s *service) bool {
	return w.options.History == ecssim.HistoryAvailable && (!s.NoRolloutState || !w.options.Quirks.NoHistoryWithoutRolloutState)
}

func (w *commandWorld) registeredBy(d *deployment) string {
	r, _ := w.sim.Revision(d.Revision)
	return r.Caller
}

// isDecision tells a deployment that someone asked for from the daemon's, and from one that puts a deploy back.
func (w *commandWorld) isDecision(d *deployment) bool {
	return !isUs(d.Caller) && (!isCommand(d.Caller) || w.registeredBy(d) == d.Caller)
}

func (a commandAudit) resultIsTrue() string {
	a.judged[judgedSuccess]++
	if !slices.ContainsFunc(a.all, func(d *deployment) bool {
		wanted := d.content.image == a.image || a.image == "" && d.content == a.contentOf(a.plan.To)
		return wanted && (a.noWait || d.completedBy(a.ended))
	}) {
		return "what it asked for had not rolled out"
	}
	return ""
}

// imageIsNotLost is for a command after which nobody asked for anything, and that ECS did not undo.
func (a commandAudit) imageIsNotLost() string {
	later, image := a.all[a.sent.index+1:], a.sent.content.image
	failed := func(d *deployment) bool { return d.content.image == image && !d.Healthy }
	if slices.ContainsFunc(later, a.isDecision) || a.noWait && slices.ContainsFunc(a.all, failed) {
		return ""
	}
	a.judged[judgedImage]++
	if slices.ContainsFunc(later, func(d *deployment) bool { return d.content.image != image }) {
		a.judged[judgedOverwritten]++
	}
	if a.final.image != image {
		return fmt.Sprintf("the service ends on %s and not on %s", a.final.image, image)
	}
	return ""
}

// overwrittenDeployIsPutBack is about each update of a deploy that someone else's had just beaten.
func (a commandAudit) overwrittenDeployIsPutBack() string {
	calls := a.sim.Calls()
	for _, d := range a.all {
		if a.image == "" || d.Caller != a.name || !a.isDecision(d) {
			continue
		}
		update := slices.IndexFunc(calls, func(c ecssim.Call) bool { return c.Deployment == d.ID })
		theirs := d.last()
		if !a.isDecision(theirs) || theirs.failedBy(d.CreatedAt) || theirs.CreatedAt.Before(lastLook(calls[:update], a.name, a.service.Name)) {
			continue
		}
		a.judged[judgedRace]++
		if !slices.ContainsFunc(a.all[d.index:], func(later *deployment) bool { return later.Revision == theirs.Revision }) {
			return fmt.Sprintf("it overwrote %s, which was never put back", short(theirs.Revision))
		}
	}
	return ""
}

// rollbackStands is for a rollback of values that the spec had from before it until the end.
func (a commandAudit) rollbackStands() string {
	if a.image != "" {
		return ""
	}
	from, to := a.contentOf(a.plan.From).owned, a.sent.content.owned
	from.hand, to.hand = "", ""
	isBack := func(o owned) bool { return o.agreesAt(from, from, to) }
	// A copy that has yet to fetch a commit learns of it after the rollback, and takes it for the answer.
	since := a.sent.CreatedAt.Add(-2*interval - time.Second)
	for i, c := range a.commits {
		if inForce := i == len(a.commits)-1 || a.commits[i+1].pushedAt.After(since); from == to || inForce && !isBack(c.wants(a.service.Name)) {
			return ""
		}
	}
	// Someone else may ask for those values again, as a deployer does that clones the family's latest.
	if slices.ContainsFunc(a.all[a.sent.index+1:], func(d *deployment) bool {
		return a.isDecision(d) && isBack(d.content.owned) && (!isCommand(d.Caller) || a.commandNamed(d.Caller).image == "")
	}) {
		return ""
	}
	a.judged[judgedHold]++
	if isBack(a.final.owned) {
		return fmt.Sprintf("the service ends on %v, which it rolled back", a.final)
	}
	return ""
}

func (w *commandWorld) commandNamed(name string) *command {
	return w.commands[slices.IndexFunc(w.commands, func(c *command) bool { return c.name == name })]
}
