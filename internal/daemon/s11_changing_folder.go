package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/source"
)

// S11: a file that is read while it is being written may lack its last lines, and
// still be a valid spec. A commit is always whole, so only a folder needs this.

const (
	// FolderWait is how long a changed folder must read the same before the daemon acts on it.
	FolderWait = 2 * time.Second
	// maxFolderWaits is how many times in a row it may change before that is an error.
	maxFolderWaits = 5
)

var errKeepsChanging = errors.New("the folder keeps changing, so a file may be half written; stop whatever keeps writing to it")

// A stableFolder returns new content only once it has read the same for FolderWait.
type stableFolder struct {
	source.Source
	returned string // the revision of the last snapshot that it returned
}

func (f *stableFolder) Fetch(ctx context.Context) (source.Snapshot, error) {
	previous := f.returned
	for waits := 0; ; waits++ {
		snapshot, err := f.Source.Fetch(ctx)
		switch {
		case err != nil:
			return source.Snapshot{}, err
		case snapshot.Revision == f.returned, snapshot.Revision == previous:
			f.returned = snapshot.Revision
			return snapshot, nil
		case waits == maxFolderWaits:
			return source.Snapshot{}, errKeepsChanging
		}
		previous = snapshot.Revision
		select {
		case <-ctx.Done():
			return source.Snapshot{}, ctx.Err()
		case <-time.After(FolderWait):
		}
	}
}
