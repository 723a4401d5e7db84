package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

const (
	rowTaskSweep  = "sweep with a Task for each service"
	rowTaskFollow = "every Task follows a deploy"

	getSchedule, updateSchedule = "GetSchedule", "UpdateSchedule"
)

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

func (b *bench) measureTasks(ctx context.Context) error {
	f, err := b.newFleet(ctx, b.taskSize, b.git, ecssim.Options{Latency: latency})
	if err != nil {
		return err
	}
	defer f.close()
	for i := 0; i < f.size && err == nil; i++ {
		err = f.addTask(i)
	}
	if err := errors.Join(err, f.commit(ctx)); err != nil {
		return err
	}
	d, err := b.startDaemon(ctx, f, unhurried...)
	if err != nil {
		return err
	}
	defer d.stop()
	until := func(operation string) error {
		return d.settle(ctx, "a "+operation+" for each Task", func(t tally) bool { return t.calls[operation] >= f.size && t.described >= f.size })
	}
	// A signal also has the schedules read, which a timed sweep does every five minutes.
	sweepUntil := func(operation string) (usage, error) {
		return d.cost(func() error { return errors.Join(d.wake(), until(operation)) })
	}
	if err := until(getSchedule); err != nil {
		return err
	}
	time.Sleep(lastLook)
	if err := b.repeat(f, rowTaskSweep, b.rounds, func() (usage, error) { return sweepUntil(getSchedule) }); err != nil {
		return err
	}
	for i := 0; i < f.size && err == nil; i++ {
		err = f.deployImage(i)
	}
	return errors.Join(err, b.repeat(f, rowTaskFollow, 1, func() (usage, error) { return sweepUntil(updateSchedule) }))
}
