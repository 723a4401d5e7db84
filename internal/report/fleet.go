// Package report presents statuses as text, JSON and Markdown.
package report

import (
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A Fleet is everything there is to say about the managed services at one moment.
type Fleet struct {
	Source   Source
	Services []reconcile.Status
	Stats    reconcile.Stats
}

// Source is the state of the folder or repository that the specs come from.
type Source struct {
	// Name describes it, without credentials.
	Name string
	// Revision is the commit, or a folder's content hash.
	Revision string
	// FetchedAt is the time of the last successful fetch; zero before the first.
	FetchedAt time.Time
	// Error is why the latest fetch failed, if it did.
	Error string
	// Problems are the errors and warnings from loading its files. Those that
	// belong to a service are in its Status too.
	Problems []spec.Problem
}
