package daemon

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/internal/catalog"
	"github.com/ecsreconciler/ecsreconciler/internal/source"
	"github.com/ecsreconciler/ecsreconciler/internal/sourcestatus"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A watcher feeds a reconciler from the source.
type watcher struct {
	reader *catalog.Reader
	sink   sink
	log    *zap.Logger
	// onSpecs is told of each fetch before the sink is.
	onSpecs func(catalog.Catalog)
	// state is replaced whole, so that HTTP handlers can read it during a fetch.
	state atomic.Pointer[sourcestatus.Status]
}

// A sink is the part of a [reconcile.Reconciler] that a watcher drives.
type sink interface {
	SetSpecs(reconcile.Specs)
	Wake()
}

func newWatcher(opts Options, to sink) *watcher {
	if _, ok := opts.Source.(*source.Folder); ok {
		opts.Source = &stableFolder{Source: opts.Source}
	}
	w := &watcher{reader: catalog.NewReader(opts.Source, opts.Config), sink: to, log: opts.Logger, onSpecs: func(catalog.Catalog) {}}
	w.state.Store(&sourcestatus.Status{Name: opts.Source.String()})
	return w
}

func (w *watcher) run(ctx context.Context, interval time.Duration, wake <-chan struct{}) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for woken := false; ctx.Err() == nil; {
		next := ticker.C
		if errors.Is(w.refresh(ctx), errKeepsChanging) {
			next = time.After(0) // the fetch does its own waiting
		}
		if woken {
			w.sink.Wake()
		}
		select {
		case <-ctx.Done():
		case <-next:
			woken = false
		case <-wake:
			woken = true
		}
	}
}

// refresh reads the source once. If that fails the reconciler hears nothing,
// and so keeps the last snapshot together with its age (S11).
func (w *watcher) refresh(ctx context.Context) error {
	last := *w.state.Load()
	found, err := w.reader.Read(ctx)
	switch {
	case ctx.Err() != nil:
	case err != nil:
		if err.Error() != last.Error {
			w.log.Error("cannot read the source; the specs in force stay as they are", zap.Error(err))
		}
		last.Error = err.Error()
		w.state.Store(&last)
	default:
		w.logChanges(last, found)
		w.onSpecs(found)
		w.sink.SetSpecs(found.Specs())
		w.state.Store(&found.Source)
	}
	return err
}

func (w *watcher) logChanges(last sourcestatus.Status, found catalog.Catalog) {
	if last.Error != "" {
		w.log.Info("the source can be read again")
	}
	if found.Source.Revision != last.Revision {
		w.log.Info("loaded specs", zap.String("commit", found.Source.Revision), zap.Int("services", len(found.Services)))
		if len(found.Services) == 0 && !found.HasErrors() {
			w.log.Warn("there is no service to manage; check --specs and --selector")
		}
	}
	known := make(map[spec.Problem]bool, len(last.Problems))
	for _, p := range last.Problems {
		known[p] = true
	}
	for _, p := range found.Source.Problems {
		switch {
		case known[p]:
		case p.IsError():
			w.log.Error("spec error", zap.Stringer("problem", p))
		default:
			w.log.Warn("spec warning", zap.Stringer("problem", p))
		}
	}
	if slices.ContainsFunc(last.Problems, spec.Problem.IsError) && !found.HasErrors() {
		w.log.Info("the specs have no errors now")
	}
}
