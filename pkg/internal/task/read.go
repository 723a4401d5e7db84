package task

import (
	"context"
	"fmt"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// takeServices chooses the description of each service that the Task follows.
func (p *pass) takeServices(batch *Batch) error {
	p.services = map[string]*ecsapi.Service{}
	for _, name := range followedServices(p.Spec) {
		service, asked := batch.services[name]
		switch {
		case (!asked || batch.err != nil) && p.Described[name] != nil:
			service = p.Described[name]
		case batch.err != nil:
			return batch.err
		}
		p.services[name] = service
	}
	return nil
}

// readAgain refreshes the lookups, the services and the family just before a write, so that no cached value causes one.
func (p *pass) readAgain(ctx context.Context) (err error) {
	if len(p.job.Spec.Lookups) > 0 {
		p.target.Parameters.ReadSince(ctx, p.job.Spec, p.startedAt)
		if err := p.resolveLookups(); err != nil || p.Spec.Invalid() {
			return err
		}
		if p.staleLookups = nil; p.memory.lookups.ReadAt.Before(p.startedAt) {
			p.staleLookups = p.memory.lookups.Err
		}
	}
	if p.services, err = p.target.describeServices(ctx, p.Spec.Key.Cluster, followedServices(p.Spec)); err != nil {
		return err
	}
	return p.readFamily(ctx, true)
}

// readFamily reads the latest revision. In a quiet sweep that is the only call. With beforeWrite it also looks for
// revisions above that one, in the schedules and by number.
func (p *pass) readFamily(ctx context.Context, beforeWrite bool) error {
	store, family := p.memory.revisions, p.Spec.Task.Family
	latest, err := store.ReadLatest(ctx, family, func(string) bool { return true })
	if err != nil {
		return err
	}
	p.result.Answered, p.unconfirmed = true, store.UnconfirmedFamily() == family
	if latest.Confirmed != nil {
		p.reportRegistered(latest.Confirmed, nil, latest.Rewritten)
	}
	// ECS may be slow to show what we have just registered, which is no reason to register it again.
	ours := p.memory.registered
	if oursFamily, _ := ecsapi.SplitRevision(ours); oursFamily == family && ecsapi.IsNewerOrOtherFamily(ours, latest.ARN) {
		if err := store.Read(ctx, ours, true); err != nil {
			return err
		}
		if r := store.Get(ours); r != nil && r.Active {
			latest.ARN = ours
		} else {
			p.memory.registered = ""
		}
	}
	// Nor is it a reason to point a schedule back from what someone else has just registered.
	if beforeWrite && latest.ARN != "" {
		if latest.ARN, err = p.latestScheduled(ctx, latest.ARN); err != nil {
			return err
		}
	}
	if err := p.setLive(ctx, store.Get(latest.ARN)); err != nil {
		return err
	}
	return p.readRolledBack(ctx, beforeWrite)
}

// setLive works out what follows from the latest revision, which is nil if the family has none.
func (p *pass) setLive(ctx context.Context, latest *revision.Revision) (err error) {
	if err := p.readImages(ctx); err != nil {
		return err
	}
	p.withImages = p.memory.specWithImages(p.Spec, p.images)
	p.live, p.imageChanges, p.soaking = p.memory.revisions.Compare(latest, p.withImages), nil, nil
	if latest == nil {
		p.next = &revision.Revision{Revision: &ecsapi.Revision{ARN: p.anyServiceARN()}}
		return nil
	}
	p.used[latest.ARN] = true
	p.memory.revisions.RememberStoredForm(p.live)
	owner, err := p.lastDeploy(ctx, latest)
	if err != nil {
		return err
	}
	def := latest.Definition
	if owner.ARN != latest.ARN {
		def = def.Adopt(owner.Definition, p.Spec.External, taskdef.ScopeOf(latest.ARN))
	}
	if def = withImages(def, p.images); def != latest.Definition {
		p.imageChanges = latest.Diff(def)
	}
	p.next = &revision.Revision{Revision: &ecsapi.Revision{ARN: latest.ARN, Definition: def, Tags: latest.Tags}}
	p.soaking, err = p.readSoaking(ctx)
	return err
}

func (p *pass) anyServiceARN() string {
	for _, service := range p.services {
		if service != nil {
			return service.ARN
		}
	}
	return ""
}

// revision returns one from memory or else from ECS, or nil if ECS no longer has it.
func (p *pass) revision(ctx context.Context, arn string) (*revision.Revision, error) {
	p.used[arn] = true
	if _, cached := p.memory.revisions.Cached(arn); !cached {
		if err := p.memory.revisions.Read(ctx, arn, false); err != nil {
			return nil, err
		}
	}
	return p.memory.revisions.Get(arn), nil
}

// numbered returns the ARN of another revision of the same family.
func numbered(arn string, number int) string {
	return fmt.Sprint(arn[:strings.LastIndexByte(arn, ':')+1], number)
}
