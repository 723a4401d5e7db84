package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

// agedChanges is how many template changes an aged daemon has made, and how many image deploys
// to every service it has seen.
const agedChanges = 4

// threeWaves has about a third of the fleet in each, the last being the rest.
const threeWaves = `rollouts:
  haltScope: change
  waves:
    - {name: first, selector: "team in (team-0,team-1,team-2,team-3,team-4,team-5,team-6)", soak: 1s}
    - {name: second, selector: "team in (team-7,team-8,team-9,team-10,team-11,team-12,team-13)", soak: 1s}
`

// measureWaves measures a change to every service, the plan of a change to one, and an aged daemon.
func (b *bench) measureWaves(ctx context.Context, size int) error {
	settings := filepath.Join(b.dir, "waves.yaml")
	f, err := b.newFleet(ctx, size, b.git, ecssim.Options{Latency: latency})
	if err := errors.Join(err, os.WriteFile(settings, []byte(threeWaves), 0o600)); err != nil {
		return err
	}
	d, _, err := b.startDaemon(ctx, f, "--config", settings)
	if err != nil {
		return err
	}
	err = b.measureSteps(ctx, f,
		step{rowWavesQuiet, b.manyRounds(size), d.quietSweep},
		step{rowWaves, 1, d.templateChange},
		step{rowBase, b.rounds, func(ctx context.Context) (usage, error) { return b.planOneChange(ctx, f, settings) }})
	if err != nil || !b.wants("aged") {
		return err
	}
	b.say("  ageing")
	f.reset()
	if err := d.age(ctx); err != nil {
		return err
	}
	return b.measureSteps(ctx, f, step{rowAgedQuiet, b.manyRounds(size), d.quietSweep})
}

// planOneChange plans a copy of the fleet's folder, in which one file is edited.
func (b *bench) planOneChange(ctx context.Context, f *fleet, settings string) (usage, error) {
	edited := f.dir + "-edited"
	defer os.RemoveAll(edited)
	if err := errors.Join(os.CopyFS(edited, os.DirFS(f.dir)), writeFiles(edited, serviceFile(0, 1))); err != nil {
		return usage{}, err
	}
	f.resetFor(planCaller) // the daemon looks at a service when its soak ends
	result, err := launch{Env: append(f.environment(), "AWS_ACCESS_KEY_ID="+planCaller), AtOnce: 1, Commands: [][]string{
		{b.binary, "plan", "--config", settings, "--specs", edited, "--base", f.dir},
	}}.run(ctx)
	if err == nil && !strings.HasPrefix(result.Failure, "exit status 2") {
		err = fmt.Errorf("the plan did not show a change: %q", result.Failure)
	}
	return result.usage, err
}

// age is for a daemon that has made one template change. The deploys come last, since a change after
// six deployments within an hour reads all their revisions, and ECS's quotas allow no large fleet that many.
func (d *daemon) age(ctx context.Context) error {
	for range agedChanges - 1 {
		if _, err := d.templateChange(ctx); err != nil {
			return err
		}
	}
	for range agedChanges {
		if err := errors.Join(d.each(d.deployImage), d.sweep(ctx)); err != nil {
			return err
		}
	}
	return d.sweep(ctx)
}
