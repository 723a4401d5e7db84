package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"
)

const (
	// maxSteps ends a pass that a fault in the rules would keep writing.
	maxSteps = 32
	// tagsLife is how long a revision's tags are trusted, where they matter.
	tagsLife = time.Hour
	// readLife is how long a description of a service is good for a write other
	// than an update, which always gets a new one.
	readLife = 2 * time.Second
)

// errOvertaken ends a pass whose spec has changed or gone.
var errOvertaken = errors.New("the spec changed during the pass")

// A pass is one turn at one service.
type pass struct {
	facts
	r      *Reconciler
	entry  *entry
	ecs    ECS
	lane   lane
	commit string
	before Status
	reads  bool // the service is to be described

	began, readAt time.Time
	// cleared says that the service was read after an update's token was taken,
	// and that nothing has been read or written since.
	cleared, reserved bool
	// held is why S9 kept a rollout from starting, and deferred says that a write
	// has to wait until every service has been read.
	held     string
	deferred bool
	// sentUpdate says that a rollout has begun, or may have.
	sentUpdate bool

	family       string
	tally        Stats
	imageDeploys int
	actions      []Event
}

// run decides and acts on what was observed, until there is nothing to do now.
func (p *pass) run(ctx context.Context) (decision, error) {
	for range maxSteps {
		d, err := p.decide(ctx)
		if err != nil || d.action.verb == nothing {
			return d, err
		}
		if allowed, err := p.r.permit(p, d.action); !allowed {
			return d, err
		}
		ready, err := p.prepare(ctx, d.action)
		if ready {
			err = p.act(ctx, d.action)
		}
		if err != nil {
			return d, err
		}
	}
	return decision{}, fmt.Errorf("the pass was still busy after %d steps, which is a bug; please report it", maxSteps)
}

// decide reads what the decision needs, until it needs nothing more.
func (p *pass) decide(ctx context.Context) (decision, error) {
	for {
		p.now = time.Now()
		d := decide(&p.facts)
		if !p.lacking() {
			p.countResult()
			return d, nil
		}
		p.cleared = false
		if err := p.read(ctx, p.need); err != nil {
			return decision{}, err
		}
	}
}

// prepare reports whether the facts are fresh enough to act on. If not, it
// freshens them, and the decision must be made again.
func (p *pass) prepare(ctx context.Context, a action) (ready bool, err error) {
	updates := a.verb == update || a.verb == restore
	switch {
	case a.verb == askToStart:
		p.admitted, p.since = true, p.began
		return false, nil
	case p.since.IsZero():
		p.since = p.began
		return false, nil
	case updates && !p.cleared:
		// S2: the wait for a token must come before the last look, not after it.
		if !p.reserved {
			if err := p.ecs.ReserveUpdate(ctx); err != nil {
				return false, err
			}
		}
		p.reserved, p.cleared = true, true
		return false, p.reread(ctx)
	case !updates && time.Since(p.readAt) > readLife:
		return false, p.reread(ctx)
	}
	return true, nil
}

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
	if p.latest == nil {
		p.latest = map[string]string{}
	}
	if p.latest[family] = ""; p.stray == family {
		p.stray = ""
	}
	if err == nil {
		p.latest[family] = r.ARN
		p.remember(r.ARN, identify(r, p.spec.Key, time.Now()))
		if p.revisions[r.ARN].ours && r.Active && !p.known().has(r.ARN) && !slices.Contains(p.drafts, r.ARN) {
			p.drafts = append(p.drafts, r.ARN)
		}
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

// countResult reports the end of a rollout that this process started.
func (p *pass) countResult() {
	if p.following == "" || !p.service.running() {
		return
	}
	t := p.known()
	i := t.lastIndex(of(p.following))
	if i < 0 || t[i].outcome == running {
		return
	}
	switch name := short(p.following); t[i].outcome {
	case succeeded:
		p.tally.Succeeded++
		p.did("rolled out " + name)
	case failed:
		p.tally.Failed++
		p.did(fmt.Sprintf("the rollout of %s failed: %s", name, quote(t[i].reason)))
	default:
		p.tally.Superseded++
		p.did(fmt.Sprintf("the rollout of %s was superseded", name))
	}
	p.following, p.retry = "", false
}

// forget drops what the next pass will not need, or must not trust.
func (p *pass) forget(d decision) {
	if d.unsure {
		p.used.history = false
	}
	switch {
	case p.reads && !p.service.running():
		*p.memory = *newMemory()
	case p.reads && !p.spec.Invalid() && p.live() != nil:
		p.recall(p.live(), d)
	}
	p.prune(p.used, p.now)
}

// recall has memory keep what the live revision's tags say, since the next
// deployer may drop them.
func (p *pass) recall(live *revision, d decision) {
	c := p.compared(live)
	if live.recordsForm(c) && p.gap.specHash != c.specHash {
		p.gap = gap{c.specHash, c.changes}
	}
	switch p.failures = withFailures(p.failures, live.failures()...); {
	case d.rolloutFailed:
		p.failures = withFailures(p.failures, c.requestHash)
	case d.state == InSync && p.seen.last().outcome == succeeded:
		p.failures = without(p.failures, c.requestHash)
	}
}
