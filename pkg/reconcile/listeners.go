package reconcile

import (
	"sync"

	"go.uber.org/zap"
)

// publish hands an event to [Options.OnEvent], and does not wait for that.
func (r *Reconciler) publish(event Event) {
	r.listeners.add(func() { r.opts.OnEvent(event) })
}

// A listenerQueue calls listeners one at a time, in order, so that none can delay a pass.
// It drops nothing, and has a goroutine only while calls are waiting.
type listenerQueue struct {
	logger *zap.Logger

	mu sync.Mutex
	// calls begins with the one that is running.
	calls  []func()
	worker sync.WaitGroup
}

func (q *listenerQueue) add(call func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.calls = append(q.calls, call); len(q.calls) == 1 {
		q.worker.Go(func() {
			for ; call != nil; call = q.next() {
				q.call(call)
			}
		})
	}
}

// next drops the call that has returned, and returns the one after it or nil.
func (q *listenerQueue) next() func() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.calls = q.calls[1:]; len(q.calls) == 0 {
		q.calls = nil
		return nil
	}
	return q.calls[0]
}

func (q *listenerQueue) call(listener func()) {
	defer func() {
		if cause := recover(); cause != nil {
			q.logger.Error("recovered from a panic in a listener", zap.Any("cause", cause), zap.Stack("stack"))
		}
	}()
	listener()
}

// wait returns when every call has. Nothing may be added meanwhile.
func (q *listenerQueue) wait() { q.worker.Wait() }
