package ecssim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"
)

// Values of rolloutState.
const (
	inProgress = "IN_PROGRESS"
	completed  = "COMPLETED"
	failed     = "FAILED"
)

// minGap keeps a service's deployments apart in time even when virtual time
// stands still. One millisecond could be lost when a client parses the float.
const minGap = 2 * time.Millisecond

// Outcome is what became of a deployment.
type Outcome string

// The outcomes. All but the first two are final.
const (
	InProgress  Outcome = "in progress"
	RollingBack Outcome = "rolling back" // from the moment the breaker trips
	Completed   Outcome = "completed"
	Superseded  Outcome = "superseded" // replaced, or its service deleted, before it completed or failed
	RolledBack  Outcome = "rolled back"
	Failed      Outcome = "failed" // with no rollback, or with one that an update cut short
)

// Deployment is the simulator's own record of a deployment. Unlike what ECS
// shows, it is complete and never stale.
type Deployment struct {
	ID           string
	Revision     string // ARN
	Previous     string // ARN of the revision that was PRIMARY just before; empty for the first
	PreviousID   string // and the id of its deployment
	RolledBackTo string // ARN of the revision that a rollback made PRIMARY again
	Settings     string // those of the service as it began, in JSON; empty until a request has had some
	Caller       string
	Healthy      bool
	Outcome      Outcome
	CreatedAt    time.Time
	FailedAt     time.Time // when the breaker tripped, if it did
	EndedAt      time.Time // when Outcome became final, if it has
}

type deployment struct {
	Deployment
	revision *revision
	service  *service
	timing   Timing
	settings object // those of the service when it began
	history  historyItem
}

// step is a transition that is waiting for its time.
type step struct {
	due time.Time
	do  func(at time.Time)
}

func (svc *service) schedule(due time.Time, do func(at time.Time)) {
	svc.steps = append(svc.steps, step{due, do})
}

// advance carries out the transitions that were due by now.
func (svc *service) advance(now time.Time) {
	for len(svc.steps) > 0 && !svc.steps[0].due.After(now) {
		next := svc.steps[0]
		svc.steps = svc.steps[1:]
		next.do(next.due)
		svc.entries[0].updatedAt = next.due
		svc.remember(next.due)
	}
}

// deploy makes a new deployment of r the service's PRIMARY.
func (s *Sim) deploy(caller string, svc *service, r *revision, now time.Time) {
	d := s.newDeployment(caller, svc, r, now)
	if svc.latest != nil {
		svc.interrupt(now)
	}
	if !slices.Contains(r.users, svc) {
		r.users = append(r.users, svc)
	}
	svc.deployments, svc.latest, svc.revision = append(svc.deployments, d), d, r
	svc.entries = slices.Insert(svc.entries, 0, entry{
		deployment: d, rollout: inProgress, reason: "ECS deployment " + d.ID + " in progress.", updatedAt: now,
	})
	start := now.Add(d.timing.Hook)
	switch {
	case svc.spec.Controller != controllerECS:
		svc.complete(now) // another system's work, which is not modelled
	case d.Healthy || svc.desired == 0:
		svc.planSuccess(d.timing, start)
	default:
		svc.planFailure(d.timing, start)
	}
	svc.remember(now)
}

func (s *Sim) newDeployment(caller string, svc *service, r *revision, now time.Time) *deployment {
	number := svc.newNumber()
	d := &deployment{revision: r, service: svc, timing: svc.timing(), settings: svc.settings, Deployment: Deployment{
		ID: "ecs-svc/" + number, Revision: r.ARN, Caller: caller, Outcome: InProgress,
		Healthy: s.opts.Healthy(r.view()) && !svc.hasBrokenSettings(), CreatedAt: now.Truncate(time.Millisecond),
	}}
	if svc.settings != nil {
		d.Settings = string(encode(svc.settings))
	}
	if svc.latest != nil {
		d.Previous, d.PreviousID = svc.entries[0].Revision, svc.entries[0].ID
		d.CreatedAt = later(d.CreatedAt, svc.latest.CreatedAt.Add(minGap))
	}
	s.openHistory(d, number, now)
	return d
}

// timing is the pace of the service's next deployment, less the phases that it does not have.
func (svc *service) timing() Timing {
	own := svc.spec.Timing
	t := cmp.Or(own, &svc.opts.Timing).withDefaults()
	if svc.spec.Strategy == strategyRolling && (own == nil || own.Bake == 0) {
		t.Bake = 0
	}
	if !svc.spec.Hooks {
		t.Hook = 0
	}
	return t
}

func (svc *service) newNumber() string {
	return strconv.FormatUint(1e18+svc.rand.Uint64N(8e18), 10)
}

// interrupt makes way for a new deployment.
func (svc *service) interrupt(now time.Time) {
	svc.endDeployment(now)
	if p := svc.entries[0]; svc.opts.Quirks.DropIdleDeployments && p.rollout == inProgress && p.desired == 0 && p.running == 0 {
		svc.entries = svc.entries[1:]
	}
}

// endDeployment abandons whatever is under way.
func (svc *service) endDeployment(now time.Time) {
	svc.steps = nil
	switch d := svc.latest; {
	case d.Outcome == RollingBack && svc.opts.Quirks.InterruptedRollbackFails:
		d.end(Failed, now)
		d.history.enter(now, "ROLLBACK_FAILED", reasonRolledBack)
	case d.Outcome == RollingBack:
		d.end(Failed, now)
		d.supersede(now)
	case d.Outcome == InProgress:
		d.end(Superseded, now)
		d.supersede(now)
	}
}

