// Package sourcestatus describes the folder or repository that the specs come
// from. It lets the packages that present that state do without the git client.
package sourcestatus

import (
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A Status is the result of the latest fetches from a source.
type Status struct {
	// Name describes the source, without credentials.
	Name string
	// Revision is the commit, or a folder's content hash.
	Revision string
	// Author and Subject are the commit's, and empty for a folder.
	Author, Subject string
	// FetchedAt is the time of the last successful fetch; zero before the first.
	FetchedAt time.Time
	// Error is why the latest fetch failed, if it did.
	Error string
	// Problems are the errors and warnings from loading its files. Those that
	// belong to a service are in that service's status too.
	Problems []spec.Problem
}
