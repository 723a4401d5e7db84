// Package runtask runs a task once, shows its logs, and says how it ended.
package runtask

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsecs"
	"github.com/ecsreconciler/ecsreconciler/internal/aws/awslogs"
	"github.com/ecsreconciler/ecsreconciler/internal/pausetag"
	"github.com/ecsreconciler/ecsreconciler/internal/suggest"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// FamilySuffix makes the family in which other images are registered, where no schedule picks them up.
const FamilySuffix = "-run"

// A Run is one run of a family's latest revision.
type Run struct {
	ECS  *awsecs.Client
	Logs *awslogs.Client
	// Like is the service whose cluster, network and capacity it gets.
	Like   *reconcile.Service
	Family string
	// Container is the one whose command, logs and exit code count. If it is "", it must be plain which that is.
	Container string
	Images    []taskdef.Image
	Command   []string
	// Log prints a line of the container's, and Progress one of ours.
	Log, Progress func(format string, args ...any)
}

// An exitError has the container's exit code.
type exitError struct {
	code int
	error
}

// ExitCode returns the container's for an error of [Run.Do] that has one, and else 1. It is never one that a shell would read as 0.
func ExitCode(err error) int {
	if exit, ok := errors.AsType[exitError](err); ok && exit.code > 0 && exit.code < 256 {
		return exit.code
	}
	return 1
}

// Do returns nil only if the container ran to its end, with exit code 0. Every error says whether
// the task is running. It never stops one.
func (r Run) Do(ctx context.Context) error {
	revision, err := r.prepare(ctx)
	if err == nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return fmt.Errorf("%w; no task was started", causeOr(ctx, err))
	}
	id := "run-" + rand.Text()
	// An interrupt must not leave it unknown whether the task started.
	arn, err := r.ECS.RunTask(context.WithoutCancel(ctx), awsecs.RunRequest{Like: r.Like, Revision: revision.ARN, Container: r.Container, Command: r.Command, ID: id})
	switch hidden := reconcile.HideValues(err, revision.Definition); {
	case errors.Is(err, awsecs.ErrMayHaveStarted):
		return fmt.Errorf("%w; the task may have started, so before you run it again, look for it with `aws ecs list-tasks --cluster %s --started-by %s`, and with --desired-status STOPPED",
			hidden, r.Like.Cluster, id)
	case err != nil:
		return fmt.Errorf("%w; no task was started", hidden)
	}
	r.Progress("Started the task %s from %s, like %s.", lastPart(arn), lastPart(revision.ARN), r.Like.Name)
	return (&follower{Run: r, arn: arn, definition: revision.Definition}).follow(ctx)
}

// causeOr returns why ctx ended, if it has.
func causeOr(ctx context.Context, err error) error {
	switch cause := context.Cause(ctx); {
	case cause == nil:
		return err
	case errors.Is(ctx.Err(), context.Canceled):
		return errors.New("interrupted")
	default:
		return cause
	}
}

func lastPart(arn string) string { return arn[strings.LastIndexByte(arn, '/')+1:] }

// prepare chooses the container, and returns the revision to run.
func (r *Run) prepare(ctx context.Context) (*reconcile.Revision, error) {
	if _, paused := pausetag.ActiveIn(r.Like.Tags, time.Now()); paused {
		return nil, fmt.Errorf("%s/%s is paused; run `ecsreconciler resume %[1]s/%[2]s` first", r.Like.Cluster, r.Like.Name)
	}
	latest, err := r.ECS.Revision(ctx, r.Family)
	if errors.Is(err, reconcile.ErrNotFound) {
		return nil, fmt.Errorf("the family %s has no active revision; `ecsreconciler apply` registers a Task's first", r.Family)
	} else if err != nil {
		return nil, err
	}
	if r.Container, err = r.chooseContainer(latest); err != nil {
		return nil, err
	}
	def := latest.Definition
	for _, image := range r.Images {
		var found bool
		if def, found = def.WithImage(image); !found {
			return nil, noContainer(latest, image.Container)
		}
	}
	if slices.Equal(def.Images(), latest.Definition.Images()) {
		return latest, nil
	}
	revision, err := r.registerOnce(ctx, def.WithFamily(r.Family+FamilySuffix), latest)
	return revision, reconcile.HideValues(err, def)
}

func (r *Run) chooseContainer(latest *reconcile.Revision) (string, error) {
	var all, essential []string
	for _, c := range latest.Definition.Input().ContainerDefinitions {
		if all = append(all, aws.ToString(c.Name)); c.Essential == nil || *c.Essential {
			essential = append(essential, aws.ToString(c.Name))
		}
	}
	switch {
	case slices.Contains(all, r.Container):
		return r.Container, nil
	case r.Container != "":
		return "", noContainer(latest, r.Container)
	case len(essential) == 1:
		return essential[0], nil
	case len(r.Images) == 1:
		return r.Images[0].Container, nil
	}
	return "", fmt.Errorf("%s has several essential containers (%s), and only its spec says whose exit code counts; pass --specs", lastPart(latest.ARN), strings.Join(essential, ", "))
}

func noContainer(r *reconcile.Revision, name string) error {
	var names []string
	for _, image := range r.Definition.Images() {
		names = append(names, image.Container)
	}
	return fmt.Errorf("%s has no container %q; %s", lastPart(r.ARN), name, suggest.For(name, names))
}

// registerOnce reuses the family's latest revision if that is the same, so a pipeline that is run again leaves no pile.
func (r *Run) registerOnce(ctx context.Context, def taskdef.Definition, from *reconcile.Revision) (*reconcile.Revision, error) {
	scope := taskdef.ScopeOf(from.ARN)
	switch last, err := r.ECS.Revision(ctx, def.Family()); {
	case err == nil && taskdef.Normalize(last.Definition, scope) == taskdef.Normalize(def, scope):
		return last, nil
	case err != nil && !errors.Is(err, reconcile.ErrNotFound):
		return nil, err
	}
	tags := maps.Clone(from.Tags)
	maps.DeleteFunc(tags, func(key, _ string) bool {
		return strings.HasPrefix(key, reconcile.TagPrefix) || strings.HasPrefix(strings.ToLower(key), "aws:")
	})
	return r.ECS.Register(ctx, def, func() map[string]string { return tags })
}
