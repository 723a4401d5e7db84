package reconcile

import (
	"slices"
	"sync"
)

// A lane is a queue with workers of its own, so that a long one holds up no other.
type lane uint8

const (
	unqueued lane = iota
	routine       // sweeps, and retries after an error
	changed       // specs that a commit changed
	hot           // rollouts to follow or to start
	lanes
)

// laneWidth is how many passes of one lane and target run at once: enough to
// use the quota at ordinary latencies, and few enough that a newcomer's turn at
// a token is never far off.
const laneWidth = 4 * BatchSize

// A target is one account and region. Each has its own queues, so one that
// cannot be reached delays no other.
type target struct {
	name      string
	ecs       ECS // nil if the configuration has no such target
	revisions sharedRevisions
	warnOnce  sync.Once

	// queues may hold entries that have since moved to another lane. Each entry's
	// own lane says where it is.
	queues   [lanes][]*entry
	inFlight [lanes]int

	schedule
	gate
}

func newTarget(name string, ecs ECS) *target {
	t := &target{name: name, ecs: ecs}
	t.revisions.ecs = ecs
	t.revisions.forget()
	return t
}

// push queues e, unless it is in that lane or a quicker one. If it is running,
// it runs again afterwards.
func (t *target) push(e *entry, l lane) {
	if l <= e.lane {
		return
	}
	if e.lane = l; !e.running {
		t.queues[l] = append(t.queues[l], e)
	}
}

// pushChanged queues e at the head of its lane. The head of that lane is the end
// of its slice, so that this stays cheap.
func (t *target) pushChanged(e *entry) {
	if e.lane == changed {
		e.lane = unqueued
	}
	t.push(e, changed)
}

// take removes the next batch from a lane: up to BatchSize services of one
// cluster, which one call describes. It returns none if the lane is empty or busy.
func (t *target) take(l lane) []*entry {
	if t.inFlight[l]+BatchSize > laneWidth {
		return nil
	}
	var batch []*entry
	for queue := t.queues[l]; len(queue) > 0 && len(batch) < BatchSize; t.queues[l] = queue {
		e, rest := queue[0], queue[1:]
		if l == changed {
			e, rest = queue[len(queue)-1], queue[:len(queue)-1]
		}
		if e.lane == l && !e.running && !e.removed {
			if len(batch) > 0 && e.spec.Key.Cluster != batch[0].spec.Key.Cluster {
				break
			}
			e.lane, e.running = unqueued, true
			batch = append(batch, e)
		}
		queue = rest
	}
	if len(t.queues[l]) == 0 {
		t.queues[l] = nil // let go of removed entries
	}
	t.inFlight[l] += len(batch)
	return batch
}

func (t *target) idle() bool {
	return t.inFlight == [lanes]int{} && !slices.ContainsFunc(t.queues[:], func(q []*entry) bool { return len(q) > 0 })
}
