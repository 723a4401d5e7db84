package reconcile

import (
	"context"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/budget"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/loop"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/service"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// serviceController is the loop's [loop.Controller] for ECS services. It gives each pass
// what it works from, and hands the result to the entry, the budget and the loop.
type serviceController struct{ *Reconciler }

func (r *Reconciler) loopKey(key spec.Key) loop.Key {
	var controller loop.Controller = serviceController{r}
	if key.IsTask() {
		controller = taskController{serviceController{r}}
	}
	return loop.Key{Controller: controller, Target: key.Target, Group: key.Cluster, Name: key.Name}
}

func (r *Reconciler) loopKeyOf(e *entry) loop.Key { return r.loopKey(e.spec.Key) }

func specKey(key loop.Key) spec.Key {
	return spec.Key{Target: key.Target, Cluster: key.Group, Name: key.Name}
}

// A startedPass is a job, and where its result goes.
type startedPass struct {
	job    service.Job
	entry  *entry
	run    *run
	budget *budget.Pass
	// errorsInARow counts the passes that had ended in an error before this one.
	errorsInARow int
	startedAt    time.Time
}

// Prepare describes a batch's services with one call.
func (c serviceController) Prepare(ctx context.Context, requests []loop.Request) []loop.Pass {
	var batch *service.Batch
	var jobs []service.Job

	c.mu.Lock()
	target := c.targets[requests[0].Target]
	passes := c.startPasses(requests, func(p *startedPass) loop.Pass {
		jobs = append(jobs, p.job)
		return func(ctx context.Context) loop.Result { return c.endPass(p, target.Reconcile(ctx, p.job, batch)) }
	})
	c.mu.Unlock()

	if batch = target.Describe(ctx, jobs); batch.Answered() {
		c.targetAnswered(requests[0].Target)
	}
	return passes
}

// startPasses starts a pass for each request, and has prepare say how to finish it. The caller holds the lock.
func (c serviceController) startPasses(requests []loop.Request, prepare func(*startedPass) loop.Pass) []loop.Pass {
	passes := make([]loop.Pass, len(requests))
	for i, request := range requests {
		if e := c.entries[specKey(request.Key)]; e != nil {
			passes[i] = prepare(c.startPass(e, request.Backoffs))
		} else { // its spec was removed a moment ago
			passes[i] = func(context.Context) loop.Result { return loop.Result{} }
		}
	}
	return passes
}

// startPass is called with the lock held.
func (c serviceController) startPass(e *entry, errorsInARow int) *startedPass {
	p := &startedPass{entry: e, run: c.run, budget: c.run.budget.BeginPass(e.spec), errorsInARow: errorsInARow, startedAt: time.Now()}
	p.job = service.Job{Budget: p.budget, Memory: e.memory, Input: service.Input{
		Spec: e.spec, Commit: c.specs.Commit, FetchedAt: c.specs.FetchedAt, FirstFetchedAt: e.specFetchedAt, Retry: e.retryPending && !e.readOnly,
		ObserveOnly: c.opts.Mode == spec.Observe || e.spec.Mode == spec.Observe, Manual: e.spec.Mode == spec.Manual && !c.opts.Named && e.edit == nil,
		Planning: c.run.command == commandPlan || e.readOnly, Quiet: e.readOnly, Named: c.opts.Named || e.edit != nil, Edit: e.edit,
		ReportsProgress: c.opts.HaltScope == HaltChange || c.links.followed[e.spec.Key] != nil, LookupsSince: p.budget.LookupsSince(),
	}}
	if c.holdsLaterWaves(e) {
		p.job.ReportsProgress, p.job.Soak = true, c.waves[e.wave].Soak
	}
	return p
}

func (c serviceController) targetAnswered(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stats.ReadECS = true
	c.run.budget.TargetAnswered(name)
}

func (c serviceController) endPass(p *startedPass, result service.Result) loop.Result {
	if result.Answered { // perhaps to a call of its own, after the batch's failed
		c.targetAnswered(p.job.Spec.Key.Target)
	}
	outcome := budget.Outcome{Err: result.Err, RollingOut: result.RollingOut, Compared: result.Compared, Failed: result.CountsForHalt, Progress: result.Progress}
	if result.Err != nil && !result.Interrupted() {
		outcome.ErrorsInARow = p.errorsInARow + 1
		outcome.GaveUp = p.run.givesUp(result.Err, outcome.ErrorsInARow)
	}
	c.record(p, result, outcome.GaveUp)
	hasSlot := p.budget.End(outcome)
	requeue, at := p.run.requeue(result, outcome.GaveUp)
	// Others may be waiting for that slot, so a retry of its service does not queue behind a sweep.
	return loop.Result{Requeue: requeue, At: at, Acted: len(result.Events) > 0, Urgent: hasSlot}
}

// record keeps a pass's result, and announces a change of state.
func (c serviceController) record(p *startedPass, result service.Result, gaveUp bool) {
	c.mu.Lock()
	before := p.entry.verdict
	p.entry.record(p.job.Input, result)
	p.entry.gaveUp = gaveUp
	if key := p.job.Spec.Key; c.entries[key] == nil { // its spec was removed during the pass
		c.targets[key.Target].StopManaging(key)
	} else if news := c.links.record(p, result); len(news) > 0 {
		c.loop.EnqueueChanged(mapSlice(news, c.loopKey)...)
	}
	c.stats.count(result.Events)
	after := c.status(p.entry)
	c.mu.Unlock()

	changed := after.Code != before.Code || after.Reason != before.Reason
	level := levelOfChange(before.State(), after.State, result.Events)
	if p.job.Quiet {
		// It has no status, so only the log can say why it holds the later waves.
		if changed && (after.State == Error || after.State == Invalid) {
			logStateChange(c.opts.Logger, level, after, p.job.Commit)
		}
	} else if changed {
		// Plan and Apply return the statuses, and their caller would show them twice.
		if p.run.command == commandRun {
			logStateChange(c.opts.Logger, level, after, p.job.Commit)
		}
		c.publish(stateChanged(after, result.Live, p.job.Commit))
	}
}
