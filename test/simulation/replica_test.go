package simulation

import (
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsecs"
	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

const (
	copyPrefix = "copy"
	// The worst that a fault does to a call.
	maxStale, maxDelay = 30 * time.Second, 2 * time.Second
)

// A replica is one life of one copy of the reconciler, from start to crash.
type replica struct {
	name        string
	reconciler  *reconcile.Reconciler
	kill        context.CancelFunc
	life        span
	cutOffUntil time.Time
	fetches     []fetch
	actions     []reconcile.Event
}

type fetch struct {
	at     time.Time
	commit int
}

func isUs(caller string) bool { return strings.HasPrefix(caller, copyPrefix) }

func (w *world) copy(name string) *replica {
	return w.copies[slices.IndexFunc(w.copies, func(c *replica) bool { return c.name == name })]
}

func (w *world) running() []*replica {
	return slices.DeleteFunc(slices.Clone(w.copies), func(c *replica) bool { return !c.life.to.IsZero() })
}

func (w *world) startCopy() {
	ctx, kill := context.WithCancel(w.ctx)
	c := &replica{name: fmt.Sprint(copyPrefix, len(w.copies)+1), kill: kill, life: span{from: time.Now()}}
	client := awsecs.New(aws.Config{
		Region: "us-east-1", BaseEndpoint: new("http://127.0.0.1:1"), HTTPClient: w.sim.HTTPClient(c.name), Credentials: aws.AnonymousCredentials{},
	}, awsecs.Options{})
	c.reconciler = reconcile.New(reconcile.Options{
		Targets: map[string]reconcile.ECS{spec.DefaultTarget: client}, Interval: interval, Rollouts: w.limits,
		OnEvent: func(e reconcile.Event) {
			w.locked(func() {
				if e.State == "" {
					c.actions = append(c.actions, e)
				}
				w.note(e.Key.Name, "   %s says %s %s", c.name, e.State, e.Text)
			})
		},
	})
	w.copies = append(w.copies, c)
	w.note("", "%s starts", c.name)
	w.tasks.Go(func() { c.reconciler.Run(ctx) })
	w.tasks.Go(func() { w.follow(ctx, c) })
}

// follow fetches the config repo for a copy, as the daemon does.
func (w *world) follow(ctx context.Context, c *replica) {
	var loader spec.Loader
	for ctx.Err() == nil {
		var files []spec.File
		var head int
		w.locked(func() {
			if time.Now().After(c.cutOffUntil) {
				files, head = w.checkout(w.head()), len(w.commits)-1
				c.fetches = append(c.fetches, fetch{time.Now(), head})
			}
		})
		if files != nil {
			c.reconciler.SetSpecs(reconcile.Specs{Services: loader.Load(files).Services, Commit: fmt.Sprint(head), FetchedAt: time.Now()})
		}
		select {
		case <-time.After(interval + time.Millisecond):
		case <-ctx.Done():
		}
	}
}

// crash is kill -9: the copy makes no further call, and its successor knows nothing.
func (w *world) crash(c *replica) {
	if !c.life.to.IsZero() {
		return
	}
	c.kill()
	c.life.to = time.Now()
	w.note("", "%s is killed", c.name)
	if len(w.running()) == 0 {
		w.after(w.between(time.Second, 90*time.Second), w.startCopy)
	}
}

// dice returns random numbers that depend on the call, and not on how many came before it.
func (w *world) dice(r ecssim.Request, purpose string) *rand.Rand {
	h := fnv.New64a()
	fmt.Fprint(h, purpose, r.Caller, r.Operation, r.Services, r.Family, r.Resource, time.Since(w.began))
	return rand.New(rand.NewPCG(w.seed, h.Sum64()))
}

// beforeCall decides what befalls a call of ours just before it would take effect.
func (w *world) beforeCall(r ecssim.Request) ecssim.Fault {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.calm {
		return ecssim.Fault{}
	}
	dice := w.dice(r, "before")
	if s := w.named(subject(r)); s != nil && r.IsWrite() && dice.Float64() < w.ambushes {
		w.ambush(s)
	}
	if w.crashed(r, dice) {
		return ecssim.Fault{Kind: ecssim.Hang}
	}
	fault := ecssim.Fault{Delay: time.Duration(dice.Int64N(int64(pick(dice, 10*time.Millisecond, 10*time.Millisecond, 10*time.Millisecond, maxDelay/10))))}
	if dice.Float64() < w.faults {
		fault.Kind = pick(dice, ecssim.Throttle, ecssim.ServerError, ecssim.LostReply, ecssim.LostReply, ecssim.Hang, ecssim.Stale, ecssim.Stale, ecssim.Stale, passingRefusal(r))
		fault.Age = time.Duration(dice.Int64N(int64(maxStale)))
		fault.Delay = time.Duration(dice.Int64N(int64(maxDelay)))
	}
	return fault
}

// passingRefusal is a way for ECS to say no to this call, and yes to the next.
func passingRefusal(r ecssim.Request) ecssim.FaultKind {
	switch r.Operation {
	case "RegisterTaskDefinition":
		return ecssim.TooManyConcurrent
	case "DescribeServices", "DescribeTaskDefinition", "UpdateService":
		return ecssim.Deny
	default:
		return ecssim.Throttle
	}
}

// afterCall can kill a copy between a call's effect and its reply.
func (w *world) afterCall(c ecssim.Call) {
	w.locked(w.unlessCalm(func() { w.crashed(c.Request, w.dice(c.Request, "after")) }))
}

func (w *world) crashed(r ecssim.Request, dice *rand.Rand) bool {
	chance := w.crashes / 2
	if !r.IsWrite() {
		chance /= 30
	}
	if dice.Float64() >= chance {
		return false
	}
	w.crash(w.copy(r.Caller))
	return true
}
