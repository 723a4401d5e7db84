package service

import (
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// report logs something that the pass did, and makes an event of it.
func (p *pass) report(kind status.EventKind, details *status.EventDetails, text string, fields ...zap.Field) {
	event := status.Event{Time: time.Now(), Key: p.Spec.Key, Text: text, Kind: kind, Details: details}
	p.result.Events = append(p.result.Events, event)
	level := zap.InfoLevel
	if kind == status.EventRolloutFailed {
		level = zap.ErrorLevel
	}
	p.log().Log(level, text, fields...)
	p.target.OnEvent(event)
}

// announceEdit tells listeners if someone's new deployment has changed what git owns, to
// something that the spec does not have. It is no action of ours, so it is not in the result.
func (p *pass) announceEdit(previous, live *revision.Revision) {
	if !p.isSomeoneElsesDeploy(previous, live) || p.Spec.Invalid() || p.Quiet {
		return
	}
	now := p.memory.revisions.Compare(live, p.Spec)
	if changes := p.memory.revisions.Compare(previous, p.Spec).ChangesTo(live, p.Spec); len(changes) > 0 && !now.MatchesSpec {
		details := p.details(live.ARN, changes)
		text := fmt.Sprintf("someone else deployed %s, which changes %s", details.Revision, status.List(slices.Clone(details.Paths)))
		p.target.OnEvent(status.Event{Time: time.Now(), Key: p.Spec.Key, Text: text, Kind: status.EventServiceEdited, Details: details})
	}
}

// details describes a write to a revision. The ARN is empty if there is no revision yet.
func (p *pass) details(arn string, changes []taskdef.Change) *status.EventDetails {
	details := &status.EventDetails{Revision: ecsapi.RevisionName(arn), Commit: p.Commit, Paths: status.Paths(changes)}
	if r := p.memory.revisions.Get(arn); r != nil {
		details.RegisteredBy = r.RegisteredBy
	}
	return details
}

func (p *pass) log() *zap.Logger {
	return p.target.Logger.With(append(status.KeyFields(p.Spec.Key), zap.String("commit", p.Commit))...)
}

// reportRolloutResult reports the end of the rollout that this process started, once h shows it.
func (p *pass) reportRolloutResult(h history.History) {
	rollout := p.memory.unfinishedRollout
	if rollout == nil {
		return
	}
	i := h.LastIndexOf(rollout.arn)
	if i < 0 {
		return
	}
	switch name := rollout.details.Revision; h[i].Outcome {
	case history.InProgress:
		return
	case history.Succeeded:
		p.report(status.EventRolloutSucceeded, rollout.details, "rolled out "+name)
	case history.Failed:
		p.report(status.EventRolloutFailed, rollout.details, fmt.Sprintf("the rollout of %s failed: %s", name, p.facts.whyItFailed(h[i])))
	case history.Superseded:
		p.report(status.EventRolloutSuperseded, rollout.details, fmt.Sprintf("the rollout of %s was superseded", name))
	}
	p.memory.unfinishedRollout = nil
}
