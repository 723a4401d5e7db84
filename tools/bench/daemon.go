package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A daemon is `ecsreconciler run` on a fleet.
type daemon struct {
	*fleet
	pid
	cmd     *exec.Cmd
	address string
	exited  chan struct{}
}

// startDaemon returns a daemon that has checked every service, and what that cost. It sweeps
// only on SIGHUP, and waits for no quota.
func (b *bench) startDaemon(ctx context.Context, f *fleet, flags ...string) (*daemon, usage, error) {
	began := time.Now()
	d, err := b.launchDaemon(ctx, f, append(flags, "--interval=1h", "--api-share=1000")...)
	if err != nil {
		return nil, usage{}, err
	}
	if err := d.settle(ctx, "the first sweep", func(t tally) bool { return t.described >= d.size }); err != nil {
		return nil, usage{}, err
	}
	u, err := d.usedSince(began.Add(f.sourceWait()), 0)
	return d, u, err
}

// launchDaemon returns a daemon that is listening. It waits for no rollout slot.
func (b *bench) launchDaemon(ctx context.Context, f *fleet, flags ...string) (*daemon, error) {
	cmd := exec.CommandContext(ctx, b.binary, slices.Concat([]string{"run", "--listen=127.0.0.1:0", "--rollouts-max-concurrent=10000"}, f.sourceFlags(), flags)...)
	cmd.Env = f.environment()
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	f.reset()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	d := &daemon{fleet: f, pid: pid(cmd.Process.Pid), cmd: cmd, exited: make(chan struct{})}
	b.started = append(b.started, d)
	log := bufio.NewReader(stderr)
	first, _ := log.ReadBytes('\n') // reported below, if it is cut short
	go func() {
		defer close(d.exited)
		_, _ = io.Copy(io.Discard, log)
		_ = cmd.Wait() // it is an error to end at all, until stop
	}()
	var listening struct{ Address string }
	if json.Unmarshal(first, &listening) != nil || listening.Address == "" {
		return nil, fmt.Errorf("the daemon did not start: %s", first)
	}
	d.address = listening.Address
	return d, nil
}

func (d *daemon) stop() {
	_ = d.cmd.Process.Kill() // it may have ended
	<-d.exited
}

func (d *daemon) wake() error { return d.cmd.Process.Signal(syscall.SIGHUP) }

// await polls until done, and fails if the daemon ends.
func (d *daemon) await(ctx context.Context, what string, every time.Duration, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, 20*time.Minute, errors.New("gave up waiting for "+what))
	defer cancel()
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-d.exited:
			return fmt.Errorf("the daemon ended before %s: %s", what, d.cmd.ProcessState)
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(every):
		}
	}
}

// settle waits until the tally has enough, and the daemon has then come to rest.
// It asks the daemon nothing, since an answer would count as its work.
func (d *daemon) settle(ctx context.Context, what string, enough func(tally) bool) error {
	calm := 0
	return d.await(ctx, what, 2*time.Millisecond, func() (bool, error) {
		if calm++; !enough(d.seen()) || d.inFlight.Load() > 0 || !d.asleep() {
			calm = 0
		}
		return calm == 3, nil
	})
}

// sweep has the daemon read its source and check every service.
func (d *daemon) sweep(ctx context.Context) error {
	want := d.seen().described + d.size
	if err := d.wake(); err != nil {
		return err
	}
	return d.settle(ctx, "a sweep", func(t tally) bool { return t.described >= want })
}

// cost measures some work, and counts its calls from zero.
func (d *daemon) cost(work func() error) (usage, error) {
	d.reset()
	before, err := d.cpu()
	if err := errors.Join(err, d.resetPeak()); err != nil {
		return usage{}, err
	}
	began := time.Now()
	if err := work(); err != nil {
		return usage{}, err
	}
	return d.usedSince(began, before)
}

func (d *daemon) usedSince(began time.Time, cpuBefore time.Duration) (usage, error) {
	wall := time.Since(began)
	cpu, err := d.cpu()
	peak, peakErr := d.peak()
	return usage{Wall: wall, CPU: cpu - cpuBefore, Peak: peak}, errors.Join(err, peakErr)
}

// get asks for gzip, as Prometheus does.
func (d *daemon) get(ctx context.Context, path string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+d.address+path, nil)
	if err != nil {
		return "", err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s answered %s", path, resp.Status)
	}
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

// A scrape is the text of /metrics.
type scrape string

func (d *daemon) scrape(ctx context.Context) (scrape, error) {
	text, err := d.get(ctx, "/metrics")
	return scrape(text), err
}

// sum adds up the series of a metric whose labels have the text label.
func (s scrape) sum(metric, label string) (total float64) {
	for line := range strings.Lines(string(s)) {
		rest, ok := strings.CutPrefix(line, metric)
		if ok && (rest[0] == ' ' || rest[0] == '{') && strings.Contains(rest, label) {
			value, _ := strconv.ParseFloat(strings.TrimSpace(rest[strings.LastIndexByte(rest, ' '):]), 64) // Prometheus's own format
			total += value
		}
	}
	return total
}

// awaitSync waits until the daemon itself says that every service is in sync.
func (d *daemon) awaitSync(ctx context.Context) error {
	return d.await(ctx, "every service to be in sync", 250*time.Millisecond, func() (bool, error) {
		s, err := d.scrape(ctx)
		return int(s.sum("ecsreconciler_service_state", `state="in_sync"`)) == d.size, err
	})
}
