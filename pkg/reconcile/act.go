package reconcile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// act makes one write. A refusal is no error: it is remembered, and the next
// decision takes it into account.
func (p *pass) act(ctx context.Context, a action) error {
	var err error
	switch a.verb {
	case register:
		err = p.register(ctx, a)
	case update, restore:
		err = p.update(ctx, a)
	case tag:
		err = p.tag(ctx, a)
	case deregister:
		err = p.deregister(ctx, a)
	}
	p.cleared = false
	if errors.Is(err, ErrRefused) || a.optional && errors.Is(err, ErrDenied) {
		p.refuse(a.key, err.Error(), time.Now())
		p.retry = p.retry && a.optional
		p.did(err.Error())
		return nil
	}
	return err
}

// mayHaveHappened reports whether a write that failed can have taken effect.
func mayHaveHappened(err error) bool {
	return err != nil && !errors.Is(err, ErrRefused) && !errors.Is(err, ErrDenied)
}

func (p *pass) register(ctx context.Context, a action) error {
	from := p.revisions[a.revision]
	c, desired := p.compared(from), request(p.spec, from.Revision)
	asked := taskdef.Normalize(desired, taskdef.ScopeOf(from.ARN))
	specHash := asked.Without(p.spec.External).Hash()
	tags := stamp(p.spec.Key, c, specHash, from, a.base, p.commit)
	// A request that is sent again, on someone's word, starts with a clean record.
	if p.failures = without(withFailures(from.failures(), p.failures...), c.requestHash); len(p.failures) > 0 {
		tags[tagFailed] = strings.Join(p.failures, " ")
	}

	registered, err := p.ecs.Register(ctx, desired, func() map[string]string {
		tags[tagRequestedAt] = timeTag(time.Now())
		return tags
	})
	if mayHaveHappened(err) {
		p.stray = c.family
	}
	if err != nil {
		return err
	}
	draft := identify(registered, p.spec.Key, time.Now())
	draft.request = c.requestHash
	p.revisions[draft.ARN], p.drafts = draft, append(p.drafts, draft.ARN)
	p.tally.Registered++
	p.did("registered "+short(draft.ARN), changesField(c.changes))

	// S7: the reply is how ECS stores our request.
	if changes := taskdef.Diff(registered.canonical(), asked); len(changes) > 0 {
		p.gap = gap{specHash, changes}
		p.tally.Gaps++
		p.log().Warn("ECS rewrote the request in a way that is not known; comparing with its form from now on, but please report these paths", zap.Strings("paths", pathsOf(changes)))
		p.did("found a normalization gap at " + listed(pathsOf(changes)))
	}
	return nil
}

func (p *pass) update(ctx context.Context, a action) error {
	sent := &send{revision: a.revision, base: a.base, restore: a.verb == restore, at: time.Now()}
	reply, err := p.ecs.Update(ctx, p.service, a.revision)
	p.reserved = false
	if err != nil && !mayHaveHappened(err) {
		return err
	}
	p.pending, p.sentUpdate = sent, p.sentUpdate || !sent.restore
	if err == nil {
		// The reply has no tags, and a pause must not be forgotten.
		reply.Tags, reply.References = p.service.Tags, p.service.References
		p.observeReply(reply, sent)
	}
	if !sent.restore {
		p.following = a.revision
	}
	return err
}

// observeReply takes in the deployment that an update started.
func (p *pass) observeReply(reply *Service, sent *send) {
	if sent.restore {
		p.did(fmt.Sprintf("put back %s, a deploy that our update had overwritten", short(sent.revision)))
	} else {
		p.did("deployed " + short(sent.revision))
	}
	p.retry = false
	if !reply.running() {
		p.service = reply
		return
	}
	sent.id = reply.primary().ID
	p.service, p.readAt = reply, time.Now()
	p.memory.observe(reply, p.readAt, p.timeout)
	p.merged = nil
	p.countResult() // of the rollout that this one replaces
}

func (p *pass) tag(ctx context.Context, a action) error {
	if err := p.ecs.Tag(ctx, a.revision, a.tags); err != nil {
		return err
	}
	p.remember(a.revision, identify(p.revisions[a.revision].withTags(a.tags), p.spec.Key, time.Now()))
	p.did(fmt.Sprintf("tagged %s %s", short(a.revision), a.why), zap.Strings("keys", slices.Sorted(maps.Keys(a.tags))))
	return nil
}

func (p *pass) deregister(ctx context.Context, a action) error {
	if a.failedHash != "" {
		p.failures = withFailures(p.failures, a.failedHash)
	}
	if err := p.ecs.Deregister(ctx, a.revision); err != nil {
		return err
	}
	inactive := *p.revisions[a.revision].Revision
	inactive.Active = false
	p.revisions[a.revision].Revision = &inactive
	p.drafts = slices.DeleteFunc(p.drafts, func(arn string) bool { return arn == a.revision })
	p.did(fmt.Sprintf("deregistered %s, %s", short(a.revision), a.why))
	return nil
}
