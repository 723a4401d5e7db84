package oneshot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/console"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// progressInterval is how long apply may be silent before it prints what it is
// waiting for.
const progressInterval = 15 * time.Second

// quietStates are the states that get no line while nothing has happened to a
// service. Either a write follows at once, or the summary accounts for it.
var quietStates = []reconcile.State{
	reconcile.InSync, reconcile.Drifted, reconcile.Invalid, reconcile.Error, reconcile.Missing, reconcile.Unsupported,
}

// progress prints what happens during an apply.
type progress struct {
	out console.Stream

	mu sync.Mutex
	// shown has the services that have a line. It is nil until start, since a
	// plan's events are not progress.
	shown map[spec.Key]bool
	// silence fires once nothing has been printed for a while.
	silence *time.Ticker
}

// start begins to print events and, between them, what fleet is waiting for.
func (p *progress) start(fleet func() report.Fleet) (stop func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.shown, p.silence = map[spec.Key]bool{}, time.NewTicker(progressInterval)
	began, done := time.Now(), make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		for {
			select {
			case <-done:
				return
			case now := <-p.silence.C:
				pending := unfinished(fleet()) // outside the lock, which onEvent may be waiting for
				p.mu.Lock()
				p.out.Linef("%s after %s: %s", now.Format(time.TimeOnly), now.Sub(began).Round(time.Second), pending)
				p.mu.Unlock()
			}
		}
	})
	return func() { close(done); wg.Wait() }
}

func (p *progress) onEvent(e reconcile.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shown == nil || !p.shown[e.Key] && slices.Contains(quietStates, e.State) {
		return
	}
	p.shown[e.Key] = true
	p.silence.Reset(progressInterval)
	report.Event(p.out, e, report.Options{Color: p.out.Color})
}

// progressOf returns a function that prints a line of progress about a service.
func (j Job) progressOf(key spec.Key) func(string) {
	return func(text string) {
		report.Event(j.Out, reconcile.Event{Time: time.Now(), Key: key, Text: text}, report.Options{Color: j.Out.Color})
	}
}

// explainStop adds to an error that time ran out or the user interrupted, if that is what happened.
func explainStop(ctx context.Context, err error, timeout time.Duration) error {
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("timed out after %s (see --timeout): %w", timeout, err)
	case ctx.Err() != nil:
		return fmt.Errorf("interrupted: %w", err)
	}
	return err
}
