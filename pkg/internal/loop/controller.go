package loop

import (
	"context"
	"time"
)

// A Key names one thing to reconcile.
type Key struct {
	Controller Controller
	// Each Target has its own queues and sweeps, so one that cannot be reached
	// delays no other.
	Target string
	// Only keys of one Controller, Target and Group share a batch.
	Group string
	Name  string
}

// A Controller does the work for its keys. It must be comparable, as a pointer is.
type Controller interface {
	// Prepare does the work that a batch shares, and returns a pass for each
	// request, in order. The passes then run side by side.
	Prepare(ctx context.Context, batch []Request) []Pass
}

// A Request is a key whose turn has come.
type Request struct {
	Key
	// Backoffs is how many of its passes in a row have asked for [Backoff].
	Backoffs int
}

// A Pass reconciles one key once. It must not wait for what a later pass could check.
type Pass func(context.Context) Result

// A Result says when a key's next pass should be.
type Result struct {
	Requeue Requeue
	// At is for [AtTime].
	At time.Time
	// Acted says that the pass changed something, so polls are frequent for a while.
	Acted bool
	// Urgent has the retry after a [Backoff] go ahead of sweeps, as a poll does.
	Urgent bool
}

// Requeue is how soon a key runs again.
type Requeue uint8

// The choices of [Requeue].
const (
	NextSweep Requeue = iota // there is nothing to wait for
	Poll                     // something is under way: in a few seconds
	Backoff                  // the pass failed: after a delay that doubles each time
	AtTime                   // something ends at a known time: within a second after that
)
