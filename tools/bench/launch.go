package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// launcherVariable has this program act as a launcher. Linux starts a child's
// peak memory at its parent's, and this process holds the simulator, so commands
// are started from a new and small copy of it.
const launcherVariable = "BENCH_LAUNCHER"

// usage is what a process, or several, cost.
type usage struct {
	Wall, CPU time.Duration
	Peak      int64 // resident bytes, of the largest
}

func (u *usage) add(more usage) {
	u.Wall, u.CPU, u.Peak = u.Wall+more.Wall, u.CPU+more.CPU, max(u.Peak, more.Peak)
}

// A launch is some commands to run to their end.
type launch struct {
	Commands [][]string
	Env      []string
	AtOnce   int
}

type outcome struct {
	usage
	// Failure is the end of what a command printed, if one did not exit with 0.
	Failure string
}

func (l launch) run(ctx context.Context) (outcome, error) {
	var result outcome
	self, err := os.Executable()
	if err != nil {
		return result, err
	}
	request, err := json.Marshal(l)
	if err != nil {
		return result, err
	}
	cmd := exec.CommandContext(ctx, self)
	cmd.Env, cmd.Stdin, cmd.Stderr = []string{launcherVariable + "=1"}, bytes.NewReader(request), os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // so that it ends its commands
	reply, err := cmd.Output()
	if err != nil {
		return result, fmt.Errorf("launching %s: %w", l.Commands[0][0], err)
	}
	err = json.Unmarshal(reply, &result)
	return result, err
}

func serveLaunch(ctx context.Context, in io.Reader, out io.Writer) error {
	var l launch
	if err := json.NewDecoder(in).Decode(&l); err != nil {
		return err
	}
	outcomes, began := make([]outcome, len(l.Commands)), time.Now()
	var group errgroup.Group
	group.SetLimit(l.AtOnce)
	for i, args := range l.Commands {
		group.Go(func() (err error) {
			outcomes[i], err = runCommand(ctx, args, l.Env)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	total := outcome{usage: usage{Wall: time.Since(began)}}
	for _, o := range outcomes {
		if total.add(o.usage); o.Failure != "" {
			total.Failure = o.Failure
		}
	}
	return json.NewEncoder(out).Encode(total)
}

func runCommand(ctx context.Context, args, env []string) (outcome, error) {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env = append([]string{}, env...) // nil would pass on ours
	output, err := cmd.CombinedOutput()
	state := cmd.ProcessState
	if state == nil {
		return outcome{}, err
	}
	o := outcome{usage: usage{CPU: state.UserTime() + state.SystemTime(), Peak: state.SysUsage().(*syscall.Rusage).Maxrss << 10}}
	if err != nil {
		o.Failure = fmt.Sprintf("%v: %s", err, output[max(0, len(output)-4096):])
	}
	return o, nil
}
