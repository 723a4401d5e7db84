package verify

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
)

const (
	// sharedFor is how long one answer serves every service that asks. A commit to a template
	// can give a thousand services the same reference.
	sharedFor = 10 * time.Second
	// keptFor is how long an answer is remembered.
	keptFor = 10 * time.Minute
	// outageWait is how long an API is not asked after a call to it has hung. A private
	// network may have no route to it at all.
	outageWait = time.Minute
)

// A Client checks resources of one kind and region. Package reconcile documents it.
type Client interface {
	CheckResources(ctx context.Context, resources []ecsapi.Resource) []error
}

// A Checker checks references for one account and region. It is safe for concurrent use.
type Checker struct {
	client Client

	mu      sync.Mutex
	answers map[ecsapi.Resource]*answer
	outages map[api]answer
}

// An api is where a resource is looked for.
type api struct {
	kind   ecsapi.ResourceKind
	region string
}

// An answer is one check of a resource. Its other fields are final once done is closed.
type answer struct {
	done chan struct{}
	err  error
	// at is zero until the check has ended.
	at time.Time
}

// NewChecker returns a Checker. It makes no call.
func NewChecker(client Client) *Checker {
	return &Checker{client: client, answers: map[ecsapi.Resource]*answer{}, outages: map[api]answer{}}
}

// Check fails only if ctx ends.
func (c *Checker) Check(ctx context.Context, refs []Reference) (Result, error) {
	answers, toAsk := c.claim(refs)
	var asking sync.WaitGroup
	for api, resources := range toAsk {
		asking.Go(func() { c.store(ctx, resources, c.ask(ctx, api, resources)) })
	}
	asking.Wait()

	var result Result
	for i, a := range answers {
		select {
		case <-a.done:
		case <-ctx.Done():
			return Result{}, ctx.Err()
		}
		if errors.Is(a.err, ecsapi.ErrMissing) {
			result.Missing = append(result.Missing, Finding{refs[i], a.err})
		} else if a.err != nil {
			result.Unknown = append(result.Unknown, Finding{refs[i], a.err})
		}
	}
	return result, ctx.Err()
}

// claim returns each reference's answer, and the resources whose answers the caller must store.
func (c *Checker) claim(refs []Reference) ([]*answer, map[api][]ecsapi.Resource) {
	c.mu.Lock()
	defer c.mu.Unlock()
	answers, toAsk := make([]*answer, len(refs)), map[api][]ecsapi.Resource{}
	for i, ref := range refs {
		if last := c.answers[ref.Resource]; last == nil || last.isOlderThan(sharedFor) {
			next, key := &answer{done: make(chan struct{})}, api{ref.Kind, ref.Region}
			if last != nil {
				next.err = last.err
			}
			c.answers[ref.Resource], toAsk[key] = next, append(toAsk[key], ref.Resource)
		}
		answers[i] = c.answers[ref.Resource]
	}
	return answers, toAsk
}

func (a *answer) isOlderThan(age time.Duration) bool {
	return !a.at.IsZero() && time.Since(a.at) >= age
}

// ask returns a result for each resource.
func (c *Checker) ask(ctx context.Context, key api, resources []ecsapi.Resource) []error {
	c.mu.Lock()
	outage, known := c.outages[key]
	c.mu.Unlock()
	if known && !outage.isOlderThan(outageWait) {
		return slices.Repeat([]error{outage.err}, len(resources))
	}
	errs := c.client.CheckResources(ctx, resources)
	if i := slices.IndexFunc(errs, func(err error) bool { return errors.Is(err, context.DeadlineExceeded) }); i >= 0 && ctx.Err() == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.outages[key] = answer{err: errs[i], at: time.Now()}
	}
	return errs
}

// store completes answers. What was missing stays so if the check fails in a way that may
// pass, or one throttled call would let through a change that is known to be bad.
func (c *Checker) store(ctx context.Context, resources []ecsapi.Resource, errs []error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, resource := range resources {
		a, err := c.answers[resource], errs[i]
		if err == nil || !errors.Is(a.err, ecsapi.ErrMissing) || errors.Is(err, ecsapi.ErrMissing) || ecsapi.LacksPermission(err) || errors.Is(err, ecsapi.ErrRefused) {
			a.err = err
		}
		a.at = time.Now()
		if close(a.done); ctx.Err() != nil {
			delete(c.answers, resource)
		}
	}
}

// Prune forgets the resources that nobody asks about any more.
func (c *Checker) Prune() {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.answers, func(_ ecsapi.Resource, a *answer) bool { return a.isOlderThan(keptFor) })
}
