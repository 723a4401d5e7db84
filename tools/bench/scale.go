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

const (
	rowBaseline   = "baseline"
	rowPlan       = "cold plan"
	rowBase       = "plan of one changed file"
	rowStart      = "daemon start"
	rowQuiet      = "quiet sweep"
	rowDeploy     = "sweep after an image deploy"
	rowCommit     = "one-file commit"
	rowTemplate   = "template change"
	rowScrape     = "scrape"
	rowWavesQuiet = "quiet sweep, with waves"
	rowWaves      = "template change, with waves"
	rowAgedQuiet  = "quiet sweep, with waves, aged"
	rowTaskSweep  = "sweep, with Tasks"
	rowTaskFollow = "every Task follows a deploy"
)

var rowOrder = []string{
	rowBaseline, rowPlan, rowBase, rowStart, rowQuiet, rowWavesQuiet, rowAgedQuiet, rowDeploy, rowCommit,
	rowTemplate, rowWaves, rowScrape, rowTaskSweep, rowTaskFollow,
}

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

// A step is how to measure a row. Each round leaves its calls in the fleet's tally.
type step struct {
	name   string
	rounds int
	round  func(context.Context) (usage, error)
}

func (b *bench) measureSteps(ctx context.Context, f *fleet, steps ...step) error {
	for _, s := range steps {
		b.say("  " + s.name)
		r, err := s.measure(ctx, f)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		b.rows = append(b.rows, r)
	}
	return nil
}

func (s step) measure(ctx context.Context, f *fleet) (row, error) {
	r := row{name: s.name, size: f.size, calls: map[string]float64{}}
	for range s.rounds {
		f.reset()
		u, err := s.round(ctx)
		if err != nil {
			return r, err
		}
		r.add(u)
		for operation, count := range f.seen().calls {
			r.calls[operation] += float64(count)
		}
	}
	r.Wall, r.CPU = r.Wall/time.Duration(s.rounds), r.CPU/time.Duration(s.rounds)
	for operation := range r.calls {
		r.calls[operation] /= float64(s.rounds)
	}
	return r, nil
}

func (b *bench) measureScale(ctx context.Context, size int) error {
	f, err := b.newFleet(ctx, size, b.git, ecssim.Options{Latency: latency})
	if b.wants("baseline") && size <= largestBaseline && err == nil {
		err = b.measureBaseline(ctx, f)
	}
	if b.wants("plan") && err == nil {
		err = b.measureSteps(ctx, f, step{rowPlan, b.rounds, func(ctx context.Context) (usage, error) { return b.plan(ctx, f, f.dir) }})
	}
	if b.wants("daemon") && err == nil {
		err = b.measureDaemon(ctx, f)
	}
	return err
}

// measureBaseline does what tools that know one service at a time do.
func (b *bench) measureBaseline(ctx context.Context, f *fleet) error {
	dirs := make([]string, f.size)
	if err := f.each(func(i int) error {
		dirs[i] = filepath.Join(f.dir+"-apart", serviceName(i))
		return errors.Join(os.MkdirAll(dirs[i], 0o700), writeFiles(dirs[i], templatesFile(0), serviceFile(i, 0)))
	}); err != nil {
		return err
	}
	return b.measureSteps(ctx, f, step{rowBaseline, 1, func(ctx context.Context) (usage, error) { return b.plan(ctx, f, dirs...) }})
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
	if err := b.measureSteps(ctx, f, step{rowStart, 1, func(ctx context.Context) (u usage, err error) {
		d, u, err = b.startDaemon(ctx, f)
		return u, err
	}}); err != nil {
		return err
	}
	many := b.manyRounds(f.size)
	return b.measureSteps(ctx, f,
		step{rowQuiet, many, d.quietSweep},
		step{rowScrape, 3 * many, d.oneScrape},
		step{rowDeploy, b.rounds, d.imageDeploy},
		step{rowCommit, b.rounds, d.oneFileCommit},
		step{rowTemplate, 1, d.templateChange})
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
