package reconcile

import (
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/budget"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/service"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// keptActions is how many of a service's actions its status shows.
const keptActions = 10

// noDetails takes the place of each action's details. For thousands of services they
// would take megabytes, and only listeners need them.
var noDetails = new(EventDetails)

// An entry is one managed service. The Reconciler's lock guards all but its memory,
// which belongs to the pass that is running.
type entry struct {
	spec   *spec.Service
	memory *service.Memory
	// retryPending says that [ApplyOptions.Retry] has not been used up.
	retryPending bool

	// These are from the last pass, whose spec may since have been replaced.
	checkedSpec    *spec.Service
	mode           spec.Mode
	verdict        status.Verdict
	live           *service.Live
	next           service.Next
	pendingRollout *budget.RolloutRequest
	// decidedFor is the spec that the verdict is about, as it was set.
	decidedFor *spec.Service
	// gaveUp says that Apply does not wait for the error to pass.
	gaveUp bool

	// These span passes.
	checkedAt, driftSince time.Time
	imageDeploys          int
	actions               []Event
	// sharesFamilyWith names another service that registers in the same family.
	sharesFamilyWith string
}

// checked reports whether the service has a status.
func (e *entry) checked() bool { return !e.verdict.IsZero() }

// record takes in the result of a pass.
func (e *entry) record(in service.Input, result service.Result) {
	e.retryPending, e.next, e.pendingRollout = result.RetryPending, result.Next, result.PendingRollout
	e.imageDeploys += result.ImageDeploys
	if len(result.Events) > 0 {
		e.addActions(result.Events)
	}
	e.checkedSpec, e.mode = result.Spec, spec.Enforce
	if in.ObserveOnly {
		e.mode = spec.Observe
	}
	if !result.Interrupted() {
		e.verdict, e.decidedFor = result.Verdict, in.Spec
	}

	switch {
	case result.Err == nil, result.Spec.Invalid():
		e.setLive(result.Live)
	case e.live != nil:
		// S12: a failed read does not clear drift. Only advice is dropped, as it may be out of date.
		e.live.Problems, e.live.Warnings = nil, nil
	}
}

// addActions makes a new slice, since statuses share the old one.
func (e *entry) addActions(events []Event) {
	all := slices.Concat(e.actions, events)
	e.actions = slices.Clone(all[max(0, len(all)-keptActions):])
	for i := range e.actions {
		e.actions[i].Details = noDetails
	}
}

func (e *entry) setLive(live *service.Live) {
	if e.live = live; live != nil {
		e.checkedAt = live.CheckedAt
	}
	switch {
	case live == nil || len(live.Changes) == 0:
		e.driftSince = time.Time{}
	case e.driftSince.IsZero():
		e.driftSince = live.CheckedAt
	}
}

// status is the one function that makes a [Status]. The service must have had a pass.
func (e *entry) status() Status {
	s := Status{
		Key: e.checkedSpec.Key, Labels: e.checkedSpec.Labels, Mode: e.mode, Position: e.checkedSpec.Position,
		State: e.verdict.State(), Code: e.verdict.Code, Reason: e.verdict.Reason, Problems: e.checkedSpec.Problems,
		DriftSince: e.driftSince, CheckedAt: e.checkedAt, ImageDeploys: e.imageDeploys, Actions: e.actions, Outdated: e.decidedFor != e.spec,
	}
	if live := e.live; live != nil {
		s.Revision, s.Images, s.Attributes = live.Revision, live.Images, live.Attributes
		s.Compared, s.Changes = true, live.Changes
		s.Problems, s.Warnings = append(slices.Clip(s.Problems), live.Problems...), live.Warnings
		if e.sharesFamilyWith != "" {
			s.Warnings = append(slices.Clip(s.Warnings), e.sharedFamilyWarning())
		}
	}
	return s
}
