package revision

import (
	"context"
	"sync"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// ECS is the calls on task definitions. Package reconcile documents them.
type ECS interface {
	Revision(ctx context.Context, ref string) (*ecsapi.Revision, error)
	Register(ctx context.Context, def taskdef.Definition, tags func() map[string]string) (*ecsapi.Revision, error)
	Tag(ctx context.Context, revision string, tags map[string]string) error
	Deregister(ctx context.Context, revision string) error
}

// A Client is one target's ECS. It lets services that run the same revision share one
// read of it, and is safe for concurrent use.
type Client struct {
	ecs ECS
	// now is by ECS's clock.
	now func() time.Time

	mu    sync.Mutex
	reads map[string]*sharedRead
	// tagsExpiredAt is when someone last asked for tags to be read again.
	tagsExpiredAt time.Time
	// inUse are the ARNs of the revisions that each service lists, and users is the reverse.
	inUse map[spec.Key][]string
	users map[string][]*spec.Service
}

type sharedRead struct {
	done     chan struct{}
	revision *ecsapi.Revision // nil if the read failed
	at       time.Time
}

// NewClient returns a Client that calls ecs, whose clock is now.
func NewClient(ecs ECS, now func() time.Time) *Client {
	return &Client{ecs: ecs, now: now, reads: map[string]*sharedRead{}, inUse: map[spec.Key][]string{}, users: map[string][]*spec.Service{}}
}

// ExpireTags has the tags of live revisions read again, where they matter.
func (c *Client) ExpireTags() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tagsExpiredAt = time.Now()
}

func (c *Client) trustsTagsReadAt(t time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Since(t) < tagsTTL && t.After(c.tagsExpiredAt)
}

// ForgetReads is for the start of each sweep. Each service's [Store] keeps what it needs.
func (c *Client) ForgetReads() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reads = map[string]*sharedRead{}
}

// readShared returns a revision and when it was read, which may be earlier in the sweep.
func (c *Client) readShared(ctx context.Context, arn string) (*ecsapi.Revision, time.Time, error) {
	c.mu.Lock()
	read, begun := c.reads[arn]
	if !begun {
		read = &sharedRead{done: make(chan struct{})}
		c.reads[arn] = read
	}
	c.mu.Unlock()

	if !begun {
		defer close(read.done)
		var err error
		read.revision, read.at, err = c.read(ctx, arn)
		return read.revision, read.at, err
	}
	if <-read.done; read.revision == nil {
		return c.read(ctx, arn)
	}
	return read.revision, read.at, nil
}

func (c *Client) read(ctx context.Context, ref string) (*ecsapi.Revision, time.Time, error) {
	r, err := c.ecs.Revision(ctx, ref)
	return r, time.Now(), err
}
