package runtask_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsecs"
	"github.com/ecsreconciler/ecsreconciler/internal/aws/awslogs"
	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/internal/runtask"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

const migrate = `{"family": "migrate", "memory": "512", "networkMode": "awsvpc", "containerDefinitions": [
	{"name": "agent", "image": "agent:1"},
	{"name": "app", "image": "app:1", "environment": [{"name": "PASSWORD", "value": "hunter2-secret"}],
	 "logConfiguration": {"logDriver": "awslogs", "options": {"awslogs-group": "g", "awslogs-region": "us-east-1", "awslogs-stream-prefix": "p"}}}]}`

// newRun returns a run of the container app, and its output.
func newRun(t *testing.T, sim *ecssim.Sim) (runtask.Run, *strings.Builder) {
	if _, err := sim.CreateService("terraform", ecssim.ServiceSpec{Cluster: "prod", Name: "web", Definition: []byte(migrate)}); err != nil {
		t.Fatal(err)
	}
	client := awsecs.New(aws.Config{Region: "us-east-1", BaseEndpoint: new("http://127.0.0.1:1"), HTTPClient: sim.HTTPClient("us"), Credentials: aws.AnonymousCredentials{}}, awsecs.Options{})
	out := new(strings.Builder)
	printLine := func(format string, args ...any) { fmt.Fprintf(out, format+"\n", args...) }
	return runtask.Run{
		ECS: client, Logs: awslogs.New(client.Session(), 0.5), Like: &reconcile.Service{Cluster: "prod", Name: "web", Controller: "ECS"},
		Family: "migrate", Container: "app", Log: printLine, Progress: printLine,
	}, out
}

func TestHowARunEnds(t *testing.T) {
	failing := func(operation string, kinds ...ecssim.FaultKind) func(ecssim.Request) ecssim.Fault {
		calls := 0
		return func(r ecssim.Request) ecssim.Fault {
			if r.Operation != operation {
				return ecssim.Fault{}
			}
			calls++
			return ecssim.Fault{Kind: kinds[min(calls, len(kinds))-1]}
		}
	}
	for _, c := range []struct {
		name        string
		outcome     ecssim.RunOutcome
		fault       func(ecssim.Request) ecssim.Fault
		interruptAt time.Duration
		code, runs  int
		says        string
	}{
		{name: "success, whatever the sidecar returns", outcome: ecssim.RunOutcome{Unlisted: 5 * time.Second, Takes: 8 * time.Second, Logs: strings.Fields("a b c d e f g h i j last")},
			runs: 1, says: "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\nlast\nRun complete"},
		{name: "the container's code", outcome: ecssim.RunOutcome{ExitCode: 3}, code: 3, runs: 1, says: `has stopped: the container "app" exited with code 3`},
		{name: "no place", outcome: ecssim.RunOutcome{Unplaceable: "RESOURCE:MEMORY"}, code: 1, says: "could not place the task: RESOURCE:MEMORY; no task was started"},
		{name: "never starts", outcome: ecssim.RunOutcome{StopCode: "TaskFailedToStart", StoppedReason: "bad value hunter2-secret"}, code: 1, runs: 1,
			says: "may never have run (bad value <containers.app.environment.PASSWORD>)"},
		{name: "stopped from outside", outcome: ecssim.RunOutcome{StopCode: "SpotInterruption"}, code: 1, runs: 1, says: "may not have finished"},
		{name: "timeout", outcome: ecssim.RunOutcome{Takes: 2 * time.Hour}, code: 1, runs: 1, says: "timed out; the task was not stopped, and when last seen was RUNNING; to stop it, run `aws ecs stop-task"},
		{name: "interrupt", outcome: ecssim.RunOutcome{Takes: time.Hour}, interruptAt: time.Minute, code: 1, runs: 1, says: "interrupted; the task was not stopped"},
		{name: "interrupt before the start", interruptAt: time.Millisecond, code: 1, says: "interrupted; no task was started"},
		{name: "interrupt during RunTask", outcome: ecssim.RunOutcome{Takes: time.Hour}, fault: failing("RunTask", ecssim.Hang, ecssim.NoFault), interruptAt: time.Second, code: 1, runs: 1, says: "interrupted; the task was not stopped"},
		{name: "replies are lost", fault: failing("RunTask", ecssim.LostReply, ecssim.LateServerError, ecssim.NoFault), runs: 1, says: "Run complete"},
		{name: "a lost reply, and then a refusal", fault: failing("RunTask", ecssim.LostReply, ecssim.ExpiredToken), code: 1, runs: 1, says: "may have started, so before you run it again"},
		{name: "denied", fault: failing("RunTask", ecssim.Deny), code: 1, says: "no task was started"},
		{name: "ECS stops answering", fault: failing("DescribeTasks", ecssim.ServerError), code: 1, runs: 1, says: "the task was not stopped"},
		{name: "logs are denied", fault: failing("GetLogEvents", ecssim.Deny), runs: 1, says: "warning: cannot show the logs: logs:GetLogEvents was denied"},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				sim := ecssim.New(ecssim.Options{Fault: c.fault, Latency: 20 * time.Millisecond})
				c.outcome.Container = "app"
				sim.SetRunOutcome(c.outcome)
				run, out := newRun(t, sim)
				ctx, interrupt := context.WithTimeoutCause(t.Context(), 10*time.Minute, errors.New("timed out"))
				defer interrupt()
				if c.interruptAt > 0 {
					time.AfterFunc(c.interruptAt, interrupt)
				}
				code := 0
				if err := run.Do(ctx); err != nil {
					code = runtask.ExitCode(err)
					out.WriteString(err.Error())
				}
				if code != c.code || len(sim.Runs()) != c.runs || !strings.Contains(out.String(), c.says) {
					t.Errorf("exit code %d after %d runs; want %d after %d, saying %q, in:\n%s", code, len(sim.Runs()), c.code, c.runs, c.says, out)
				}
			})
		})
	}
}

func TestAnotherImageStaysOutOfTheFamily(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sim := ecssim.New(ecssim.Options{})
		sim.SetRunOutcome(ecssim.RunOutcome{Container: "app"})
		run, _ := newRun(t, sim)
		if err := sim.SetSettings("terraform", "prod", "web", []byte(`{"networkConfiguration": {"awsvpcConfiguration": {"subnets": ["subnet-a"]}}}`)); err != nil {
			t.Fatal(err)
		}
		run.Container, run.Images, run.Command = "", []taskdef.Image{{Container: "app", Ref: "app:2"}}, []string{"migrate", "--all"}
		if err := errors.Join(run.Do(t.Context()), run.Do(t.Context())); err != nil {
			t.Fatal(err)
		}
		last := sim.Runs()[1]
		if r := last.Revision; r.Family != "migrate-run" || r.Number != 1 || r.Image("app") != "app:2" || len(sim.Revisions("migrate")) != 1 {
			t.Errorf("ran %s with %s, and the family has %d revisions", r.ARN, r.Image("app"), len(sim.Revisions("migrate")))
		}
		for _, want := range []string{`"command":["migrate","--all"]`, `"launchType":"EC2"`, `"subnets":["subnet-a"]`} {
			if !strings.Contains(string(last.Request), want) {
				t.Errorf("the request lacks %s: %s", want, last.Request)
			}
		}
	})
}
