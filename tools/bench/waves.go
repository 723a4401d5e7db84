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

const maxBaseCalls = 5

// threeWaves has about a third of the fleet in each, the last being the rest.
const threeWaves = `rollouts:
  haltScope: change
  waves:
    - {name: first, selector: "team in (team-0,team-1,team-2,team-3,team-4,team-5,team-6)", soak: 1s}
    - {name: second, selector: "team in (team-7,team-8,team-9,team-10,team-11,team-12,team-13)", soak: 1s}
`

// measureWaves measures a change to every service, and then the plan of a change to one.
func (b *bench) measureWaves(ctx context.Context, size int) error {
	f, err := b.newFleet(ctx, size, b.git, ecssim.Options{Latency: latency})
	if err != nil {
		return err
	}
	defer f.close()
	settings := filepath.Join(b.dir, "waves.yaml")
	if err := os.WriteFile(settings, []byte(threeWaves), 0o600); err != nil {
		return err
	}
	d, err := b.startDaemon(ctx, f, append([]string{"--config", settings}, unhurried...)...)
	if err != nil {
		return err
	}
	if err = d.awaitStart(ctx); err == nil {
		err = b.repeat(f, rowWaves, 1, func() (usage, error) { return d.templateChange(ctx) })
	}
	d.stop()

	base := f.dir + "-base"
	if err := errors.Join(err, os.CopyFS(base, os.DirFS(f.dir)), f.edit(ctx, 0)); err != nil {
		return err
	}
	return b.repeat(f, rowBase, b.rounds, func() (usage, error) {
		result, err := launch{Env: f.environment(), AtOnce: 1, Commands: [][]string{
			{b.binary, "plan", "--config", settings, "--specs", f.dir, "--base", base},
		}}.run(ctx)
		if err == nil && !strings.HasPrefix(result.Failure, "exit status 2") {
			err = fmt.Errorf("the plan did not show a change: %q", result.Failure)
		}
		return result.usage, err
	})
}

func (b *bench) baseVerdicts() []verdict {
	var totals []string
	met := true
	for _, r := range b.named(rowBase) {
		met = met && total(r.calls) > 0 && total(r.calls) <= maxBaseCalls
		totals = append(totals, fmt.Sprintf("%s at %s", number(total(r.calls)), number(r.size)))
	}
	if totals == nil {
		return nil
	}
	return []verdict{{fmt.Sprintf("Calls: `plan --base` for one changed file makes at most %d", maxBaseCalls), list(totals), met}}
}
