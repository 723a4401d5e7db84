package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

const getSchedule, updateSchedule = "GetSchedule", "UpdateSchedule"

func taskFile(i int) spec.File {
	return spec.File{Name: serviceName(i) + "-job.yaml", Data: fmt.Appendf(nil, `apiVersion: ecsreconciler/v1
kind: Task
metadata: {name: %[1]s-job}
spec:
  templates: [web]
  container:
    image: %[2]s%[1]s:0
    imageFrom: {service: %[1]s}
    command: [/app, nightly]
  schedules: [{schedule: %[1]s-job}]
`, serviceName(i), registry)}
}

// addTask gives a service a Task that is in sync, and a schedule for that.
func (f *fleet) addTask(i int) error {
	task := spec.Load(templatesFile(0), serviceFile(i, 0), taskFile(i)).Tasks[0]
	definition, err := task.Definition.MarshalJSON()
	if err != nil || task.Invalid() {
		return fmt.Errorf("the generated Task has a problem: %v %w", task.Problems, err)
	}
	r, err := f.sim.Register("terraform", definition)
	f.sim.PutSchedule(ecssim.ScheduleSpec{Name: task.Task.Family, Cluster: cluster, TaskDefinitions: []string{r.ARN}})
	return errors.Join(err, writeFiles(f.dir, taskFile(i)))
}

func (b *bench) measureTasks(ctx context.Context, size int) error {
	f, err := b.newFleet(ctx, size, b.git, ecssim.Options{Latency: latency})
	if err != nil {
		return err
	}
	if err := errors.Join(f.each(f.addTask), f.commit(ctx)); err != nil {
		return err
	}
	d, _, err := b.startDaemon(ctx, f)
	if err != nil {
		return err
	}
	until := func(operation string) error {
		return d.settle(ctx, "a "+operation+" for each Task", func(t tally) bool { return t.calls[operation] >= size && t.described >= size })
	}
	// A signal also has the schedules read, which a timed sweep does every five minutes.
	sweepUntil := func(operation string) func(context.Context) (usage, error) {
		return func(context.Context) (usage, error) {
			return d.cost(func() error { return errors.Join(d.wake(), until(operation)) })
		}
	}
	if err := until(getSchedule); err != nil {
		return err
	}
	time.Sleep(lastLook)
	if err := errors.Join(b.measureSteps(ctx, f, step{rowTaskSweep, b.rounds, sweepUntil(getSchedule)}), f.each(f.deployImage)); err != nil {
		return err
	}
	return b.measureSteps(ctx, f, step{rowTaskFollow, 1, sweepUntil(updateSchedule)})
}
