package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/budget"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/verify"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// A service is created only if it has never existed, or a person names it. Its first deployment
// is then a rollout like any other.
//
//	ECS lists it, even as INACTIVE             it has existed
//	this process has seen it                   it has existed
//	its family has a revision of anyone's      it may have existed
//	but for those that we made to create it    it has not: a crash or a refusal came between

// creationPaths are what waves and halts know a creation by.
var creationPaths = []string{"service"}

// creationFacts are all that the decision about a missing service depends on.
type creationFacts struct {
	Input
	// missing is the verdict if it is not to be created.
	missing status.Verdict
	family  revision.Family
	// from supplies CI's images, and request is the spec on top of it.
	from    *revision.Compared
	request taskdef.Definition
	// missingReference is "" if nothing that it refers to is known to be missing.
	missingReference string
	refusals         map[string]refusal
	now              time.Time
}

func decideCreation(f creationFacts) decision {
	name, id := status.ServiceName(f.Spec.Key), "create "+f.from.RequestHash+f.Spec.Settings.Hash()
	if !f.family.Unused && !f.Named {
		return decision{verdict: notCreatedAgain(f.missing, name)}
	}
	problems := slices.Concat(f.Spec.CheckCreation(f.request), f.from.Problems)
	if v := firstError(status.CannotCreate, problems); !v.IsZero() {
		return decision{verdict: v}
	}
	d := decision{progress: budget.Progress{Unfinished: creationPaths}}
	switch refusal, refused := f.refusals[id]; {
	case f.missingReference != "":
		d.verdict = status.Because(status.MissingReference, "%s; the service waits until that is created or corrected", f.missingReference)
	case refused && f.now.Sub(refusal.at) < refusalTTL:
		d.verdict, d.progress.Stuck = status.Because(status.RequestRefused, "%s; fix that, and it is tried again within an hour", refusal.reason), string(status.Failed)
	case f.Manual:
		d.verdict, d.progress.Stuck = status.Because(status.ManualMode, "the service does not exist; the mode is manual, so run `ecsreconciler apply %s` to create it", name), "manual"
	default:
		d.verdict, d.action = status.Because(status.CreationPending, "the service does not exist; `apply` or the daemon creates it"), f.nextStep(id)
	}
	return d
}

func (f creationFacts) nextStep(id string) action {
	r := f.family.Latest
	if r == nil || !r.AwaitsCreation() || !r.CameOf(f.Spec, f.from) {
		return action{kind: registerRevision, purpose: forRollout, from: f.from, base: revision.NoBase, id: id}
	}
	if retag := recordInTags(r, r.TagsAsStored(f.Spec), "with how ECS stored it"); len(retag.tags) > 0 && f.refusals[retag.id].at.IsZero() {
		return retag
	}
	return action{kind: createService, purpose: forRollout, arn: r.ARN, from: f.from, base: revision.NoBase, id: id}
}

func notCreatedAgain(missing status.Verdict, name string) status.Verdict {
	return status.Because(missing.Code, "the service has existed before, or someone has registered in its family, so it is not created by itself; "+
		"run `ecsreconciler apply %s` to create it, or remove its spec", name)
}

