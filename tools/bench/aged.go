package main

import (
	"context"
	"errors"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

// measureEvents sweeps services that have the 100 events which ECS keeps, and
// sends with every description. A service has that many after a few weeks.
func (b *bench) measureEvents(ctx context.Context, size int) error {
	const deployments = 100 / 3 // each adds three events
	f, err := b.newFleet(ctx, size, b.git, ecssim.Options{Latency: latency})
	if err != nil {
		return err
	}
	defer f.close()
	for i := range size * (deployments + 1) {
		if _, err := f.sim.ForceDeployment(ciCaller, cluster, serviceName(i%size)); err != nil {
			return err
		}
	}
	d, err := b.startDaemon(ctx, f, unhurried...)
	if err != nil {
		return err
	}
	defer d.stop()
	if err := d.awaitStart(ctx); err != nil {
		return err
	}
	return b.repeat(f, rowEvents, b.manyRounds(size), func() (usage, error) { return d.quietSweep(ctx) })
}

// measureAged sweeps with a daemon that has lived through image deploys and
// template changes to every service, and so remembers more of each.
func (b *bench) measureAged(ctx context.Context, size int) error {
	const changes = 4
	f, err := b.newFleet(ctx, size, b.git, ecssim.Options{Latency: latency})
	if err != nil {
		return err
	}
	defer f.close()
	d, err := b.startDaemon(ctx, f, unhurried...)
	if err != nil {
		return err
	}
	defer d.stop()
	if err := d.awaitStart(ctx); err != nil {
		return err
	}
	for range changes {
		b.say("ageing")
		for i := range size {
			err = errors.Join(err, f.deployImage(i))
		}
		_, changeErr := d.templateChange(ctx)
		if err = errors.Join(err, changeErr); err != nil {
			return err
		}
	}
	return b.repeat(f, rowAged, b.manyRounds(size), func() (usage, error) { return d.quietSweep(ctx) })
}
