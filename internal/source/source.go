// Package source reads spec files from a folder or a git repository.
//
// Both kinds choose files by the same rules: names ending in .yaml or .yml in
// any letter case, at any depth, except below or at a name that starts with a
// dot. Symbolic links are followed, and a file reached twice is read once.
package source

import (
	"context"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A Snapshot is the spec files of a source at one moment. Snapshots share
// memory with each other, so callers must not modify them.
type Snapshot struct {
	// Files are sorted by Name. A file that has not changed since the last
	// snapshot has the very same Data slice.
	Files []spec.File
	// Revision identifies the content: a full commit id, or a folder's short
	// content hash.
	Revision string
	// Author and Subject are the commit's, and empty for a folder.
	Author, Subject string
}

// A Source supplies snapshots.
type Source interface {
	// Fetch returns the current snapshot. An error says nothing about what the
	// source holds, so the caller should keep the snapshot it has. Calls must
	// not overlap.
	Fetch(ctx context.Context) (Snapshot, error)
	// String describes the source, without credentials. It is safe to call
	// during a Fetch.
	String() string
}
