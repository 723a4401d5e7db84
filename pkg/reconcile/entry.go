package reconcile

import (
	"cmp"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/budget"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/service"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/task"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// keptActions is how many of a service's actions its status shows.
const keptActions = 10

// noDetails takes the place of each action's details. For thousands of services they
// would take megabytes, and only listeners need them.
var noDetails = new(EventDetails)

// An entry is one service or Task. The Reconciler's lock guards all but its memory,
// which belongs to the pass that is running.
type entry struct {
	spec *spec.Service
	// specFetchedAt is the time of the first fetch that had the spec.
	specFetchedAt time.Time
	memory        *service.Memory
	// taskMemory takes its place for a Task.
	taskMemory *task.Memory
	// wave is an index into the Reconciler's. readOnly says that it is among [Specs.EarlierWaves].
	wave     int
	readOnly bool
	// retryPending says that [ApplyOptions.Retry] has not been used up.
	retryPending bool
	// edit is set while [Reconciler.Deploy] plans or applies the service.
	edit func(taskdef.Definition) taskdef.Definition

	// These are from the last pass, whose spec may since have been replaced.
	checkedSpec    *spec.Service
	mode           spec.Mode
	verdict        status.Verdict
	live           *service.Live
	next           service.Next
	pendingRollout *budget.RolloutRequest
	hold           *budget.Hold
	soakUntil      time.Time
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
func (e *entry) checked() bool { return !e.verdict.IsZero() && !e.readOnly }

func (e *entry) member() budget.Member {
	return budget.Member{Spec: e.spec, Wave: e.wave, ReadOnly: e.readOnly}
}

// record takes in the result of a pass.
func (e *entry) record(in service.Input, result service.Result) {
	e.retryPending, e.next, e.pendingRollout = result.RetryPending, result.Next, result.PendingRollout
	e.imageDeploys += result.ImageDeploys
	if len(result.Events) > 0 {
		e.addActions(result.Events)
	}
	e.checkedSpec, e.mode = result.Spec, cmp.Or(in.Spec.Mode, spec.Enforce)
	if in.ObserveOnly {
		e.mode = spec.Observe
	}
	if !result.Interrupted() {
		e.verdict, e.decidedFor, e.hold = result.Verdict, in.Spec, result.Hold
		_, e.soakUntil = result.Progress.SoakEnds()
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
func (r *Reconciler) status(e *entry) Status {
	s := Status{
		Key: e.checkedSpec.Key, Labels: e.checkedSpec.Labels, Mode: e.mode, Position: e.checkedSpec.Position,
		State: e.verdict.State(), Code: e.verdict.Code, Reason: e.verdict.Reason, Problems: e.checkedSpec.Problems,
		DriftSince: e.driftSince, CheckedAt: e.checkedAt, ImageDeploys: e.imageDeploys, Actions: e.actions, Outdated: e.decidedFor != e.spec,
	}
	if len(r.opts.Waves) > 0 {
		s.Wave, s.WaveNumber, s.SoakUntil = r.waves[e.wave].Name, e.wave+1, e.soakUntil
	}
	if e.hold != nil && e.hold.Verdict == e.verdict {
		s.HeldUntil, s.EarlierWaveStuck = e.hold.Until, e.hold.Stuck
	}
	if live := e.live; live != nil {
		s.Revision, s.Images, s.Attributes = live.Revision, live.Images, live.Attributes
		s.Compared, s.Changes, s.Deployed = true, live.Changes, live.Deployed
		s.Problems, s.Warnings = append(slices.Clip(s.Problems), live.Problems...), live.Warnings
		if e.sharesFamilyWith != "" {
			s.Warnings = append(slices.Clip(s.Warnings), e.sharedFamilyWarning())
		}
	}
	return s
}
