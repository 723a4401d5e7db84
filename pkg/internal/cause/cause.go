// Package cause finds out why a deployment's tasks do not stay up, from its stopped tasks and
// the service's events. ECS keeps stopped tasks for only an hour.
package cause

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// ECS is what [Find] needs. Unless it is also a [TaskReader], only placement failures are found.
type ECS interface {
	Revision(ctx context.Context, ref string) (*ecsapi.Revision, error)
}

// A TaskReader reads a service's stopped tasks. Package reconcile documents it.
type TaskReader interface {
	StoppedTasks(ctx context.Context, service *ecsapi.Service) ([]ecsapi.StoppedTask, error)
}

// A Deployment says whose tasks to look at. It needs an ID or a revision's ARN.
type Deployment struct {
	ID, Revision string
	CreatedAt    time.Time
}

// Is reports whether two Deployments are the same, as far as both are known.
func (d Deployment) Is(other Deployment) bool {
	if d.ID != "" && other.ID != "" {
		return d.ID == other.ID
	}
	return d.Revision != "" && d.Revision == other.Revision
}

// A Cause is why a deployment's tasks do not stay up.
type Cause struct {
	// Text is a clause, such as `container "web" exited with code 1`, or empty if nothing was
	// found. It holds no value that may be secret.
	Text string
	// Revision is the ARN of the deployment's, if that was given or its tasks name it.
	Revision string
}

// Find returns the commonest way in which the tasks of a service's latest deployment have
// stopped, or else why ECS could not place one. The Cause is of use even with an error.
func Find(ctx context.Context, ecs ECS, service *ecsapi.Service, d Deployment) (Cause, error) {
	found := Cause{Text: placementFailure(service, d), Revision: d.Revision}
	reader, ok := ecs.(TaskReader)
	if !ok {
		return found, nil
	}
	tasks, err := reader.StoppedTasks(ctx, service)
	if tasks = failedTasksOf(d, tasks); len(tasks) == 0 {
		return found, err
	}
	found.Revision = tasks[0].Revision
	// Without the definition, there is no telling which of ECS's words are values.
	var definition *taskdef.Definition
	r, err := ecs.Revision(ctx, found.Revision)
	if err == nil {
		definition = &r.Definition
	}
	found.Text = describe(typical(tasks), definition)
	return found, err
}

// failedTasksOf returns a deployment's tasks, newest first, but for those that were only scaled in.
func failedTasksOf(d Deployment, tasks []ecsapi.StoppedTask) []ecsapi.StoppedTask {
	tasks = slices.DeleteFunc(slices.Clone(tasks), func(t ecsapi.StoppedTask) bool {
		return !d.Is(Deployment{ID: t.Deployment, Revision: t.Revision}) || d.ID == "" && t.CreatedAt.Before(d.CreatedAt) || wasScaledIn(t)
	})
	slices.SortStableFunc(tasks, func(a, b ecsapi.StoppedTask) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return tasks
}

// typical returns the first task with the commonest stop code, so that one Spot
// interruption does not hide a crash.
func typical(tasks []ecsapi.StoppedTask) ecsapi.StoppedTask {
	counts := map[string]int{}
	for _, t := range tasks {
		counts[t.StopCode]++
	}
	return slices.MaxFunc(tasks, func(a, b ecsapi.StoppedTask) int { return cmp.Compare(counts[a.StopCode], counts[b.StopCode]) })
}

func placementFailure(service *ecsapi.Service, d Deployment) string {
	if event := service.PlacementFailure; event.At.After(d.CreatedAt) {
		return "ECS " + quote(event.Reason)
	}
	return ""
}
