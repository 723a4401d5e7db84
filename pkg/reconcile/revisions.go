package reconcile

import (
	"context"
	"sync"
	"time"
)

// sharedRevisions lets the services of one target that run the same revision
// share one call. Each keeps what it needs, so this is emptied at every sweep.
type sharedRevisions struct {
	ecs   ECS
	mu    sync.Mutex
	reads map[string]*sharedRead
}

type sharedRead struct {
	done     chan struct{}
	revision *Revision // nil if the read failed
	at       time.Time
}

// first returns a revision and when it was read, which may be earlier in the sweep.
func (s *sharedRevisions) first(ctx context.Context, arn string) (*Revision, time.Time, error) {
	s.mu.Lock()
	read, begun := s.reads[arn]
	if !begun {
		read = &sharedRead{done: make(chan struct{})}
		s.reads[arn] = read
	}
	s.mu.Unlock()

	if !begun {
		defer close(read.done)
		var err error
		read.revision, read.at, err = s.again(ctx, arn)
		return read.revision, read.at, err
	}
	if <-read.done; read.revision == nil {
		return s.again(ctx, arn)
	}
	return read.revision, read.at, nil
}

// again reads a revision whether or not it has been read.
func (s *sharedRevisions) again(ctx context.Context, arn string) (*Revision, time.Time, error) {
	r, err := s.ecs.Revision(ctx, arn)
	return r, time.Now(), err
}

func (s *sharedRevisions) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reads = map[string]*sharedRead{}
}
