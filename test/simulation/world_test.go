package simulation

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

const (
	cluster  = "prod"
	interval = 30 * time.Second
	rollout  = 20 * time.Second
	timeout  = 2 * time.Minute
	// The others act for busyFor, and then all is left to settle. Together they
	// stay inside the hour in which an overwritten deploy is looked for.
	busyFor, settleFor = 10 * time.Minute, 11 * time.Minute
	// silentFor is the end of the run, in which there must be no write.
	silentFor = 2 * time.Minute
)

// A world is one seed's ECS, config repo and cast.
type world struct {
	ctx      context.Context
	seed     uint64
	began    time.Time
	sim      *ecssim.Sim
	options  ecssim.Options
	limits   reconcile.Rollouts
	services []*service
	staging
	// How likely a call is to meet a fault, and a write a crash or a rival.
	faults, crashes, ambushes float64
	// atStart is a fault that each copy meets for a while after it starts.
	atStart startFault
	// story is played beside the actors, if the seed has one.
	story func(*service)
	tasks sync.WaitGroup

	mu     sync.Mutex
	rand   *rand.Rand // for the actors
	calm   bool       // the others have stopped
	serial int
	// fetchEvery is how often each copy fetches.
	fetchEvery time.Duration
	// actorsRest leaves a story undisturbed by actors and crashes.
	actorsRest bool
	// slowRegistrations is how many of the next ones are slow, take effect and answer 500.
	slowRegistrations int
	commits           []commit
	copies            []*replica
	notes             []note
}

// A span with no end is still open.
type span struct{ from, to time.Time }

func (s span) overlaps(from, to time.Time) bool { return s.covers(to, from) }

func (s span) covers(from, to time.Time) bool {
	return s.from.Before(from) && (s.to.IsZero() || s.to.After(to))
}

type note struct {
	at            time.Time
	service, text string
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// run plays the seed, and returns what the last copy of the reconciler then says.
func (w *world) run() []reconcile.Status {
	ctx, stop := context.WithCancel(w.ctx)
	w.ctx = ctx
	w.locked(w.startCopy)
	var story sync.WaitGroup
	story.Go(func() { w.locked(w.playStory) })
	for time.Since(w.began) < busyFor {
		var pause time.Duration
		w.locked(func() {
			if !w.actorsRest {
				w.act()
			}
			// Bursts make the races, and lulls let rollouts end and stall.
			pause = time.Duration(w.rand.Int64N(int64(pick(w.rand, 2*time.Second, 30*time.Second, 90*time.Second, 3*time.Minute))))
		})
		time.Sleep(pause)
	}
	story.Wait()
	w.locked(func() {
		w.calm = true
		w.note("", "the others stop")
	})
	time.Sleep(settleFor + 2*w.services[0].extraTime() + w.timeForWaves())

	var statuses []reconcile.Status
	w.locked(func() { statuses = w.running()[0].reconciler.Statuses() })
	stop()
	w.tasks.Wait()
	return statuses
}

func (w *world) locked(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

// after runs f under the lock a little later, unless the world has ended.
func (w *world) after(d time.Duration, f func()) {
	w.tasks.Go(func() {
		select {
		case <-time.After(d):
			w.locked(f)
		case <-w.ctx.Done():
		}
	})
}

func (w *world) between(least, most time.Duration) time.Duration {
	return least + time.Duration(w.rand.Int64N(int64(most-least)))
}

func (w *world) note(service, format string, args ...any) {
	w.notes = append(w.notes, note{time.Now(), service, fmt.Sprintf(format, args...)})
}

func (w *world) named(name string) *service {
	if i := slices.IndexFunc(w.services, func(s *service) bool { return s.Name == name }); i >= 0 {
		return w.services[i]
	}
	return nil
}

// subjects returns the services that a call may be about. One that names only a
// revision is about each service of its family.
func (w *world) subjects(r ecssim.Request) []*service {
	return slices.DeleteFunc(slices.Clone(w.services), func(s *service) bool {
		switch {
		case len(r.Services) > 0:
			return !slices.Contains(r.Services, s.Name)
		case r.Operation == "RegisterTaskDefinition" && isUs(r.Caller):
			return !bytes.Contains(r.Body, []byte(cluster+"/"+s.Name))
		}
		return r.Family != s.family
	})
}

func short(arn string) string { return arn[strings.LastIndexByte(arn, '/')+1:] }
