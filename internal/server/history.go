package server

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A service's history is read from ECS, so that it outlasts the daemon. That takes about a
// dozen calls of the quota that rollouts need, so however many pages are loaded, these limits hold.
const (
	historyLength = 10
	// All services together get historyBurst reads at once, and then one each historyEvery.
	historyBurst, historyEvery = 10, 10 * time.Second
	// One service's is read again after historyMaxAge, or historyMinAge if its status has changed.
	historyMinAge, historyMaxAge = 10 * time.Second, 2 * time.Minute
	// historyTimeout is how long a page waits. It is less than status.js does.
	historyTimeout = 6 * time.Second
	// historyKept is how long a history is kept that nobody looks at.
	historyKept = time.Hour
)

// A HistoryFunc reads a service's latest deployments, as [reconcile.Reconciler.History] does.
type HistoryFunc func(ctx context.Context, key spec.Key, limit int) (reconcile.History, error)

// A shownHistory is the last history that was read of a service.
type shownHistory struct {
	reconcile.History
	// ReadAt is zero if none has been. Error is why the last try failed, if it did.
	ReadAt time.Time
	Error  string

	triedAt time.Time
	// status sums up the service's at that try.
	status string
}

type historyCache struct {
	read    HistoryFunc
	limiter *rate.Limiter

	mu        sync.Mutex
	histories map[spec.Key]shownHistory
	// reading is set for one request at a time, so that a slow ECS holds up no other.
	reading bool
}

func newHistoryCache(read HistoryFunc) *historyCache {
	return &historyCache{read: read, limiter: rate.NewLimiter(rate.Every(historyEvery), historyBurst), histories: map[spec.Key]shownHistory{}}
}

// get returns a service's history, which it reads first if that is due and the limits allow.
func (c *historyCache) get(ctx context.Context, s *reconcile.Status) shownHistory {
	status := fmt.Sprint(s.Revision, s.Code, s.Warnings)
	h, mayRead := c.beginRead(s.Key, status)
	if !mayRead {
		return h
	}
	defer func() { c.endRead(s.Key, h) }()

	readCtx, cancel := context.WithTimeout(ctx, historyTimeout)
	defer cancel()
	switch read, err := c.read(readCtx, s.Key, historyLength); {
	case ctx.Err() != nil: // the reader has gone, which says nothing to the next
		return h
	case errors.Is(err, context.DeadlineExceeded):
		h.Error = "ECS did not answer in time"
	case err != nil:
		h.Error = err.Error()
	default:
		h = shownHistory{History: read, ReadAt: time.Now()}
	}
	h.triedAt, h.status = time.Now(), status
	return h
}

func (c *historyCache) beginRead(key spec.Key, status string) (h shownHistory, mayRead bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	h = c.histories[key]
	age := time.Since(h.triedAt)
	due := age >= historyMaxAge || age >= historyMinAge && (h.status != status || h.Error != "")
	if !due || c.reading || !c.limiter.Allow() {
		return h, false
	}
	c.reading = true
	return h, true
}

func (c *historyCache) endRead(key spec.Key, h shownHistory) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.histories[key], c.reading = h, false
	maps.DeleteFunc(c.histories, func(_ spec.Key, h shownHistory) bool { return time.Since(h.triedAt) > historyKept })
}
