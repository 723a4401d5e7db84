package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// workers is enough to use up the client's share of the quota.
const workers = 8

// A reader describes the services of one cluster.
type reader struct {
	Job
	ecs     ECS
	cluster string

	mu    sync.Mutex
	found *readResult
	// absent are the named services that the cluster does not have.
	absent []string
	done   int
}

// readClusters reads the named services, or all of them.
func (j Job) readClusters(ctx context.Context, ecs ECS, named []spec.Key) (readResult, error) {
	found := readResult{failed: reasons{}, unmanaged: reasons{}}
	absent := map[string][]string{} // by cluster
	for _, cluster := range j.Clusters {
		var names []string
		for _, key := range named {
			if cmp.Or(key.Cluster, cluster) == cluster {
				names = append(names, key.Name)
			}
		}
		if len(names) == 0 && len(named) > 0 {
			continue
		}
		r := &reader{Job: j, ecs: ecs, cluster: cluster, found: &found}
		if err := r.readCluster(ctx, slices.Compact(slices.Sorted(slices.Values(names)))); err != nil {
			return readResult{}, interruptedOr(ctx, err)
		}
		absent[cluster] = r.absent
	}
	for _, key := range named {
		clusters := j.Clusters
		if key.Cluster != "" {
			clusters = []string{key.Cluster}
		}
		if !slices.ContainsFunc(clusters, func(cluster string) bool { return !slices.Contains(absent[cluster], key.Name) }) {
			found.failed.add("cluster "+strings.Join(clusters, " or ")+" has no such service; check the names, the region and the account", j.label(key))
		}
	}
	slices.SortFunc(found.subjects, func(a, b subject) int { return a.key.Compare(b.key) })
	return found, nil
}

func (r *reader) readCluster(ctx context.Context, names []string) error {
	if len(names) == 0 {
		var err error
		if names, err = r.ecs.ServiceNames(ctx, r.cluster); err != nil {
			return err
		}
		if len(names) == 0 {
			return fmt.Errorf("cluster %s has no services; check its name, the region and the account", r.cluster)
		}
	}
	r.Console.Err.Linef("Reading %s of cluster %s", report.Count(len(names), "service"), r.cluster)
	stop := r.Console.Err.Ticker(func() string {
		r.mu.Lock()
		defer r.mu.Unlock()
		return fmt.Sprintf("Read %d of %d services", r.done, len(names))
	})
	defer stop()
	var group errgroup.Group
	group.SetLimit(workers)
	for batch := range slices.Chunk(names, reconcile.BatchSize) {
		group.Go(func() error { return r.readBatch(ctx, batch) })
	}
	return group.Wait()
}

func interruptedOr(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return errors.New("interrupted; nothing was written")
	}
	return err
}

// readBatch records what becomes of each service. It fails only if ctx ends.
func (r *reader) readBatch(ctx context.Context, names []string) error {
	services, err := r.ecs.Services(ctx, r.cluster, names)
	for _, name := range names {
		switch {
		case ctx.Err() != nil:
		case err == nil:
			r.read(ctx, name, services[name])
		case len(names) > 1:
			// A policy that denies one service fails its whole batch.
			_ = r.readBatch(ctx, []string{name})
		default:
			r.record(func(found *readResult) { found.failed.add(err.Error(), r.label(r.key(name))) })
		}
	}
	return ctx.Err()
}

func (r *reader) key(name string) spec.Key {
	return spec.Key{Target: r.Target, Cluster: r.cluster, Name: name}
}

func (r *reader) read(ctx context.Context, name string, s *reconcile.Service) {
	label := r.label(r.key(name))
	switch gone := s == nil || s.Status != "ACTIVE"; {
	case gone && len(r.Names) > 0:
		r.record(func(*readResult) { r.absent = append(r.absent, name) })
	case gone:
		r.record(func(found *readResult) { found.unmanaged.add("deleted, so there is no spec", label) })
	case len(s.Deployments) == 0:
		r.record(func(found *readResult) { found.unmanaged.add("nothing is deployed yet, so there is no spec", label) })
	default:
		revision, err := r.ecs.Revision(ctx, s.Deployments[0].Revision)
		r.record(func(found *readResult) {
			if err != nil {
				found.failed.add(err.Error(), label)
				return
			}
			found.subjects = append(found.subjects, subject{key: r.key(name), definition: revision.Definition, tags: revision.Tags, service: s})
			if s.Controller != "ECS" {
				found.unmanaged.add("deployed by the "+s.Controller+" controller, so drift will be reported and never repaired", label)
			}
		})
	}
}

// record notes the outcome for one service.
func (r *reader) record(note func(*readResult)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	note(r.found)
	r.done++
}
