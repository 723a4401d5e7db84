package deployer

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// A SpecPlan is the reconciler's decision on rolling out the service's spec, with an edit.
type SpecPlan struct {
	// Spec has the values of its lookups.
	Spec   *spec.Service
	Commit string
	// Live is the revision that the decision went by, as family:number. It is empty if
	// ECS was in the middle of something, and the question should be asked again.
	Live string
	// Differs says that the spec changes the task definition, and that nothing holds this.
	Differs bool
	// Apply is set if there are settings to write or a service to create, which only the reconciler does. If
	// the definition differs, it sends that too, with the edit. If not, it also waits for the settings.
	Apply func(ctx context.Context, onProgress func(string)) error
}

// DeployWithSpec is [Deployer.Deploy] on top of the spec, so that images and their configuration arrive in one
// revision. It asks plan before each try, and that returns an error for whatever would hold the daemon.
func (d *Deployer) DeployWithSpec(ctx context.Context, e Edit, noWait bool, plan func(context.Context) (SpecPlan, error)) (name string, err error) {
	defer func() { err = d.explainStop(ctx, err, d.deployAdvice()) }()
	for range maxRaces {
		live, p, err := d.awaitPlan(ctx, plan)
		if errors.Is(err, errNoService) && d.service.Service == nil { // one that is deleted while we wait stays deleted
			if p, err = plan(ctx); err == nil && p.Apply == nil { // someone else has just created it
				continue
			}
		}
		switch {
		case err != nil:
			return "", err
		case p.Apply != nil:
			return d.deployByApply(ctx, e, noWait, p)
		case !p.Differs:
			return d.deploy(ctx, e, noWait)
		}
		r, sent, err := d.deploySpecOn(ctx, live, e, p)
		switch {
		case errors.Is(err, errServiceChanged):
			continue
		case err != nil:
			return "", err
		case noWait:
			return r.Name(), nil
		}
		return d.follow(ctx, sent, func(other *revision.Revision) bool { return e.isIn(other) && len(r.ChangesTo(other, p.Spec)) == 0 })
	}
	return "", d.lostEveryRace()
}

func (d *Deployer) deployByApply(ctx context.Context, e Edit, noWait bool, p SpecPlan) (string, error) {
	if _, err := e.Apply(p.Spec.Definition); err != nil {
		return "", fmt.Errorf("%s: %w", p.Spec.Position.File, err)
	}
	if err := e.refuseWhatGitOwns(p.Spec); err != nil {
		return "", err
	}
	d.sent = true
	if err := p.Apply(ctx, func(text string) { d.report("%s", text) }); err != nil {
		return "", failedError{err}
	}
	if !p.Differs {
		return d.deploy(ctx, e, noWait)
	}
	wanted := func(r *revision.Revision) bool { return e.isIn(r) && d.revisions.Compare(r, p.Spec).MatchesSpec }
	live, err := d.readLive(ctx)
	switch {
	case err != nil:
		return "", err
	case noWait && wanted(live):
		return live.Name(), nil
	case d.lastGood().Revision == live.ARN && d.revisions.Compare(live, p.Spec).MatchesSpec && !e.isIn(live):
		return "", failedError{fmt.Errorf("someone else rolled the spec out as %s, with other images; deploy again", live.Name())}
	}
	return d.follow(ctx, d.first, wanted)
}

// awaitPlan waits out any rollout, and returns the live revision with a plan that went by it.
func (d *Deployer) awaitPlan(ctx context.Context, plan func(context.Context) (SpecPlan, error)) (live *revision.Revision, p SpecPlan, err error) {
	err = d.pollCurrent(ctx, func() (bool, error) {
		if err := d.mayDeploy(); err != nil {
			return false, err
		}
		if live, err = d.liveRevision(ctx); err != nil || !d.hasNothingToWaitOut() {
			return false, err
		}
		if p, err = plan(ctx); err != nil {
			return false, failedError{err}
		}
		return p.Live == live.Name(), nil
	})
	return live, p, err
}

// deploySpecOn registers as the daemon does, so the daemon follows the rollout as one of its own.
// The plan has checked the references.
func (d *Deployer) deploySpecOn(ctx context.Context, live *revision.Revision, e Edit, p SpecPlan) (r *revision.Revision, sent history.Deployment, err error) {
	def, err := e.Apply(revision.Request(p.Spec, live))
	if err != nil {
		return nil, sent, fmt.Errorf("%s: %w", p.Spec.Position.File, err)
	}
	if err := e.refuseWhatGitOwns(p.Spec); err != nil {
		return nil, sent, err
	}
	from := d.revisions.Compare(live, p.Spec).Edited(p.Spec, func(taskdef.Definition) taskdef.Definition { return def })
	r, err = d.register(ctx, def, func() (*revision.Revision, error) {
		r, _, err := d.revisions.Register(ctx, revision.Registration{Spec: p.Spec, Commit: p.Commit, From: from, Base: d.service.AsBase()})
		return r, err
	})
	if err != nil {
		return nil, sent, err
	}
	tags := r.TagsAsStored(p.Spec) // S7
	if maps.Copy(tags, e.tags()); len(tags) > 0 {
		if err := d.revisions.Tag(ctx, r.ARN, tags); err != nil {
			d.deregisterIfUndeployed(ctx, r)
			return nil, sent, status.HideValues(err, def)
		}
	}
	sent, err = d.rollOut(ctx, live, r)
	return r, sent, err
}
