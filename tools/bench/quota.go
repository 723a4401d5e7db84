package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

const (
	ciShare       = 0.4
	shortInterval = time.Second
	// watchedSweeps outlasts the burst that builds up during the start.
	watchedSweeps = 4
)

// A bucket is one of ECS's default quotas.
type bucket struct{ burst, perSecond float64 }

var buckets = map[string]bucket{describeServices: {100, 20}, describeDefinition: {50, 20}, register: {20, 1}, update: {50, 5}}

// allows returns the least time in which a share of a full bucket permits some calls.
func (q bucket) allows(calls int, share float64) time.Duration {
	return seconds(max(float64(calls)-q.burst*share, 0) / (q.perSecond * share))
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

type quotaResult struct {
	ciCalls, ciThrottled atomic.Int64
	probes, failedProbes atomic.Int64

	start, startAllowed        time.Duration
	longestSweep, sweepAllowed time.Duration
	// Both are from a commit that lands as a sweep begins.
	firstWrite, restOfSweep time.Duration
}

// measureQuota runs a daemon beside a CI client, under ECS's quotas. These make
// its sweeps longer than its interval, so it measures latency too: that of a
// commit to git, since a changed folder has a wait of its own.
func (b *bench) measureQuota(ctx context.Context, size int) error {
	f, err := b.newFleet(ctx, size, true, ecssim.Options{Latency: latency, Quotas: true})
	if err != nil {
		return err
	}
	r := &quotaResult{
		startAllowed: buckets[describeDefinition].allows(f.size, b.quotaShare),
		sweepAllowed: seconds(float64(batches(f.size)) / (buckets[describeServices].perSecond * b.quotaShare)),
	}
	began := time.Now()
	d, err := b.launchDaemon(ctx, f, "--interval="+shortInterval.String(), fmt.Sprint("--api-share=", b.quotaShare))
	if err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	others, stopOthers := context.WithCancel(ctx)
	group.Go(func() error { return r.playCI(others, f.sim) })
	group.Go(func() error { r.probe(others, d); return nil })
	group.Go(func() error {
		defer stopOthers()
		err := d.await(ctx, "the start", 5*time.Millisecond, func() (bool, error) { return d.seen().calls[describeDefinition] >= d.size, nil })
		r.start = time.Since(began) + latency/2
		if err != nil {
			return err
		}
		return r.watch(ctx, d)
	})
	b.quota = r
	return group.Wait()
}

// watch times some sweeps, then a commit, and ends with more writes than a burst allows.
func (r *quotaResult) watch(ctx context.Context, d *daemon) error {
	if err := d.awaitSync(ctx); err != nil {
		return err
	}
	for range watchedSweeps {
		took, err := d.nextSweep(ctx)
		if err != nil {
			return err
		}
		r.longestSweep = max(r.longestSweep, took)
	}

	d.reset()
	if err := d.edit(ctx, d.size-1); err != nil { // the last that the sweep would reach
		return err
	}
	committed := time.Now()
	err := d.wake()
	_, sweepErr := d.nextSweep(ctx)
	r.restOfSweep = time.Since(committed)
	if err := errors.Join(err, sweepErr, d.awaitUpdates(ctx, 1)); err != nil {
		return err
	}
	r.firstWrite = d.seen().firstWrite.Sub(committed)

	edited := make([]int, min(d.size/2, 15))
	for i := range edited {
		edited[i] = i
	}
	return errors.Join(d.edit(ctx, edited...), d.awaitUpdates(ctx, 1+len(edited)))
}

func (d *daemon) awaitUpdates(ctx context.Context, count int) error {
	return d.await(ctx, "updates", 10*time.Millisecond, func() (bool, error) { return d.seen().calls[update] >= count, nil })
}

// nextSweep waits for a sweep to end, and returns how long the daemon says it took.
func (d *daemon) nextSweep(ctx context.Context) (took time.Duration, err error) {
	const metric = "ecsreconciler_sweep_duration_seconds"
	before, err := d.scrape(ctx)
	if err != nil {
		return 0, err
	}
	err = d.await(ctx, "a sweep", 100*time.Millisecond, func() (bool, error) {
		now, err := d.scrape(ctx)
		ended := now.sum(metric+"_count", "") - before.sum(metric+"_count", "")
		took = seconds((now.sum(metric+"_sum", "") - before.sum(metric+"_sum", "")) / max(ended, 1))
		return ended > 0, err
	})
	return took, err
}

// probe asks /healthz until ctx ends, with the patience of the image's health check.
func (r *quotaResult) probe(ctx context.Context, d *daemon) {
	for limit := rate.NewLimiter(4, 1); limit.Wait(ctx) == nil; r.probes.Add(1) {
		attempt, cancel := context.WithTimeout(context.WithoutCancel(ctx), 4*time.Second)
		if _, err := d.get(attempt, "/healthz"); err != nil {
			r.failedProbes.Add(1)
		}
		cancel()
	}
}

// playCI draws its share of the burst and the refill of each bucket that a
// deploy uses, on a service of its own, until ctx ends.
func (r *quotaResult) playCI(ctx context.Context, sim *ecssim.Sim) error {
	const definition = `{"family": "ci", "containerDefinitions": [{"name": "app", "image": "ci:1", "memory": 128}]}`
	if _, err := sim.CreateService(ciCaller, ecssim.ServiceSpec{Name: "ci", Definition: []byte(definition)}); err != nil {
		return err
	}
	var calls errgroup.Group
	var callers sync.WaitGroup
	for operation, body := range map[string]string{
		describeServices:   `{"services": ["ci"]}`,
		describeDefinition: `{"taskDefinition": "ci"}`,
		register:           definition,
		update:             `{"service": "ci", "taskDefinition": "ci"}`,
	} {
		limit := rate.NewLimiter(rate.Limit(buckets[operation].perSecond*ciShare), int(buckets[operation].burst*ciShare))
		callers.Go(func() {
			for limit.Wait(ctx) == nil {
				calls.Go(func() error { return r.call(sim, operation, body) })
			}
		})
	}
	callers.Wait()
	return calls.Wait()
}

// call makes one attempt, where an SDK would hide a throttle by trying again.
func (r *quotaResult) call(sim *ecssim.Sim, operation, body string) error {
	req, err := http.NewRequest(http.MethodPost, "http://127.0.0.1/", strings.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("X-Amz-Target", "AmazonEC2ContainerServiceV20141113."+operation)
	resp, err := sim.HTTPClient(ciCaller).Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	r.ciCalls.Add(1)
	if strings.Contains(string(reply), "ThrottlingException") {
		r.ciThrottled.Add(1)
	} else if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("CI's %s failed: %s", operation, reply)
	}
	return err
}
