// Package lookup gives specs the values of their SSM parameters. It reads those in batches,
// and keeps each for five minutes.
package lookup

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

const (
	batchSize = 10
	// maxAge is how long a parameter goes unread, unless something is about to be written.
	maxAge = 5 * time.Minute
	// outageWait is how long no value is renewed after SSM has failed, since calls that
	// hang would hold up services that have no lookups.
	outageWait = time.Minute
	// keptUnused is how long a parameter is kept that no service asks for.
	keptUnused = 24 * time.Hour
)

// A ReadFunc reads a batch of parameters, and leaves out those that do not exist.
type ReadFunc func(ctx context.Context, names []string) (map[string]ecsapi.Parameter, error)

// A Cache is the parameters of one account and region. It is safe for concurrent use.
type Cache struct {
	read ReadFunc

	mu       sync.Mutex
	readings map[string]reading
	failedAt time.Time
}

// A reading is what is known of one parameter.
type reading struct {
	answer
	// readAt is when the call that gave the answer began. It is zero if none has.
	readAt time.Time
	// err is that of the last call, and dueAt when the next is.
	err   error
	dueAt time.Time
}

type answer struct {
	ecsapi.Parameter
	exists bool
}

// NewCache returns an empty Cache. If read is nil, every read fails.
func NewCache(read ReadFunc) *Cache {
	if read == nil {
		read = func(context.Context, []string) (map[string]ecsapi.Parameter, error) {
			return nil, errors.New("the target's client is no reconcile.ParameterReader")
		}
	}
	return &Cache{read: read, readings: map[string]reading{}}
}

// Refresh reads the parameters of some specs that have no value yet, have none from notBefore on, or are due.
func (c *Cache) Refresh(ctx context.Context, specs []*spec.Service, notBefore time.Time) {
	now := time.Now()
	c.readAll(ctx, c.choose(specs, func(r reading) bool {
		return r.readAt.IsZero() || r.readAt.Before(notBefore) || !now.Before(r.dueAt) && now.Sub(c.failedAt) >= outageWait
	}))
}

// ReadSince reads each parameter of a spec that has not been read since t.
func (c *Cache) ReadSince(ctx context.Context, s *spec.Service, t time.Time) {
	c.readAll(ctx, c.choose([]*spec.Service{s}, func(r reading) bool { return r.readAt.Before(t) }))
}

// Expire makes every parameter due.
func (c *Cache) Expire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failedAt = time.Time{}
	now := time.Now()
	for name, r := range c.readings {
		if r.dueAt.After(now) {
			r.dueAt = now
			c.readings[name] = r
		}
	}
}

// Prune forgets the parameters that no service asks for any more.
func (c *Cache) Prune() {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.readings, func(_ string, r reading) bool { return time.Since(r.dueAt) > keptUnused })
}

// choose returns the names of the specs' parameters that are to be read.
func (c *Cache) choose(specs []*spec.Service, toRead func(reading) bool) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var names []string
	for _, s := range specs {
		for _, v := range s.Lookups {
			if toRead(c.readings[v.Parameter]) {
				names = append(names, v.Parameter)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (c *Cache) readAll(ctx context.Context, names []string) {
	var outage error
	for batch := range slices.Chunk(names, batchSize) {
		if outage != nil {
			c.store(batch, nil, outage, time.Now())
		} else {
			outage = c.readBatch(ctx, batch)
		}
	}
}

// readBatch returns an error that any other call would meet too.
func (c *Cache) readBatch(ctx context.Context, names []string) (outage error) {
	began := time.Now()
	found, err := c.read(ctx, names)
	if len(names) > 1 && isAboutAName(err) { // which fails the whole call, so each is asked for alone
		for _, name := range names {
			c.readAll(ctx, []string{name})
		}
		return nil
	}
	if c.store(names, found, err, began); isAboutAName(err) {
		return nil
	}
	return err
}

func isAboutAName(err error) bool {
	return ecsapi.LacksPermission(err) || errors.Is(err, ecsapi.ErrRefused)
}

func (c *Cache) store(names []string, found map[string]ecsapi.Parameter, err error, began time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil && !isAboutAName(err) {
		c.failedAt = time.Now()
	}
	for _, name := range names {
		r := c.readings[name]
		if began.Before(r.readAt) { // a later call has answered first
			continue
		}
		if r.err, r.dueAt = err, began.Add(maxAge); err == nil {
			r.Parameter, r.exists = found[name]
			r.readAt = began
		}
		c.readings[name] = r
	}
}
