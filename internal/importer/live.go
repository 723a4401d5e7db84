package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// workers is enough to use up the client's share of the quota.
const workers = 8

// A reader describes the services of one cluster.
type reader struct {
	Job
	ecs ECS

	mu    sync.Mutex
	found readResult
	done  int
}

// readCluster reads the named services, or all of them.
func (j Job) readCluster(ctx context.Context, ecs ECS, names []string) (readResult, error) {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) == 0 {
		var err error
		if names, err = ecs.ServiceNames(ctx, j.Cluster); err != nil {
			return readResult{}, interruptedOr(ctx, err)
		}
		if len(names) == 0 {
			return readResult{}, fmt.Errorf("cluster %s has no services; check its name, the region and the account", j.Cluster)
		}
	}

	r := &reader{Job: j, ecs: ecs, found: readResult{failed: reasons{}, unmanaged: reasons{}}}
	j.Console.Err.Linef("Reading %s of cluster %s", report.Count(len(names), "service"), j.Cluster)
	stop := j.Console.Err.Ticker(func() string {
		r.mu.Lock()
		defer r.mu.Unlock()
		return fmt.Sprintf("Read %d of %d services", r.done, len(names))
	})
	var group errgroup.Group
	group.SetLimit(workers)
	for batch := range slices.Chunk(names, reconcile.BatchSize) {
		group.Go(func() error { return r.readBatch(ctx, batch) })
	}
	err := group.Wait()
	stop()
	slices.SortFunc(r.found.subjects, func(a, b subject) int { return strings.Compare(a.key.Name, b.key.Name) })
	return r.found, interruptedOr(ctx, err)
}

func interruptedOr(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return errors.New("interrupted; nothing was written")
	}
	return err
}

// readBatch records what becomes of each service. It fails only if ctx ends.
func (r *reader) readBatch(ctx context.Context, names []string) error {
	services, err := r.ecs.Services(ctx, r.Cluster, names)
	for _, name := range names {
		switch {
		case ctx.Err() != nil:
		case err == nil:
			r.read(ctx, name, services[name])
		case len(names) > 1:
			// A policy that denies one service fails its whole batch.
			_ = r.readBatch(ctx, []string{name})
		default:
			r.record(func(h *readResult) { h.failed.add(err.Error(), name) })
		}
	}
	return ctx.Err()
}

func (r *reader) read(ctx context.Context, name string, s *reconcile.Service) {
	switch gone := s == nil || s.Status != "ACTIVE"; {
	case gone && len(r.Names) > 0:
		r.record(func(h *readResult) {
			h.failed.add("cluster "+r.Cluster+" has no such service; check the names, the region and the account", name)
		})
	case gone:
		r.record(func(h *readResult) { h.unmanaged.add("deleted, so there is no spec", name) })
	case len(s.Deployments) == 0:
		r.record(func(h *readResult) { h.unmanaged.add("nothing is deployed yet, so there is no spec", name) })
	default:
		revision, err := r.ecs.Revision(ctx, s.Deployments[0].Revision)
		r.record(func(h *readResult) {
			if err != nil {
				h.failed.add(err.Error(), name)
				return
			}
			h.subjects = append(h.subjects, subject{key: r.key(name), definition: revision.Definition, tags: revision.Tags, service: s})
			if s.Controller != "ECS" {
				h.unmanaged.add("deployed by the "+s.Controller+" controller, so drift will be reported and never repaired", name)
			}
		})
	}
}

// record notes the outcome for one service.
func (r *reader) record(note func(*readResult)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	note(&r.found)
	r.done++
}
