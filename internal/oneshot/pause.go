package oneshot

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/pausetag"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// Pause stops writes to the job's services for a time or, if that is zero, until they are resumed.
func (j Job) Pause(ctx context.Context, length time.Duration, reason string) error {
	var until time.Time
	end := "it is resumed"
	if length > 0 {
		// The tag holds whole seconds.
		until = time.Now().Add(length + time.Second - 1).Truncate(time.Second)
		end = until.UTC().Format(time.RFC3339)
	}
	if _, err := (pausetag.Pause{Until: until, Reason: reason}).Value(); err != nil { // once, and not for each service
		return err
	}
	// A service whose labels an error has hidden may be among those meant, so it is paused too.
	include := func(s *spec.Service) bool {
		if s.Task != nil && len(s.Task.ImagesFrom) == 0 {
			j.Err.Linef("warning: %s is not paused, since it has no imageFrom; to stop writes to it, set mode: observe", report.Name(s.Key))
		}
		return true
	}
	return j.forEachService(ctx, include, func(s located) error {
		if err := s.client.Pause(ctx, s.service, until, reason); err != nil {
			return err
		}
		j.Out.Linef("Paused %s until %s. Drift is still reported.", report.Name(s.key), end)
		return nil
	})
}

// Resume undoes Pause.
func (j Job) Resume(ctx context.Context) error {
	selected := func(s *spec.Service) bool { return j.Config.Selector.Matches(s.Labels) }
	return j.forEachService(ctx, selected, func(s located) error {
		// Untag even if the read showed no tag: it may have missed a very recent pause.
		if err := s.client.Resume(ctx, s.service); err != nil {
			return err
		}
		if _, tagged := s.service.Tags[reconcile.PauseTag]; tagged {
			j.Out.Linef("Resumed %s.", report.Name(s.key))
		} else {
			j.Out.Linef("%s is not paused.", report.Name(s.key))
		}
		return nil
	})
}

// forEachService acts on the named services or, without names, on those of the specs that
// include accepts. An error with one does not keep it from the rest.
func (j Job) forEachService(ctx context.Context, include func(*spec.Service) bool, act func(located) error) error {
	l, names, complete := j.newLocator(ctx), j.Names, true
	if len(names) == 0 {
		found, err := l.specs()
		if err != nil {
			return err
		}
		for _, s := range found.Services {
			if include(s) && !s.Key.IsTask() { // a Task stops with the service that it follows
				names = append(names, s.Key.String())
			}
		}
		// A broken file may hold more services.
		j.Err.Problems(errorsOf(found.Source.Problems))
		if complete = !found.HasErrors(); len(names) == 0 {
			return j.noService(found)
		}
	}
	var errs []error
	for _, name := range names {
		s, err := l.locate(ctx, name)
		if err == nil {
			if err = act(s); err != nil && len(names) > 1 {
				err = fmt.Errorf("%s: %w", report.Name(s.key), err)
			}
		}
		if errs = append(errs, err); ctx.Err() != nil {
			break
		}
	}
	if !complete {
		errs = append(errs, errors.New("the specs have errors, so there may be more services; name those as CLUSTER/NAME"))
	}
	return errors.Join(errs...)
}
