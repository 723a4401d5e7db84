package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// Schedules is what an import of Tasks reads beside ECS.
type Schedules interface {
	// SchedulesOf returns the rules and schedules that start tasks in a cluster.
	SchedulesOf(ctx context.Context, cluster string) ([]spec.Schedule, error)
	// RevisionsIn returns the task definitions that one of those runs there.
	RevisionsIn(ctx context.Context, cluster string, s spec.Schedule) ([]string, error)
}

// A scheduledFamily is what a Task has beyond a task definition.
type scheduledFamily struct {
	// otherCluster is a second one in which it runs, if there is one.
	cluster, otherCluster string
	schedules             []spec.Schedule
	// pins has the revision that each of them names, as family:number, and latest the family's.
	pins   map[spec.Schedule]string
	latest string
	// services are the base images of the services of its cluster.
	services map[string]taskdef.Image
}

// Scheduled imports each family that a rule or a schedule runs, as a Task.
func (j Job) Scheduled(ctx context.Context, ecs ECS, schedules Schedules) error {
	named, err := j.namedServices()
	if err != nil {
		return err
	}
	existing, err := readFolder(ctx, j.Out, j.Specs)
	if err != nil {
		return err
	}
	families, err := j.readSchedules(ctx, schedules)
	if err != nil {
		return interruptedOr(ctx, err)
	}
	found := readResult{failed: reasons{}, unmanaged: reasons{}}
	for _, key := range named {
		if families[key.Name] == nil {
			found.failed.add("no rule or schedule runs such a family in cluster "+strings.Join(j.Clusters, " or "), key.Name)
		}
	}
	services, err := j.readAllServices(ctx, ecs)
	if err != nil {
		return interruptedOr(ctx, err)
	}
	for _, name := range slices.Sorted(maps.Keys(families)) {
		if len(named) == 0 || slices.ContainsFunc(named, func(key spec.Key) bool { return key.Name == name }) {
			j.readFamily(ctx, ecs, name, families[name], services, &found)
		}
	}
	if ctx.Err() != nil {
		return interruptedOr(ctx, nil)
	}
	return j.write(existing, found)
}

// readSchedules returns the families by name.
func (j Job) readSchedules(ctx context.Context, client Schedules) (map[string]*scheduledFamily, error) {
	families := map[string]*scheduledFamily{}
	for _, cluster := range j.Clusters {
		schedules, err := client.SchedulesOf(ctx, cluster)
		if err != nil {
			return nil, err
		}
		for _, s := range schedules {
			refs, err := client.RevisionsIn(ctx, cluster, s)
			if err != nil && !errors.Is(err, reconcile.ErrMissing) {
				return nil, fmt.Errorf("the %s: %w", s, err)
			}
			for _, ref := range refs {
				revision := ref[strings.LastIndexByte(ref, '/')+1:]
				name, _, pinned := strings.Cut(revision, ":")
				f := cmp.Or(families[name], &scheduledFamily{cluster: cluster, pins: map[spec.Schedule]string{}})
				if families[name] = f; !slices.Contains(f.schedules, s) {
					f.schedules = append(f.schedules, s)
				}
				if cluster != f.cluster {
					f.otherCluster = cluster
				}
				if pinned {
					f.pins[s] = revision
				}
			}
		}
	}
	if len(families) == 0 {
		return nil, fmt.Errorf("no rule or schedule runs a task in cluster %s; check its name, the region and the account", strings.Join(j.Clusters, " or "))
	}
	return families, nil
}

// readAllServices fails if any cannot be read, since that one may run a scheduled family.
func (j Job) readAllServices(ctx context.Context, ecs ECS) ([]subject, error) {
	found := readResult{failed: reasons{}, unmanaged: reasons{}}
	j.Names, j.Console.Err.Writer = nil, io.Discard
	for _, cluster := range j.Clusters {
		names, err := ecs.ServiceNames(ctx, cluster)
		if err == nil && len(names) > 0 {
			err = (&reader{Job: j, ecs: ecs, cluster: cluster, found: &found}).readCluster(ctx, names)
		}
		if err != nil {
			return nil, err
		}
	}
	if reasons := slices.Sorted(maps.Keys(found.failed)); len(reasons) > 0 {
		return nil, fmt.Errorf("cannot tell which family %s runs: %s", joinFirstFew(found.failed[reasons[0]]), reasons[0])
	}
	slices.SortFunc(found.subjects, func(a, b subject) int { return a.key.Compare(b.key) })
	return found.subjects, nil
}

func (j Job) readFamily(ctx context.Context, ecs ECS, name string, f *scheduledFamily, services []subject, found *readResult) {
	if f.otherCluster != "" { // one Task would give both the image, and the changes, of the first
		found.failed.add(fmt.Sprintf("both %s and %s run this family, and a Task has one cluster; give each a family of its own", f.cluster, f.otherCluster), name)
		return
	}
	f.services = map[string]taskdef.Image{}
	for _, s := range services {
		if s.definition.Family() == name {
			found.unmanaged.add("the service "+j.label(s.key)+" runs this family, so it cannot be a Task's; give the schedule a family of its own", name)
			return
		}
		base := baseOf(s, s.definition.Input().ContainerDefinitions)
		for _, image := range s.definition.Images() {
			if image.Container == base && s.key.Cluster == f.cluster {
				f.services[s.key.Name] = image
			}
		}
	}
	latest, err := ecs.Revision(ctx, name)
	if err != nil {
		found.failed.add(err.Error(), name)
		return
	}
	f.latest = latest.ARN[strings.LastIndexByte(latest.ARN, '/')+1:]
	found.subjects = append(found.subjects, subject{key: spec.Key{Target: j.Target, Cluster: f.cluster, Name: name}, definition: latest.Definition, tags: latest.Tags, task: f})
}
