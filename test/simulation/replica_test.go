package simulation

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsecs"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

const copyPrefix = "copy"

// A replica is one life of one copy of the reconciler, from start to crash.
type replica struct {
	name        string
	reconciler  *reconcile.Reconciler
	kill        context.CancelFunc
	life        span
	cutOffUntil time.Time
	fetches     []fetch
	events      []reconcile.Event
	// otherSource is all that it ever fetches, if it does not follow the config repo.
	otherSource *commit
}

type fetch struct {
	at time.Time
	commit
}

func (c *replica) ended() bool { return !c.life.to.IsZero() }

// fetched returns the last fetch that the copy had made by t.
func (c *replica) fetched(t time.Time) fetch {
	for _, f := range slices.Backward(c.fetches) {
		if !f.at.After(t) {
			return f
		}
	}
	return fetch{}
}

func isUs(caller string) bool { return strings.HasPrefix(caller, copyPrefix) }

func (w *world) copy(name string) *replica {
	return w.copies[slices.IndexFunc(w.copies, func(c *replica) bool { return c.name == name })]
}

// running returns the live copies that follow the config repo.
func (w *world) running() []*replica {
	return slices.DeleteFunc(slices.Clone(w.copies), func(c *replica) bool { return c.ended() || c.otherSource != nil })
}

func (w *world) startCopy() { w.startCopyOf(nil) }

func (w *world) startCopyOf(otherSource *commit) *replica {
	ctx, kill := context.WithCancel(w.ctx)
	c := &replica{name: fmt.Sprint(copyPrefix, len(w.copies)+1), kill: kill, life: span{from: time.Now()}, otherSource: otherSource}
	client := awsecs.New(aws.Config{
		Region: "us-east-1", BaseEndpoint: new("http://127.0.0.1:1"), HTTPClient: w.sim.HTTPClient(c.name), Credentials: aws.AnonymousCredentials{},
	}, awsecs.Options{})
	c.reconciler = reconcile.New(reconcile.Options{
		Targets: map[string]reconcile.ECS{spec.DefaultTarget: client}, Interval: interval, Rollouts: w.limits, Waves: w.waves, HaltScope: w.haltScope,
		OnEvent: func(e reconcile.Event) {
			w.locked(func() {
				c.events = append(c.events, e)
				w.note(e.Key.Name, "   %s says %s %s", c.name, e.State, e.Text)
			})
		},
	})
	w.copies = append(w.copies, c)
	w.note("", "%s starts", c.name)
	w.tasks.Go(func() { c.reconciler.Run(ctx) })
	w.tasks.Go(func() { w.follow(ctx, c) })
	return c
}

// follow fetches the config repo for a copy, as the daemon does.
func (w *world) follow(ctx context.Context, c *replica) {
	var loader spec.Loader
	for ctx.Err() == nil {
		var files []spec.File
		var head commit
		var every time.Duration
		w.locked(func() {
			if every = w.fetchEvery; time.Now().After(c.cutOffUntil) {
				head = *cmp.Or(c.otherSource, new(w.head()))
				files = w.checkout(head)
				c.fetches = append(c.fetches, fetch{time.Now(), head})
			}
		})
		if files != nil {
			set := loader.Load(files)
			c.reconciler.SetSpecs(reconcile.Specs{Services: set.Services, SourceError: errorOfNoService(set), Commit: head.id, FetchedAt: time.Now()})
		}
		select {
		case <-time.After(every + time.Millisecond):
		case <-ctx.Done():
		}
	}
}

// crash is kill -9: the copy makes no further call, and its successor knows nothing.
func (w *world) crash(c *replica) {
	if c.ended() {
		return
	}
	c.kill()
	c.life.to = time.Now()
	w.note("", "%s is killed", c.name)
	if c.otherSource == nil && len(w.running()) == 0 {
		w.after(w.between(time.Second, 90*time.Second), w.startCopy)
	}
}
