package reconcile

import (
	"context"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/loop"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/service"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/task"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// taskController is the loop's [loop.Controller] for Tasks. Their passes begin and end as a service's do.
type taskController struct{ serviceController }

// Prepare describes the services that a batch follows, unless their own passes have.
func (c taskController) Prepare(ctx context.Context, requests []loop.Request) []loop.Pass {
	var batch *task.Batch
	var jobs []task.Job

	c.mu.Lock()
	target := c.taskTargets[requests[0].Target]
	passes := c.startPasses(requests, func(p *startedPass) loop.Pass {
		job := c.taskJob(p)
		jobs = append(jobs, job)
		return func(ctx context.Context) loop.Result {
			return c.endPass(p, asServiceResult(target.Reconcile(ctx, job, batch)))
		}
	})
	c.mu.Unlock()

	batch = target.Describe(ctx, jobs)
	return passes
}

// taskJob is called with the lock held.
func (c taskController) taskJob(p *startedPass) task.Job {
	in, e := p.job.Input, p.entry
	return task.Job{Budget: p.budget, Fleet: taskFleet{c.Reconciler, e.spec.Key}, Memory: e.taskMemory, Input: task.Input{
		Spec: in.Spec, Commit: in.Commit, FetchedAt: in.FetchedAt, LookupsSince: in.LookupsSince, SchedulesSince: c.schedulesSince,
		ObserveOnly: in.ObserveOnly, Planning: in.Planning, Manual: in.Manual, Retry: in.Retry,
		// A Task that waits for a service of a later wave must not hold that wave.
		ReportsProgress: c.holdsLaterWaves(e) && !c.followsLaterWave(e), Soak: in.Soak, Described: c.describedServices(e),
	}}
}

// asServiceResult returns a Task's result as that of a service that is never rolling out, and never counts towards a halt.
func asServiceResult(r task.Result) service.Result {
	result := service.Result{
		Spec: r.Spec, Verdict: r.Verdict, Err: r.Err, Events: r.Events, Answered: r.Answered, Compared: true,
		PendingRollout: r.PendingRollout, Hold: r.Hold, Progress: r.Progress, RetryPending: r.RetryPending,
	}
	if r.Compared {
		result.Live = &service.Live{
			Revision: r.Revision, RegisteredBy: r.RegisteredBy, Images: r.Images, Changes: r.Changes, Problems: r.Problems, Warnings: r.Warnings, CheckedAt: time.Now(),
		}
	}
	switch {
	case r.Verdict.Code == CodeStaleRead:
		result.Next = service.WaitForECS
	case r.Progress != nil && len(r.Progress.Soaking) > 0:
		result.Next = service.Soak
	}
	return result
}

// newTaskMemory is called with the lock held, once the key's target exists.
func (r *Reconciler) newTaskMemory(key spec.Key) *task.Memory {
	if r.taskTargets[key.Target] == nil {
		t := r.targets[key.Target]
		opts := task.TargetOptions{
			Parameters: t.Parameters(), Checker: t.Checker(), Verification: t.Verification, ClockOffset: t.ClockOffset, Logger: t.Logger, OnEvent: t.OnEvent,
		}
		if ecs := r.opts.Targets[key.Target]; ecs != nil {
			opts.ECS = ecs
		}
		r.taskTargets[key.Target] = task.NewTarget(opts)
	}
	return r.taskTargets[key.Target].NewMemory(key)
}
