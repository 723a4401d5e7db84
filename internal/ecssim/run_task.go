package ecssim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// RunOutcome is what becomes of the tasks that RunTask starts. The zero value has the first
// container exit at once, and the others with 143. Its code is 0, or 1 if the revision is not healthy.
type RunOutcome struct {
	// Unplaceable, if set, is the failure in RunTask's reply.
	Unplaceable string
	// Unlisted is for how long DescribeTasks says MISSING, and Takes how long the task runs.
	Unlisted, Takes time.Duration
	// StopCode is EssentialContainerExited by default. With TaskFailedToStart there is no exit code.
	StopCode, StoppedReason string
	// Container, by default the first, exits with ExitCode. It logs one of Logs each second.
	Container string
	ExitCode  int
	Logs      []string
}

// SetRunOutcome changes what becomes of the tasks that are run from now on.
func (s *Sim) SetRunOutcome(o RunOutcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runOutcome = o
}

// A Run is a task that RunTask started.
type Run struct {
	ARN      string
	Revision Revision
	Request  json.RawMessage

	token     string
	outcome   RunOutcome
	startedAt time.Time
}

// Runs returns the tasks that RunTask has started, oldest first.
func (s *Sim) Runs() []Run {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.runs)
}

type runTaskInput struct{ Cluster, TaskDefinition, ClientToken string }

func (s *Sim) runTask(c *Call, in runTaskInput) (any, error) {
	cluster, err := s.findCluster(in.Cluster)
	if err != nil {
		return nil, err
	}
	r, err := s.findRevision(in.TaskDefinition)
	switch {
	case err != nil:
		return nil, err
	case s.runOutcome.Unplaceable != "":
		return object{"tasks": []object{}, "failures": []object{{"reason": s.runOutcome.Unplaceable}}}, nil
	}
	i := slices.IndexFunc(s.runs, func(run Run) bool { return run.token == in.ClientToken && in.ClientToken != "" })
	if i < 0 {
		i = len(s.runs)
		arn := s.arn(fmt.Sprintf("task/%s/%032d", cluster.name, i+1))
		outcome := s.runOutcome
		if !s.opts.Healthy(r.view()) {
			outcome.ExitCode = cmp.Or(outcome.ExitCode, 1)
		}
		s.runs = append(s.runs, Run{arn, r.view(), c.Body, in.ClientToken, outcome, c.Time})
	}
	return object{"tasks": []object{{"taskArn": s.runs[i].ARN, "lastStatus": "PROVISIONING"}}, "failures": []object{}}, nil
}

// describeRun returns nil unless ECS lists a task that RunTask started.
func (s *Sim) describeRun(arn string, now time.Time) object {
	i := slices.IndexFunc(s.runs, func(run Run) bool { return run.ARN == arn && now.Sub(run.startedAt) >= run.outcome.Unlisted })
	if i < 0 {
		return nil
	}
	run, o := s.runs[i], s.runs[i].outcome
	if now.Sub(run.startedAt) < o.Takes {
		return object{"taskArn": arn, "lastStatus": "RUNNING"}
	}
	var containers []object
	for _, c := range slices.Backward(run.Revision.def.Containers) { // ECS keeps to no order
		container := object{"name": c.Name, "exitCode": 143}
		if c.Name == run.container() {
			container["exitCode"] = o.ExitCode
		}
		if o.StopCode == "TaskFailedToStart" {
			delete(container, "exitCode")
		}
		containers = append(containers, container)
	}
	return object{
		"taskArn": arn, "lastStatus": "STOPPED", "containers": containers,
		"stopCode": cmp.Or(o.StopCode, "EssentialContainerExited"), "stoppedReason": cmp.Or(o.StoppedReason, "Essential container in task exited"),
	}
}

func (run Run) container() string {
	return cmp.Or(run.outcome.Container, run.Revision.def.Containers[0].Name)
}

type getLogEventsInput struct{ LogStreamName, NextToken string }

// getLogEvents gives one line to a page.
func (s *Sim) getLogEvents(c *Call, in getLogEventsInput) (any, error) {
	i := slices.IndexFunc(s.runs, func(run Run) bool {
		return strings.HasSuffix(in.LogStreamName, "/"+run.container()+"/"+lastPart(run.ARN)) && len(run.outcome.Logs) > 0
	})
	if i < 0 {
		return nil, refuse("ResourceNotFoundException", "The specified log stream does not exist.")
	}
	logs, events := s.runs[i].outcome.Logs, []object{}
	next, _ := strconv.Atoi(strings.TrimPrefix(in.NextToken, "f/"))
	if next < len(logs) && c.Time.Sub(s.runs[i].startedAt) >= time.Duration(next)*time.Second {
		events, next = append(events, object{"message": logs[next]}), next+1
	}
	return object{"events": events, "nextForwardToken": fmt.Sprint("f/", next)}, nil
}
