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

// agedChanges is how many template changes, each after an image deploy to every service, age a daemon.
const agedChanges = 4

// threeWaves has about a third of the fleet in each, the last being the rest.
const threeWaves = `rollouts:
  haltScope: change
  waves:
    - {name: first, selector: "team in (team-0,team-1,team-2,team-3,team-4,team-5,team-6)", soak: 1s}
    - {name: second, selector: "team in (team-7,team-8,team-9,team-10,team-11,team-12,team-13)", soak: 1s}
`

// measureWaves measures a change to every service, and then the plan of a change to one.
func (b *bench) measureWaves(ctx context.Context, size int) error {
	settings := filepath.Join(b.dir, "waves.yaml")
	f, err := b.newFleet(ctx, size, b.git, ecssim.Options{Latency: latency})
	if err := errors.Join(err, os.WriteFile(settings, []byte(threeWaves), 0o600)); err != nil {
		return err
	}
	d, _, err := b.startDaemon(ctx, f, "--config", settings)
	if err == nil {
		err = b.measureSteps(ctx, f, step{rowWavesQuiet, b.manyRounds(size), d.quietSweep}, step{rowWaves, 1, d.templateChange})
	}
	if b.wants("aged") && err == nil {
		err = b.measureSteps(ctx, f, step{rowAgedWaves, agedChanges, d.deployAndChange}, step{rowAgedQuiet, b.manyRounds(size), d.quietSweep})
	}
	if err != nil {
		return err
	}
	d.stop()

	base := f.dir + "-base"
	if err := errors.Join(os.CopyFS(base, os.DirFS(f.dir)), f.edit(ctx, 0)); err != nil {
		return err
	}
	return b.measureSteps(ctx, f, step{rowBase, b.rounds, func(ctx context.Context) (usage, error) {
		result, err := launch{Env: f.environment(), AtOnce: 1, Commands: [][]string{
			{b.binary, "plan", "--config", settings, "--specs", f.dir, "--base", base},
		}}.run(ctx)
		if err == nil && !strings.HasPrefix(result.Failure, "exit status 2") {
			err = fmt.Errorf("the plan did not show a change: %q", result.Failure)
		}
		return result.usage, err
	}})
}

// deployAndChange has the daemon remember more of every service.
func (d *daemon) deployAndChange(ctx context.Context) (usage, error) {
	if err := d.each(d.deployImage); err != nil {
		return usage{}, err
	}
	return d.templateChange(ctx)
}
