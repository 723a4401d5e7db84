// Command bench measures the ecsreconciler binary against the simulator, and
// prints Markdown tables. See docs/performance.md.
//
// The simulator runs in this process and the binary in its own, so the figures
// are the binary's alone. They come from /proc, so it needs Linux.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/pflag"
)

var (
	usualScenarios = []string{"baseline", "plan", "daemon", "waves", "tasks", "soak", "quota", "limits"}
	// Ageing 5,000 services takes as long as all the rest.
	allScenarios = append(slices.Clip(usualScenarios), "aged")
)

type options struct {
	scenarios     []string
	sizes         []int
	rounds        int
	soakSize      int
	soakSweeps    int
	taskSize      int
	quotaSize     int
	quotaShare    float64
	git           bool
	binary, write string
}

func parseFlags(args []string) (options, error) {
	var o options
	flags := pflag.NewFlagSet("bench", pflag.ContinueOnError)
	flags.StringSliceVar(&o.scenarios, "only", usualScenarios, "scenarios to run; there is also aged")
	flags.IntSliceVar(&o.sizes, "sizes", []int{500, 5000}, "services in each fleet; the baseline leaves out those over 500")
	flags.IntVar(&o.rounds, "rounds", 3, "repeats to average; cheap measurements take a multiple")
	flags.IntVar(&o.soakSize, "soak-size", 100, "services in the soak")
	flags.IntVar(&o.soakSweeps, "soak-sweeps", 1000, "sweeps in the soak")
	flags.IntVar(&o.taskSize, "task-size", 500, "services that each have a Task")
	flags.IntVar(&o.quotaSize, "quota-size", 500, "services under ECS's quotas")
	flags.Float64Var(&o.quotaShare, "quota-share", 0.5, "--api-share under ECS's quotas")
	flags.BoolVar(&o.git, "git", false, "have the daemon read a local git repository, not a folder, as it always does in soak and quota")
	flags.StringVar(&o.binary, "binary", "", "`program` to measure, instead of building one")
	flags.StringVar(&o.write, "write", "", "`page` in which to replace the summary between the markers")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	for _, name := range slices.Concat(o.scenarios, flags.Args()) {
		if !slices.Contains(allScenarios, name) || flags.NArg() > 0 {
			return o, fmt.Errorf("choose scenarios with --only, from %s", strings.Join(allScenarios, ", "))
		}
	}
	slices.Sort(o.sizes)
	if min(o.sizes[0], o.soakSize, o.taskSize, o.quotaSize) < 10 || o.soakSweeps < soakParts || o.rounds < 1 || o.quotaShare <= 0 {
		return o, fmt.Errorf("give at least 10 services, %d sweeps, one round and a share above 0", soakParts)
	}
	return o, nil
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if os.Getenv(launcherVariable) != "" {
		err = serveLaunch(ctx, os.Stdin, os.Stdout)
	} else {
		err = run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	}
	stop()
	if err != nil && !errors.Is(err, pflag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// A bench is one run and what it has measured.
type bench struct {
	options
	dir      string
	progress io.Writer
	// started are the simulators and daemons of the scenario that is running.
	started []interface{ stop() }

	binarySize int64
	rows       []row
	soak       *soakResult
	quota      *quotaResult
	limits     []limitResult
}

// run fails if something cannot be measured, but not if a target is missed.
func run(ctx context.Context, args []string, out, progress io.Writer) error {
	opts, err := parseFlags(args)
	if err != nil {
		return err
	}
	if runtime.GOOS != "linux" {
		return errors.New("the benchmark reads /proc, so it needs Linux")
	}
	b := &bench{options: opts, progress: progress}
	if b.dir, err = os.MkdirTemp("", "ecsreconciler-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)

	machine := describeMachine()
	if err := b.build(ctx); err != nil {
		return err
	}
	if err := b.measure(ctx); err != nil {
		return err
	}
	fmt.Fprint(out, machine+"\n\n"+b.tables())
	if b.write != "" {
		return replaceFigures(b.write, machine+"\n\n"+b.summary())
	}
	return nil
}

// build compiles the binary as a release is compiled.
func (b *bench) build(ctx context.Context) error {
	if b.binary != "" {
		return nil
	}
	b.say("building")
	b.binary = filepath.Join(b.dir, "ecsreconciler")
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", b.binary, "github.com/ecsreconciler/ecsreconciler/cmd/ecsreconciler")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building the binary: %w\n%s", err, output)
	}
	info, err := os.Stat(b.binary)
	if err == nil {
		b.binarySize = info.Size()
	}
	return err
}

func (b *bench) measure(ctx context.Context) error {
	for _, s := range []struct {
		names   []string // that share a fleet
		sizes   []int
		measure func(ctx context.Context, size int) error
	}{
		{[]string{"baseline", "plan", "daemon"}, b.sizes, b.measureScale},
		{[]string{"waves", "aged"}, b.sizes, b.measureWaves},
		{[]string{"tasks"}, []int{b.taskSize}, b.measureTasks},
		{[]string{"soak"}, []int{b.soakSize}, b.measureSoak},
		{[]string{"quota"}, []int{b.quotaSize}, b.measureQuota},
	} {
		names := slices.DeleteFunc(s.names, func(name string) bool { return !b.wants(name) })
		if len(names) == 0 {
			continue
		}
		for _, size := range s.sizes {
			what := fmt.Sprintf("%s, with %d services", strings.Join(names, ", "), size)
			b.say(what)
			err := s.measure(ctx, size)
			if b.stopAll(); err != nil {
				return fmt.Errorf("%s: %w", what, err)
			}
		}
	}
	if !b.wants("limits") {
		return nil
	}
	b.say("limits")
	return b.measureLimits(ctx)
}

func (b *bench) stopAll() {
	for _, s := range slices.Backward(b.started) {
		s.stop()
	}
	b.started = nil
}

func (b *bench) wants(scenario string) bool { return slices.Contains(b.scenarios, scenario) }

func (b *bench) say(what string) { fmt.Fprintln(b.progress, time.Now().Format(time.TimeOnly), what) }
