package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

// The rows that each size has.
const (
	rowBaseline = "baseline"
	rowPlan     = "cold plan"
	rowStart    = "daemon start"
	rowQuiet    = "quiet sweep"
	rowScrape   = "scrape"
	rowDeploy   = "sweep after an image deploy"
	rowCommit   = "one-file commit"
	rowTemplate = "template change"
	rowWaves    = "template change, in three waves"
	rowBase     = "plan of one changed file"
	rowAged     = "quiet sweep, aged"
	rowEvents   = "quiet sweep, full event logs"
)

var rowOrder = []string{rowBaseline, rowPlan, rowStart, rowQuiet, rowEvents, rowAged, rowDeploy, rowCommit, rowTemplate, rowWaves, rowBase, rowScrape}

const (
	largestBaseline = 500
	// lastLook is longer than the daemon waits to look at a rollout that it began.
	lastLook = 1200 * time.Millisecond
)

// A row is one scenario at one size: the mean of its rounds, and their highest peak.
type row struct {
	name  string
	size  int
	calls map[string]float64
	usage
}

// repeat measures a row. Each round leaves its calls in the fleet's tally.
func (b *bench) repeat(f *fleet, name string, rounds int, round func() (usage, error)) error {
	b.say(fmt.Sprintf("%d services: %s", f.size, name))
	r := row{name: name, size: f.size, calls: map[string]float64{}}
	for range rounds {
		f.reset()
		u, err := round()
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		r.add(u)
		for operation, count := range f.seen().calls {
			r.calls[operation] += float64(count)
		}
	}
	r.Wall, r.CPU = r.Wall/time.Duration(rounds), r.CPU/time.Duration(rounds)
	for operation := range r.calls {
		r.calls[operation] /= float64(rounds)
	}
	b.rows = append(b.rows, r)
	return nil
}

func (b *bench) measureSize(ctx context.Context, size int) error {
	baseline := b.wants("baseline") && size <= largestBaseline
	if !baseline && !b.wants("plan") && !b.wants("daemon") {
		return nil
	}
	f, err := b.newFleet(ctx, size, b.git, ecssim.Options{Latency: latency})
	if err != nil {
		return err
	}
	defer f.close()
	if baseline {
		err = b.measureBaseline(ctx, f)
	}
	if b.wants("plan") && err == nil {
		err = b.repeat(f, rowPlan, b.rounds, func() (usage, error) { return b.plan(ctx, f, f.dir) })
	}
	if b.wants("daemon") && err == nil {
		err = b.measureDaemon(ctx, f)
	}
	return err
}

// measureBaseline does what tools that know one service at a time do.
func (b *bench) measureBaseline(ctx context.Context, f *fleet) error {
	dirs := make([]string, f.size)
	for i := range dirs {
		dirs[i] = filepath.Join(f.dir+"-apart", serviceName(i))
		if err := errors.Join(os.MkdirAll(dirs[i], 0o700), writeFiles(dirs[i], templatesFile(0), serviceFile(i, 0))); err != nil {
			return err
		}
	}
	return b.repeat(f, rowBaseline, 1, func() (usage, error) { return b.plan(ctx, f, dirs...) })
}

// plan runs a process for each folder, ten at a time. Each must find no change.
func (b *bench) plan(ctx context.Context, f *fleet, dirs ...string) (usage, error) {
	l := launch{Env: f.environment(), AtOnce: 10}
	for _, dir := range dirs {
		l.Commands = append(l.Commands, []string{b.binary, "plan", "--api-share=1000", "--specs", dir})
	}
	result, err := l.run(ctx)
	if result.Failure != "" {
		err = errors.New(result.Failure)
	}
	return result.usage, err
}

func (b *bench) measureDaemon(ctx context.Context, f *fleet) error {
	var d *daemon
	err := b.repeat(f, rowStart, 1, func() (u usage, err error) {
		began := time.Now()
		if d, err = b.startDaemon(ctx, f, unhurried...); err != nil {
			return u, err
		}
		err = d.awaitStart(ctx)
		cpu, cpuErr := d.cpu()
		peak, peakErr := d.peak()
		return usage{time.Since(began) - f.sourceWait(), cpu, peak}, errors.Join(err, cpuErr, peakErr)
	})
	if d != nil {
		defer d.stop()
	}
	if err != nil {
		return err
	}
	many := b.manyRounds(f.size)
	for _, step := range []struct {
		name   string
		rounds int
		round  func(context.Context) (usage, error)
	}{
		{rowQuiet, many, d.quietSweep},
		{rowScrape, 3 * many, d.oneScrape},
		{rowDeploy, b.rounds, d.imageDeploy},
		{rowCommit, b.rounds, d.oneFileCommit},
		{rowTemplate, 1, d.templateChange},
	} {
		if err := b.repeat(f, step.name, step.rounds, func() (usage, error) { return step.round(ctx) }); err != nil {
			return err
		}
	}
	return nil
}

func (d *daemon) quietSweep(ctx context.Context) (usage, error) {
	return d.cost(func() error { return d.sweep(ctx) })
}

func (d *daemon) oneScrape(ctx context.Context) (usage, error) {
	return d.cost(func() error { _, err := d.scrape(ctx); return err })
}

func (d *daemon) imageDeploy(ctx context.Context) (usage, error) {
	if err := d.deployImage(d.size / 2); err != nil {
		return usage{}, err
	}
	return d.quietSweep(ctx)
}

func (d *daemon) oneFileCommit(ctx context.Context) (usage, error) {
	if err := d.edit(ctx, d.version%d.size); err != nil {
		return usage{}, err
	}
	return d.rollOut(ctx, 1)
}

func (d *daemon) templateChange(ctx context.Context) (usage, error) {
	if err := d.editTemplate(ctx); err != nil {
		return usage{}, err
	}
	return d.rollOut(ctx, d.size)
}

// rollOut measures from the sweep that finds a change to the last call about it.
func (d *daemon) rollOut(ctx context.Context, services int) (usage, error) {
	began := time.Now()
	u, err := d.cost(func() error {
		if err := d.wake(); err != nil {
			return err
		}
		return d.settle(ctx, "the rollouts", func(t tally) bool { return t.calls[update] >= services && time.Since(t.last) > lastLook })
	})
	if err != nil {
		return u, err
	}
	u.Wall = d.seen().last.Sub(began) - d.sourceWait()
	return u, d.awaitSync(ctx)
}

// manyRounds is enough sweeps for several garbage collections, which are part of their cost.
func (b *bench) manyRounds(size int) int { return b.rounds * min(max(5000/size, 2), 10) }
