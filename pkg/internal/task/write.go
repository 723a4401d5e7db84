package task

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// refusalLasts is how long a write that AWS refused is not sent again.
const refusalLasts = 10 * time.Minute

type writeKind uint8

const (
	noWrite        writeKind = iota
	registerSpec             // a change from git, with the right images
	registerImages           // a copy of the live revision, with the right images
	tagRevision
	updateSchedule
)

// A write is one call that changes something.
type write struct {
	kind writeKind
	// id is the same for a write that would do the same again. why says what it puts right.
	id, why string
	// A registration is of spec, built on from.
	spec *spec.Service
	from *revision.Compared
	// An update is of a schedule's targets that are pinned to a revision.
	schedule spec.Schedule
	pinned   string
}

// act makes a write. A refusal is no error: it is remembered, and the next decision takes it into account.
func (p *pass) act(ctx context.Context, w write) (err error) {
	made := true
	switch w.kind {
	case registerSpec, registerImages:
		err = p.register(ctx, w)
	case tagRevision:
		err = p.tag(ctx)
	case updateSchedule:
		made, err = p.updateSchedule(ctx, w)
	}
	switch err = p.hideValues(err); {
	case errors.Is(err, ecsapi.ErrRefused):
		p.memory.writes.blocked[w.id] = blockedWrite{status.Because(status.RequestRefused, "%v", err), time.Now().Add(refusalLasts)}
		p.report(status.EventWriteRefused, p.details(p.next, nil), err.Error())
		return nil
	case err == nil && made:
		p.memory.writes.made[w.id] = append(p.memory.writes.made[w.id], time.Now())
	}
	return err
}

// hideValues takes the Task's private values out of an error (S13).
func (p *pass) hideValues(err error) error {
	return status.HideValues(err, p.Spec.Definition, p.next.Definition)
}

func (p *pass) register(ctx context.Context, w write) error {
	in := revision.Registration{Spec: w.spec, Commit: p.Commit, From: w.from, Base: history.Base{CreatedAt: p.deployedAt()}}
	var changes []taskdef.Change
	if p.live != nil {
		in.Base.Revision, changes = p.live.Name(), slices.Concat(p.live.Drift, p.imageChanges)
	}
	if w.kind == registerImages {
		in.Commit, in.Tags, changes = p.live.Commit(), p.rollbackTags(), p.imageChanges
	}
	r, rewritten, err := p.memory.revisions.Register(ctx, in)
	if err != nil {
		return err
	}
	p.reportRegistered(r, changes, rewritten)
	if tags := r.TagsAsStored(p.Spec); len(tags) > 0 { // S7
		if err := p.memory.revisions.Tag(ctx, r.ARN, tags); err != nil {
			p.log().Warn("cannot record how ECS stored "+r.Name()+", so a restart may register it once more", zap.Error(err))
		}
	}
	if err := p.setLive(ctx, p.memory.revisions.Get(r.ARN)); err != nil {
		return err
	}
	return p.readRolledBack(ctx, false)
}

func (p *pass) reportRegistered(r *revision.Revision, changes, rewritten []taskdef.Change) {
	p.memory.registered, p.memory.nextUnused = r.ARN, ""
	p.report(status.EventRevisionRegistered, p.details(r, changes), "registered "+r.Name(), status.ChangesField(changes))
	if len(rewritten) > 0 {
		details := p.details(r, rewritten)
		p.report(status.EventRevisionRewritten, details, "found a normalization gap at "+status.List(details.Paths))
	}
}

func (p *pass) tag(ctx context.Context) error {
	if err := p.memory.revisions.Tag(ctx, p.live.ARN, p.live.WrongTags()); err != nil {
		return err
	}
	p.report(status.EventRevisionTagged, p.details(p.live.Revision, nil), fmt.Sprintf("tagged %s as the spec declares", p.live.Name()))
	return p.setLive(ctx, p.memory.revisions.Get(p.live.ARN))
}

// report logs something that the pass did, and makes an event of it.
func (p *pass) report(kind status.EventKind, details *status.EventDetails, text string, fields ...zap.Field) {
	event := status.Event{Time: time.Now(), Key: p.Spec.Key, Text: text, Kind: kind, Details: details}
	p.result.Events = append(p.result.Events, event)
	p.log().Info(text, fields...)
	p.target.OnEvent(event)
}

func (p *pass) details(r *revision.Revision, changes []taskdef.Change) *status.EventDetails {
	details := &status.EventDetails{RegisteredBy: r.RegisteredBy, Commit: p.Commit, Paths: status.Paths(changes)}
	if r.Definition != (taskdef.Definition{}) {
		details.Revision = r.Name()
	}
	return details
}