func (d *deployment) end(o Outcome, at time.Time) {
	d.Outcome, d.EndedAt = o, later(at, d.CreatedAt)
}

func (svc *service) planSuccess(t Timing, now time.Time) {
	svc.schedule(now.Add(t.Rollout/10), svc.startTasks)
	first, last, tasks := t.Rollout/10, t.Rollout*3/4, max(svc.desired, 1)
	for i := 1; i <= tasks; i++ {
		due := now.Add(first + (last-first)*time.Duration(i)/time.Duration(tasks))
		svc.schedule(due, func(time.Time) { svc.runTasks(svc.desired * i / tasks) })
	}
	svc.schedule(now.Add(t.Rollout+t.Bake), svc.complete)
}

func (svc *service) planFailure(t Timing, now time.Time) {
	svc.schedule(now.Add(t.Failure/10), svc.startTasks)
	failure := svc.opts.TaskFailure
	svc.schedule(now.Add(t.Failure/2), func(at time.Time) { svc.failTask(failure, at) })
	if svc.spec.Breaker && !svc.spec.NoRolloutState {
		svc.schedule(now.Add(t.Failure), svc.trip)
	}
}

// startTasks also unlists the replaced deployments that never got a task running.
func (svc *service) startTasks(at time.Time) {
	p := svc.entries[0].deployment
	svc.entries = slices.DeleteFunc(svc.entries, func(e entry) bool {
		return e.deployment != p && e.running == 0 && e.rollout != completed
	})
	svc.runTasks(0)
	if svc.desired > 0 {
		svc.log(at, fmt.Sprintf("has started %d tasks.", svc.desired))
	}
}

func (svc *service) runTasks(running int) {
	p := &svc.entries[0]
	p.desired, p.running, p.pending = svc.desired, running, svc.desired-running
}

// settle leaves the PRIMARY deployment alone and at full strength.
func (svc *service) settle(at time.Time) {
	svc.runTasks(svc.desired)
	svc.entries = svc.entries[:1]
	p := &svc.entries[0]
	p.rollout, p.reason = completed, "ECS deployment "+p.ID+" completed."
	svc.revision = p.revision
	svc.log(at, "(deployment "+p.ID+") deployment completed.")
	svc.log(at, "has reached a steady state.")
}

func (svc *service) complete(at time.Time) {
	svc.settle(at)
	svc.latest.end(Completed, at)
	svc.latest.history.enter(at, "SUCCESSFUL", "")
}

// trip is the circuit breaker failing the PRIMARY deployment.
func (svc *service) trip(at time.Time) {
	d, p := svc.latest, &svc.entries[0]
	d.FailedAt = later(at, d.CreatedAt)
	p.rollout, p.reason = failed, "ECS deployment circuit breaker: tasks failed to start."
	p.pending, p.fails = 0, min(max((svc.desired+1)/2, 3), 200)
	svc.log(at, "(deployment "+d.ID+") deployment failed: tasks failed to start.")

	target := slices.IndexFunc(svc.entries, func(e entry) bool { return e.rollout == completed })
	switch {
	case !svc.spec.Rollback:
		d.end(Failed, at)
		d.history.enter(at, "STOPPED", reasonFailed)
	case target < 0:
		d.end(Failed, at)
		d.history.enter(at, "ROLLBACK_FAILED", reasonNoCandidate)
	default:
		d.Outcome = RollingBack
		d.history.enter(at, "ROLLBACK_REQUESTED", reasonRolledBack)
		if svc.opts.Quirks.RevertEarly {
			svc.revision = svc.entries[target].revision
		}
		svc.schedule(at.Add(d.timing.FailedPrimary), func(at time.Time) { svc.rollBack(target, at) })
	}
}

// rollBack makes the entry at index target PRIMARY again.
func (svc *service) rollBack(target int, at time.Time) {
	d, old := svc.latest, svc.entries[target]
	svc.entries[0].desired = 0
	old.rollout, old.reason = inProgress, "ECS deployment circuit breaker: rolling back to deploymentId "+old.ID+"."
	svc.entries = slices.Insert(slices.Delete(svc.entries, target, target+1), 0, old)
	if !svc.opts.Quirks.RevertLate {
		svc.revision = old.revision
	}
	d.RolledBackTo = old.Revision
	svc.restoreSettings(old.deployment)
	d.history.enter(at, "ROLLBACK_IN_PROGRESS", reasonRolledBack)
	svc.log(at, "rolling back to deployment "+old.ID+".")

	if svc.opts.Quirks.FailedEntryLeavesEarly {
		svc.schedule(at.Add(d.timing.Rollback/2), func(time.Time) { svc.entries = svc.entries[:1] })
	}
	svc.schedule(at.Add(d.timing.Rollback), func(at time.Time) {
		svc.settle(at)
		d.end(RolledBack, at)
		d.history.enter(at, "ROLLBACK_SUCCESSFUL", reasonRolledBack)
	})
}

func (svc *service) log(at time.Time, message string) {
	id := fmt.Sprintf("%08x-0000-4000-8000-%012x", svc.rand.Uint32(), svc.rand.Uint64N(1<<48))
	svc.events = append(svc.events, event{id, svc.opts.onWire(at), "(service " + svc.spec.Name + ") " + message})
	svc.events = svc.events[max(0, len(svc.events)-cmp.Or(svc.opts.MaxEvents, maxEvents)):]
}
