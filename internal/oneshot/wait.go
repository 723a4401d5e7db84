package oneshot

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/catalog"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// WaitOptions adjust [Job.Wait].
type WaitOptions struct {
	// Images are CONTAINER=REF. Without any, it waits for the spec.
	Images  []string
	Timeout time.Duration
}

// Wait returns nil once the named service has rolled out some images, or its spec. It writes nothing.
func (j Job) Wait(ctx context.Context, opts WaitOptions) error {
	ctx, cancel := context.WithTimeout(ctx, opts.Timeout)
	defer cancel()
	var err error
	if len(opts.Images) > 0 {
		err = j.waitForImages(ctx, opts.Images)
	} else {
		err = j.waitForSpec(ctx)
	}
	if err != nil {
		return explainStop(ctx, err, opts.Timeout)
	}
	return nil
}

func (j Job) waitForImages(ctx context.Context, flags []string) error {
	images, err := imagesIn(flags)
	if err != nil {
		return err
	}
	s, err := j.newLocator(ctx).locate(ctx, j.Names[0])
	if err != nil {
		return err
	}
	revision, err := j.reconcilerFor(s).Wait(ctx, s.key, reconcile.WaitOptions{Images: images, OnProgress: j.progressOf(s.key)})
	if err == nil {
		j.Out.Linef("Wait complete: %s rolled out on %s.", revision, report.Name(s.key))
	}
	return err
}

// waitForSpec plans the service again and again, so it goes by the daemon's own rules.
func (j Job) waitForSpec(ctx context.Context) error {
	found, err := j.read(ctx, catalog.Catalog.Exactly)
	if err != nil {
		return err
	}
	r, err := j.reconciler(ctx, found, nil)
	if err != nil {
		return err
	}
	key, began := found.Services[0].Key, time.Now()
	pending, shownAt := "the service has not been checked", began
	for ctx.Err() == nil {
		done, text, err := checkSpec(ctx, r, key)
		switch {
		case ctx.Err() != nil:
			continue
		case err != nil:
			return err
		case done:
			j.Out.Linef("%s", text)
			return nil
		case text != pending || time.Since(shownAt) >= time.Minute:
			pending, shownAt = text, time.Now()
			j.progressOf(key)(pending)
		}
		select {
		case <-time.After(min(time.Second+time.Since(began)/10, 5*time.Second)):
		case <-ctx.Done():
		}
	}
	return errors.New(pending)
}

// checkSpec says where a service stands. It returns an error if waiting is of no use.
func checkSpec(ctx context.Context, r *reconcile.Reconciler, key spec.Key) (done bool, text string, err error) {
	statuses, err := r.Plan(ctx)
	if err != nil {
		return false, "", err
	}
	s := append(statuses, r.TaskStatuses()...)[0]
	text = fmt.Sprintf("%s: %s", report.StateName(s.State), s.Reason)
	matches := s.Compared && len(s.Changes) == 0
	switch {
	case key.IsTask() && (s.State == reconcile.InSync || s.State == reconcile.Paused && matches):
		return true, fmt.Sprintf("Wait complete: %s has its spec, as %s.", report.Name(key), s.Revision), nil
	case s.State == reconcile.InSync, s.State == reconcile.Paused && matches, report.OnlySettingsReported(s.Code):
		return checkRolledOut(ctx, r, s)
	case s.State == reconcile.Unsupported, s.Code == reconcile.CodeObserveMode:
		return true, fmt.Sprintf("Nothing to wait for, since ecsreconciler does not deploy %s. It is %s", report.Name(key), text), nil
	case s.Code == reconcile.CodeCallFailed, s.State == reconcile.RollingOut, s.State == reconcile.Waiting, s.State == reconcile.Drifted:
		return false, text, nil
	}
	return false, "", fmt.Errorf("%s does not run its spec: %s", report.Name(key), text)
}

// checkRolledOut is for a service whose live revision matches its spec. That may be someone
// else's, and may yet be rolled back.
func checkRolledOut(ctx context.Context, r *reconcile.Reconciler, s reconcile.Status) (done bool, text string, err error) {
	h, err := r.History(ctx, s.Key, 1)
	if err != nil {
		return false, "", err
	}
	switch last := h.Deployments[0]; {
	case last.Revision == s.Revision && last.Result == reconcile.ResultSucceeded, last.Revision != s.Revision && last.Result == reconcile.ResultRolledBack:
		return true, fmt.Sprintf("Wait complete: %s runs its spec, as %s.", report.Name(s.Key), s.Revision), nil
	case last.Revision == s.Revision && last.Result == reconcile.ResultFailed:
		return false, "", fmt.Errorf("%s matches the spec, but failed (%s); see `ecsreconciler history %s`", s.Revision, last.Reason, report.Name(s.Key))
	}
	return false, s.Revision + " matches the spec, but has not rolled out", nil
}