// readAndDecideCreation is [pass.readAndDecide] for a service that has no live revision.
func (p *pass) readAndDecideCreation(ctx context.Context) (decision, error) {
	hasExisted := p.memory.hasExisted || p.memory.liveARN != "" || p.service != nil
	if p.memory.liveARN != "" {
		p.forgetService()
	}
	p.memory.hasExisted = hasExisted
	missing, name := withoutLiveRevision(p.Spec.Key, p.service), cmp.Or(p.Spec.Definition.Family(), p.Spec.Key.Name)
	switch {
	case !p.Spec.Create, p.Spec.Invalid(), p.ObserveOnly, p.target.Writer == nil, p.service != nil && p.service.Status != "INACTIVE":
		return decision{verdict: missing}, nil
	case !p.Named && hasExisted:
		return p.decideAfterDeletion(ctx, name, missing)
	}

	if p.family == nil {
		family, err := p.memory.revisions.ReadFamily(ctx, name)
		if err != nil {
			return decision{}, err
		}
		family.Unused = family.Unused && p.service == nil
		p.family, p.memory.hasExisted = &family, p.memory.hasExisted || !family.Unused
	}
	f := creationFacts{Input: p.Input, missing: missing, family: *p.family, from: revision.Nothing(p.Spec, name), refusals: p.memory.refusals, now: time.Now()}
	drift := f.from.Drift
	if p.family.Latest != nil && !p.family.Unused {
		f.from = p.memory.revisions.Compare(p.family.Latest, p.Spec)
	}
	if p.Edit != nil {
		f.from = f.from.Edited(p.Spec, p.Edit)
	}
	f.request = f.from.Request(p.Spec)
	var err error
	if f.missingReference, err = p.checkFirstReferences(ctx, f); err != nil {
		return decision{}, err
	}
	d := decideCreation(f)
	if d.verdict.State() != status.Missing {
		changes := slices.Concat([]taskdef.Change{{Path: "service", Op: taskdef.OpAdd, Fields: p.Spec.Settings.Changes()}}, drift)
		p.result.Live = &Live{Family: name, Images: f.from.Images, Changes: changes, CheckedAt: f.now}
	}
	return d, nil
}

// checkFirstReferences checks every reference of a service that is to be created, at most once a minute.
func (p *pass) checkFirstReferences(ctx context.Context, f creationFacts) (missing string, _ error) {
	if p.verification() == verify.Nothing || !f.family.Unused && !f.Named {
		return "", nil
	}
	if c := p.memory.references; c == nil || c.request != f.from.RequestHash || time.Since(c.at) >= referencesMaxAge {
		result, err := p.target.checker.Check(ctx, verify.References(f.request, taskdef.ScopeOf(f.from.ARN)))
		if err != nil {
			return "", err
		}
		p.memory.references = &checkedReferences{request: f.from.RequestHash, at: time.Now(), missing: result.WhatIsMissing()}
	}
	return p.memory.references.missing, nil
}

func (p *pass) create(ctx context.Context, a action) error {
	key := p.Spec.Key
	sent := history.Update{Revision: a.arn, Base: a.base, SentAt: p.target.now()}
	reply, err := p.target.Writer.Create(ctx, key.Cluster, key.Name, a.arn, p.Spec.Settings)
	if err != nil {
		return err
	}
	details := p.details(a.arn, nil)
	details.Paths = creationPaths
	p.report(status.EventRolloutStarted, details, "created the service with "+details.Revision)
	p.memory.unfinishedRollout, p.result.RollingOut, p.result.Live = &startedRollout{a.arn, details}, true, nil
	p.service = reply
	p.observeReply(reply, sent)
	return nil
}

// recordCreation returns the write that keeps a service from being created a second time.
func recordCreation(r *revision.Revision) action {
	return recordInTags(r, revision.CreatedTags(), "as the one that the service was created with")
}

// decideAfterDeletion records the creation if no process did so in time, since ECS soon forgets a deleted service.
func (p *pass) decideAfterDeletion(ctx context.Context, familyName string, missing status.Verdict) (decision, error) {
	d := decision{verdict: notCreatedAgain(missing, status.ServiceName(p.Spec.Key))}
	if p.service == nil || p.memory.creationRecorded {
		return d, nil
	}
	family, err := p.memory.revisions.ReadFamily(ctx, familyName)
	if err != nil {
		return decision{}, err
	}
	if r := family.Latest; r != nil && r.AwaitsCreation() && p.memory.refusals[recordCreation(r).id].at.IsZero() {
		d.action = recordCreation(r)
	}
	p.memory.creationRecorded = d.action.kind == noAction
	return d, nil
}
