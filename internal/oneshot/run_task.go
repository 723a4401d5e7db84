package oneshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awslogs"
	"github.com/ecsreconciler/ecsreconciler/internal/catalog"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/internal/runtask"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// RunTaskOptions adjust [Job.RunTask].
type RunTaskOptions struct {
	// Images are CONTAINER=REF.
	Images, Command []string
	// Like is a service of the Task's cluster. The default is the one in its imageFrom.
	Like    string
	Timeout time.Duration
}

// RunTask runs the named Task once. See [runtask.Run.Do] for its errors.
func (j Job) RunTask(ctx context.Context, opts RunTaskOptions) error {
	ctx, cancel := context.WithTimeoutCause(ctx, opts.Timeout, fmt.Errorf("timed out after %s", opts.Timeout))
	defer cancel()
	images, err := imagesIn(opts.Images)
	if err != nil {
		return err
	}
	l := j.newLocator(ctx)
	key, task, err := l.findTask(opts.Like != "")
	if err != nil {
		return err
	}
	run := runtask.Run{Family: key.ShortName(), Images: images, Command: opts.Command, Log: j.Out.Linef, Progress: j.Err.Linef}
	if task != nil {
		if run.Family, run.Container = task.Task.Family, task.Task.Container; len(task.Task.ImagesFrom) > 0 {
			opts.Like = cmp.Or(opts.Like, task.Task.ImagesFrom[0].Service.Name)
		}
	}
	switch opts.Like = strings.TrimPrefix(opts.Like, key.Cluster+"/"); {
	case opts.Like == "":
		return fmt.Errorf("%s has no imageFrom; name the service whose network and capacity it is to have, with --like SERVICE", report.Name(key))
	case strings.Contains(opts.Like, "/"):
		return fmt.Errorf("--like %s: give the name of a service in the cluster %s", opts.Like, key.Cluster)
	}
	like, err := l.locate(ctx, strings.TrimPrefix(key.Target+"/", "/")+key.Cluster+"/"+opts.Like)
	if err != nil {
		return err
	}
	if task != nil {
		if err := j.checkBeforeRun(ctx, task, images); err != nil {
			return err
		}
	}
	run.ECS, run.Logs, run.Like = like.client, awslogs.New(like.client.Session(), j.Config.APIShare), like.service
	return run.Do(ctx)
}

// findTask returns the named Task's key and spec. A pipeline need have no specs if it gives the cluster and a
// service to be like: the spec is then nil, and the name is the family. Specs that were asked for must have it.
func (l locator) findTask(hasLike bool) (spec.Key, *spec.Service, error) {
	key, err := catalog.ParseName(l.Names[0])
	if err != nil {
		return key, nil, err
	}
	key.Name = spec.TaskPrefix + key.ShortName()
	all, err := l.specs()
	found := all
	if err == nil {
		found, err = all.Exactly([]string{strings.TrimLeft(key.String(), "/")})
	}
	switch {
	case err != nil && !l.specsGiven() && key.Cluster != "" && hasLike:
		return key, nil, nil
	case err != nil:
		l.Err.Problems(errorsOf(found.Source.Problems))
		if l.specsGiven() {
			return key, nil, fmt.Errorf("%w (when specs are configured, NAME is a Task's name and not a family)", err)
		}
		return key, nil, fmt.Errorf("%w (CLUSTER/FAMILY with --like needs no specs)", err)
	case found.Services[0].Invalid():
		l.Err.Problems(errorsOf(found.Services[0].Problems))
		return key, nil, errors.New("the spec is invalid; no task was started")
	}
	task := found.Services[0]
	return task.Key, task, checkRunFamily(task, all)
}

// checkRunFamily keeps the images of a run from becoming the latest revision of another spec's family.
func checkRunFamily(task *spec.Service, all catalog.Catalog) error {
	family := task.Task.Family + runtask.FamilySuffix
	for _, s := range all.Services {
		if s.Key.Target == task.Key.Target && (s.Task != nil && s.Task.Family == family || s.Task == nil && cmp.Or(s.Definition.Family(), s.Key.Name) == family) {
			return fmt.Errorf("run-task registers in the family %s, which is that of %s; give one of the two another task.family", family, report.Name(s.Key))
		}
	}
	return nil
}

// checkBeforeRun warns if the live revision, which is what runs, is not yet what the spec says.
func (j Job) checkBeforeRun(ctx context.Context, task *spec.Service, images []taskdef.Image) error {
	r, err := j.reconciler(ctx, catalog.Catalog{Services: []*spec.Service{task}}, nil)
	if err != nil {
		return err
	}
	if _, err := r.Plan(ctx); err != nil {
		return errors.New("interrupted or timed out; no task was started")
	}
	s := r.TaskStatuses()[0]
	if s.State == reconcile.Paused {
		return fmt.Errorf("%s: %s; no task was started", report.Name(s.Key), s.Reason)
	}
	var paths []string
	for _, c := range s.Changes {
		given := slices.ContainsFunc(images, func(i taskdef.Image) bool { return taskdef.ImagePath(i.Container).String() == c.Path })
		if !given && !strings.HasPrefix(c.Path, "schedules.") {
			paths = append(paths, c.Path)
		}
	}
	if len(paths) > 0 && s.Revision != "" {
		j.Err.Linef("warning: this runs %s, which is behind the spec in %s; `ecsreconciler apply %s` brings it up to date", s.Revision, list(paths), report.Name(s.Key))
	}
	return nil
}
