package deployer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
)

const (
	// The service is read each second at first, and then less often.
	minPollInterval, maxPollInterval = time.Second, 5 * time.Second
	// outageLimit is how long reads may fail before a command gives up.
	outageLimit = 2 * time.Minute
	// repeatProgress is how long a command may be silent, since CI systems end a job that is.
	repeatProgress = time.Minute
)

// poll reads the service and calls check, until that is done or fails. Since ECS goes on
// with a rollout whatever happens here, a read that fails is tried again. So is one that
// lacks a service to which we have written, since ECS may be slow to show a new one.
func (d *Deployer) poll(ctx context.Context, check func() (done bool, err error)) error {
	began, lastRead := time.Now(), time.Now()
	for {
		switch err := d.readWithRevisions(ctx); {
		case err == nil:
			lastRead = time.Now()
			if done, err := check(); done || err != nil {
				return err
			}
		case ctx.Err() != nil, ecsapi.LacksPermission(err), errors.Is(err, errNoService) && !d.sent, time.Since(lastRead) >= outageLimit:
			return err
		default:
			d.report("trying again: %v", err)
		}
		if err := sleep(ctx, min(minPollInterval+time.Since(began)/10, maxPollInterval)); err != nil {
			return err
		}
	}
}

// pollCurrent is poll for a check that must not go by a stale read.
func (d *Deployer) pollCurrent(ctx context.Context, check func() (done bool, err error)) error {
	return d.poll(ctx, func() (bool, error) {
		if d.isStale() {
			return false, nil
		}
		return check()
	})
}

// readCurrent reads the service until ECS's answers agree.
func (d *Deployer) readCurrent(ctx context.Context) error {
	return d.poll(ctx, func() (bool, error) {
		if d.isStale() {
			d.report("waiting for ECS's description of the service and its deployment history to agree")
		}
		return !d.isStale(), nil
	})
}

// readLive returns the live revision by an up-to-date read, without waiting out a rollout.
func (d *Deployer) readLive(ctx context.Context) (*revision.Revision, error) {
	if err := d.readCurrent(ctx); err != nil {
		return nil, err
	}
	if err := d.requireECSController(); err != nil {
		return nil, err
	}
	return d.liveRevision(ctx)
}

// readWithRevisions also reads the revision of each deployment that a check may ask about: those
// from the last that had succeeded when the command began. So a check makes no call.
func (d *Deployer) readWithRevisions(ctx context.Context) error {
	if err := d.read(ctx); err != nil {
		return err
	}
	if d.first.Revision == "" {
		d.first, d.newestAtStart = d.deployments[d.primaryIndex()], d.deployments.Last()
	}
	for _, deployment := range d.deployments[d.lastSucceededUpTo(d.first):] {
		if _, err := d.revision(ctx, deployment.Revision); err != nil {
			return err
		}
	}
	return nil
}

// report tells of progress, and repeats the same text only after repeatProgress.
func (d *Deployer) report(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); text != d.progress || time.Since(d.progressAt) >= repeatProgress {
		d.progress, d.progressAt = text, time.Now()
		d.OnProgress(text)
	}
}

func (d *Deployer) warn(format string, args ...any) { d.OnWarning(fmt.Sprintf(format, args...)) }

func sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// An unfinishedError says where a command stood when its context ended.
type unfinishedError struct {
	text  string
	cause error
}

func (e unfinishedError) Error() string { return e.text }
func (e unfinishedError) Unwrap() error { return e.cause }

// explainStop passes on a command's error. If ctx has ended, it says where that leaves the service.
func (d *Deployer) explainStop(ctx context.Context, err error, advice string) error {
	switch {
	case err == nil, errors.Is(err, errOverwrote):
		return err
	case ctx.Err() != nil && d.progress != "":
		return unfinishedError{d.progress + "; " + advice, ctx.Err()}
	case ctx.Err() != nil:
		return unfinishedError{advice, ctx.Err()}
	case d.sent && !errors.As(err, new(failedError)):
		return fmt.Errorf("%w; %s", err, advice)
	}
	return err
}
