package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"
)

// tagsLife is how long a revision's tags are trusted, where they matter.
const tagsLife = time.Hour

func (p *pass) reread(ctx context.Context) error {
	key := p.spec.Key
	services, err := p.ecs.Services(ctx, key.Cluster, []string{key.Name})
	if err != nil {
		return err
	}
	return p.observe(ctx, services[key.Name])
}

// observe takes in a description of the service.
func (p *pass) observe(ctx context.Context, s *Service) error {
	p.service, p.readAt = s, time.Now()
	if !s.running() {
		return nil
	}
	before := p.revisions[p.lastLive]
	isNew := p.memory.observe(s, p.readAt, p.timeout)

	arn := s.primary().Revision
	if live := p.revisions[arn]; live == nil || live.Revision == nil || p.tagsAreDue(live) {
		p.cleared = false
		if err := p.read(ctx, need{revision: arn}); err != nil {
			return err
		}
	}
	live := p.revisions[arn]
	if isNew && before != nil && before.Revision != nil && live.Revision != nil && p.seen.last().sent == nil && !live.ours &&
		onlyExternal(p.spec, before.Revision, live.Revision) {
		p.imageDeploys++
	}
	return nil
}

// tagsAreDue reports whether to read a revision again for its tags. They matter
// only if the spec declares some, or another copy of us may have left a note.
func (p *pass) tagsAreDue(live *revision) bool {
	c := p.comparisons[live.ARN]
	return p.readAt.Sub(live.readAt) >= tagsLife && (c == nil || p.comparedWith != p.spec || len(c.tags) > 0 || len(c.changes) > 0)
}

func (p *pass) read(ctx context.Context, n need) error {
	switch {
	case n.history:
		return p.readHistory(ctx)
	case n.family != "":
		return p.readLatest(ctx, n.family)
	default:
		return p.readRevision(ctx, n.revision)
	}
}

func (p *pass) readRevision(ctx context.Context, arn string) error {
	read := p.entry.target.revisions.first
	if p.revisions[arn] != nil || !p.since.IsZero() {
		read = p.entry.target.revisions.again
	}
	r, at, err := read(ctx, arn)
	switch {
	case errors.Is(err, ErrNotFound):
		p.remember(arn, &revision{readAt: time.Now()})
	case err != nil:
		return err
	default:
		p.remember(arn, identify(r, p.spec.Key, at))
	}
	return nil
}

func (p *pass) readLatest(ctx context.Context, family string) error {
	r, err := p.ecs.Revision(ctx, family)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	if p.lookedAt = append(p.lookedAt, family); p.stray == family {
		p.stray = ""
	}
	if r == nil {
		return nil
	}
	p.remember(r.ARN, identify(r, p.spec.Key, time.Now()))
	if p.revisions[r.ARN].ours && r.Active && !p.known().has(r.ARN) && !slices.Contains(p.drafts, r.ARN) {
		p.drafts = append(p.drafts, r.ARN)
	}
	return nil
}

func (p *pass) readHistory(ctx context.Context) error {
	records, err := p.ecs.History(ctx, p.service)
	if errors.Is(err, ErrNoHistory) {
		p.entry.target.warnOnce.Do(func() {
			p.r.opts.Logger.Warn("deployment history is unavailable, so rollbacks and overwritten deploys are known only while this process runs",
				zap.String("target", p.spec.Key.Target), zap.Error(err))
		})
	} else if err != nil {
		return err
	}
	p.history = &history{of: p.service, readAt: time.Now()}
	for _, record := range records {
		p.history.attempts = append(p.history.attempts, attemptOf(record, p.service, p.timeout))
	}
	return nil
}
