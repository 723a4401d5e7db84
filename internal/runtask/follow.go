package runtask

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsecs"
	"github.com/ecsreconciler/ecsreconciler/internal/aws/awslogs"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

const (
	pollInterval = 2 * time.Second
	// outageLimit is how long ECS may fail to describe the task before we give up.
	outageLimit = 5 * time.Minute
	// repeatStatus is how long we may be silent, since CI systems end a job that is.
	repeatStatus = time.Minute
	// logLag is how long a stopped task's last lines are given to arrive.
	logLag = 4 * time.Second
	// pagesPerPoll keeps a task that never stops logging from hiding its own end.
	pagesPerPoll = 20
)

// A follower watches a task that has started.
type follower struct {
	Run
	arn        string
	definition taskdef.Definition
	// stream is nil if its logs cannot be read. logErr is why the last read failed.
	stream *awslogs.Stream
	logErr error
	// status is the last that ECS gave, and shownAt when anything was last printed.
	status  string
	shownAt time.Time
}

func (f *follower) follow(ctx context.Context) error {
	f.stream = f.logStream()
	for seenAt := time.Now(); ; sleep(ctx, pollInterval) {
		task, err := f.ECS.Task(ctx, f.Like.Cluster, f.arn)
		switch {
		case task != nil && task.Status == "STOPPED":
			f.showLastLogs(ctx)
			return f.result(task)
		case ctx.Err() != nil:
			return f.stillRunning(causeOr(ctx, err))
		case task != nil:
			seenAt = time.Now()
			f.showStatus(task.Status)
			f.showLogs(ctx)
		case time.Since(seenAt) >= outageLimit, errors.Is(err, reconcile.ErrDenied) && !errors.Is(err, reconcile.ErrCredentials):
			return f.stillRunning(cmp.Or(err, errors.New("ECS does not list the task")))
		}
	}
}

func (f *follower) stillRunning(why error) error {
	return fmt.Errorf("%w; the task was not stopped, and when last seen was %s; to stop it, run `aws ecs stop-task --cluster %s --task %s`",
		why, cmp.Or(f.status, "starting"), f.Like.Cluster, lastPart(f.arn))
}

func (f *follower) showStatus(status string) {
	if status != f.status || time.Since(f.shownAt) >= repeatStatus {
		f.status, f.shownAt = status, time.Now()
		f.Progress("The task is %s.", status)
	}
}

// result goes by the one container. Sidecars end in all sorts of ways when it does.
func (f *follower) result(task *awsecs.Task) error {
	var container reconcile.StoppedContainer
	for _, c := range task.Containers {
		if c.Name == f.Container {
			container = c
		}
	}
	why := reconcile.HideValues(errors.New(strings.Trim(task.Reason+": "+container.Reason, ": .")), f.definition).Error()
	why = cmp.Or(why, "ECS gave no reason")
	endedByItself := task.StopCode == "" || task.StopCode == string(types.TaskStopCodeEssentialContainerExited)
	switch code := container.ExitCode; {
	case code == nil:
		return fmt.Errorf("the task has stopped, and the container %q has no exit code, so it may never have run (%s)", f.Container, why)
	case *code != 0:
		return exitError{*code, fmt.Errorf("the task has stopped: the container %q exited with code %d (%s)", f.Container, *code, why)}
	case !endedByItself: // a program may well exit with 0 when it is told to end
		return fmt.Errorf("the task was stopped from outside (%s: %s); the container %q exited with code 0, but may not have finished", task.StopCode, why, f.Container)
	}
	f.Progress("Run complete: the container %q exited with code 0.", f.Container)
	return nil
}

func (f *follower) logStream() *awslogs.Stream {
	for _, c := range f.definition.Input().ContainerDefinitions {
		if log := c.LogConfiguration; aws.ToString(c.Name) == f.Container && log != nil && log.LogDriver == types.LogDriverAwslogs && log.Options["awslogs-stream-prefix"] != "" {
			name := log.Options["awslogs-stream-prefix"] + "/" + f.Container + "/" + lastPart(f.arn)
			return &awslogs.Stream{Region: log.Options["awslogs-region"], Group: log.Options["awslogs-group"], Name: name}
		}
	}
	f.Progress("note: no logs are shown, since the container %q does not use awslogs with an awslogs-stream-prefix", f.Container)
	return nil
}

// showLogs prints what is new, and reports whether there is more. Trouble with logs never fails a run.
func (f *follower) showLogs(ctx context.Context) (more bool) {
	for range pagesPerPoll {
		if f.stream == nil {
			return false
		}
		messages, atEnd, err := f.Logs.ReadMore(ctx, f.stream)
		if err != nil && f.logErr == nil && ctx.Err() == nil {
			f.Progress("warning: cannot show the logs: %v", err)
		}
		if f.logErr = err; errors.Is(err, reconcile.ErrDenied) && !errors.Is(err, reconcile.ErrCredentials) {
			f.stream = nil
		}
		for _, message := range messages {
			f.shownAt = time.Now()
			for line := range strings.SplitSeq(strings.TrimRight(message, "\r\n"), "\n") {
				f.Log("%s", strings.ReplaceAll(line, "\t", "    "))
			}
		}
		if atEnd || err != nil {
			return false
		}
	}
	return true
}

func (f *follower) showLastLogs(ctx context.Context) {
	if f.stream != nil {
		sleep(ctx, logLag)
	}
	for more := true; more; {
		more = f.showLogs(ctx)
	}
}

func sleep(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}
