package loop

import (
	"slices"
	"time"
)

// A priority names one of a target's queues. Each queue has workers of its own, so
// a long one holds up no other.
type priority uint8

const (
	notQueued priority = iota
	routine            // sweeps, and retries after an error
	changed            // keys whose input changed, latest first
	urgent             // polls, and keys that were waiting for their turn
	priorities
)

// batchesPerQueue is how many full batches of one queue run at once: enough to use
// an API's quota at ordinary latencies, and few enough that a new pass never waits
// long for its share.
const batchesPerQueue = 4

type target struct {
	name string
	// queues may hold items that have since moved to another queue, or been removed.
	// Each item's own priority says where it is.
	queues  [priorities][]*item
	running [priorities]int

	swept     bool // in this run
	nextSweep time.Time
}

// enqueue adds an item to a queue, unless it is in that one or a more urgent one.
func (it *item) enqueue(p priority) {
	if p <= it.priority {
		return
	}
	if it.priority = p; !it.running {
		it.target.queues[p] = append(it.target.queues[p], it)
	}
}

// enqueueChanged puts an item at the head of the changed queue, even if it is
// already further back. That head is the end of the slice, so that this stays cheap.
func (it *item) enqueueChanged() {
	if it.priority == changed {
		it.priority = notQueued
	}
	it.enqueue(changed)
}

// takeBatch removes the next batch from a queue. It returns none if the queue is
// empty or its workers are busy.
func (t *target) takeBatch(p priority, size int) []*item {
	if t.running[p]+size > batchesPerQueue*size {
		return nil
	}
	var batch []*item
	for queue := t.queues[p]; len(queue) > 0 && len(batch) < size; t.queues[p] = queue {
		it, rest := queue[0], queue[1:]
		if p == changed {
			it, rest = queue[len(queue)-1], queue[:len(queue)-1]
		}
		if it.priority == p && !it.running && !it.removed {
			if len(batch) > 0 && (it.key.Controller != batch[0].key.Controller || it.key.Group != batch[0].key.Group) {
				break
			}
			it.priority, it.running = notQueued, true
			batch = append(batch, it)
		}
		queue = rest
	}
	if len(t.queues[p]) == 0 {
		t.queues[p] = nil // let go of removed items
	}
	t.running[p] += len(batch)
	return batch
}

func (t *target) idle() bool {
	return t.running == [priorities]int{} && !slices.ContainsFunc(t.queues[:], func(q []*item) bool { return len(q) > 0 })
}
