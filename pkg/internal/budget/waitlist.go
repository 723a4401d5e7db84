package budget

import "github.com/ecsreconciler/ecsreconciler/pkg/spec"

// A waitList is the services that a policy has held, in order of arrival.
type waitList struct {
	requests map[spec.Key]RolloutRequest
	// fixes are those among them that a halt does not hold.
	fixes set
	// order may have services that are no longer waiting. Each keeps its place until
	// it reaches the head, so that one failed read does not send it to the back.
	order   []spec.Key
	inOrder set
}

func newWaitList() waitList {
	return waitList{requests: map[spec.Key]RolloutRequest{}, fixes: set{}, inOrder: set{}}
}

func (w *waitList) add(key spec.Key, r RolloutRequest) {
	w.requests[key] = r
	if delete(w.fixes, key); r.exemptFromHalt() {
		w.fixes[key] = true
	}
	if !w.inOrder[key] {
		w.order, w.inOrder[key] = append(w.order, key), true
	}
}

func (w *waitList) remove(key spec.Key) {
	delete(w.requests, key)
	delete(w.fixes, key)
	for len(w.order) > 0 {
		if _, waiting := w.requests[w.order[0]]; waiting {
			return
		}
		delete(w.inOrder, w.order[0])
		w.order = w.order[1:]
	}
}

func (b *Budget) haltHoldsAll() bool {
	return b.opts.haltedBy(len(b.failed)) && len(b.waiting.fixes) == 0
}

// handOutSlots reserves free slots for the services that have waited longest.
//
// It runs after every pass, so it does not ask the policies where their answer is
// certain: thousands of services can be waiting for a halt, a read or the limit.
func (b *Budget) handOutSlots() {
	halted := b.opts.haltedBy(len(b.failed))
	if b.haltHoldsAll() || len(b.uncompared.until) > 1 {
		return
	}
	for _, key := range b.waiting.order {
		if b.opts.reachedBy(len(b.slots)) {
			return
		}
		request, waiting := b.waiting.requests[key]
		// The end of a pass that is running would take the slot away again.
		if _, hasSlot := b.slots[key]; !waiting || hasSlot || b.passes[key] != nil || halted && !b.waiting.fixes[key] {
			continue
		}
		if hold := firstHold(request, b.fleetExcept(key)); hold != nil {
			b.recheck(hold.Until)
			continue
		}
		b.reserveSlot(key)
		b.opts.OnSlot(key)
	}
}
