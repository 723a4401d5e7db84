package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

// soakParts is how many stretches of the soak are compared.
const soakParts = 5

type soakResult struct {
	deploys, edits, replaced int
	// Each part's median resident size and lowest heap goal, in bytes. The goal is
	// twice what a collection kept. Work in flight raises it at random, but only a
	// leak raises its floor, and long before the resident size shows it.
	resident, heapGoal []float64
}

// measureSoak sweeps as fast as it can, so its ECS has no latency, and its source
// is git, whose changes the daemon does not wait for.
func (b *bench) measureSoak(ctx context.Context, size int) error {
	f, err := b.newFleet(ctx, size, true, ecssim.Options{})
	if err != nil {
		return err
	}
	d, _, err := b.startDaemon(ctx, f)
	if err != nil {
		return err
	}

	r := &soakResult{}
	var resident, heapGoal [soakParts][]float64
	for sweep := range b.soakSweeps {
		if err := errors.Join(r.churn(ctx, f, sweep), d.sweep(ctx)); err != nil {
			return err
		}
		if (sweep+1)%max(b.soakSweeps/200, 1) != 0 {
			continue
		}
		s, err := d.scrape(ctx)
		if err != nil {
			return err
		}
		part := sweep * soakParts / b.soakSweeps
		resident[part] = append(resident[part], s.sum("process_resident_memory_bytes", ""))
		heapGoal[part] = append(heapGoal[part], s.sum("go_memstats_next_gc_bytes", ""))
	}
	for part := range soakParts {
		r.resident, r.heapGoal = append(r.resident, median(resident[part])), append(r.heapGoal, slices.Min(heapGoal[part]))
	}
	b.soak = r
	return d.awaitSync(ctx)
}

// churn deploys to a twentieth of the services and edits a hundredth, each in
// turn. Now and then a new service takes the oldest's place.
func (r *soakResult) churn(ctx context.Context, f *fleet, sweep int) error {
	if sweep%10 == 9 {
		if err := errors.Join(os.Remove(filepath.Join(f.dir, serviceFile(r.replaced, 0).Name)), f.add(r.replaced+f.size)); err != nil {
			return err
		}
		r.replaced++
	}
	for range max(f.size/20, 1) {
		if err := f.deployImage(r.replaced + (r.deploys+f.size/2)%f.size); err != nil {
			return err
		}
		r.deploys++
	}
	edited := make([]int, max(f.size/100, 1))
	for i := range edited {
		edited[i] = r.replaced + r.edits%f.size
		r.edits++
	}
	return f.edit(ctx, edited...)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
