package reconcile

import (
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// keptActions is how many of a service's actions its status shows.
const keptActions = 10

// status returns the service's status after a pass that ended in d, or in err.
func (p *pass) status(d decision, err error) Status {
	before := p.before
	s := Status{
		Key: p.spec.Key, Labels: p.spec.Labels, Mode: spec.Enforce, Position: p.spec.Position,
		State: d.state, Reason: d.reason, Problems: p.spec.Problems,
		CheckedAt: before.CheckedAt, ImageDeploys: before.ImageDeploys + p.imageDeploys, Actions: before.Actions,
	}
	if p.observeOnly {
		s.Mode = spec.Observe
	}
	if len(p.actions) > 0 {
		s.Actions = slices.Concat(s.Actions, p.actions)
		s.Actions = s.Actions[max(0, len(s.Actions)-keptActions):]
	}
	switch {
	case p.spec.Invalid():
		s.State, s.Reason = Invalid, firstError(p.spec.Problems).reason
	case err != nil:
		s.State, s.Reason = Error, err.Error()
		s.Revision, s.Images, s.Attributes = before.Revision, before.Images, before.Attributes
		s.Compared, s.Changes, s.DriftSince = before.Compared, before.Changes, before.DriftSince
	case p.service.running() && p.live() != nil:
		p.describe(&s, p.live())
	}
	if p.held != "" && err == nil {
		s.State, s.Reason = Waiting, p.held
	}
	return s
}

// describe adds what the comparison with the live revision found.
func (p *pass) describe(s *Status, live *revision) {
	c := p.compared(live)
	p.family = c.family
	s.Revision, s.Images, s.Attributes = short(live.ARN), c.images, live.Attributes
	s.Compared, s.Changes, s.CheckedAt = true, p.changes(live), p.now
	if len(s.Changes) > 0 {
		if s.DriftSince = p.before.DriftSince; s.DriftSince.IsZero() {
			s.DriftSince = p.now
		}
	}
	for _, problem := range c.problems {
		// ECS has accepted whatever is in sync.
		problem.Warning = problem.Warning || p.fits(live)
		s.Problems = append(slices.Clip(s.Problems), problem)
	}
	s.Warnings = p.warnings(live)
}

// changes returns the drift of the live revision, tags included.
func (f *facts) changes(live *revision) []taskdef.Change {
	return append(slices.Clip(f.drift(live)), f.compared(live).tagChanges(live)...)
}

func (f *facts) warnings(live *revision) []string {
	var warnings []string
	if p := f.service.primary(); p.State == stateFailed && !live.ours {
		warnings = append(warnings, fmt.Sprintf("someone else's deployment of %s failed: %s", short(live.ARN), quote(p.Reason)))
	}
	if f.fits(live) || f.service.Controller != "ECS" {
		return warnings
	}
	switch s := f.service; {
	case !s.Breaker && !s.Alarms:
		warnings = append(warnings, "the deployment circuit breaker is off, so ECS would not roll a bad revision back")
	case !s.Rollback:
		warnings = append(warnings, "the deployment circuit breaker's rollback is off, so a bad revision would stay the service's target")
	}
	for _, image := range f.compared(live).images {
		if image.floats() {
			warnings = append(warnings, fmt.Sprintf("container %q uses the tag latest, which a rollout looks up again; pin a version", image.Container))
		}
	}
	return warnings
}

func (p *pass) log() *zap.Logger {
	key := p.spec.Key
	return p.r.opts.Logger.With(zap.String("target", key.Target), zap.String("cluster", key.Cluster), zap.String("service", key.Name), zap.String("commit", p.commit))
}

// did reports something that the pass did.
func (p *pass) did(text string, fields ...zap.Field) {
	event := Event{Time: time.Now(), Key: p.spec.Key, Text: text}
	p.actions = append(p.actions, event)
	p.log().Info(text, fields...)
	p.r.notify(func(o *Options) { o.OnEvent(event) })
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

// announce reports a change in a service's state or reason.
func (p *pass) announce(after Status) {
	before := p.before
	if before.State == after.State && before.Reason == after.Reason {
		return
	}
	level := zapcore.InfoLevel
	switch after.State {
	case Invalid, Error, Missing, Failed, Contested:
		level = zapcore.WarnLevel
	}
	// A fleet that is in order at the start is no news, nor is each task of a rollout.
	if before.State == "" && after.State == InSync || before.State == RollingOut && after.State == RollingOut {
		level = zapcore.DebugLevel
	}
	// Plan and Apply hand these to their caller, who would otherwise show them twice.
	if p.r.session.daemon && p.r.opts.Logger.Core().Enabled(level) {
		p.log().Log(level, after.Reason, zap.String("state", string(after.State)), zap.String("revision", after.Revision), changesField(after.Changes))
	}
	p.r.notify(func(o *Options) {
		o.OnEvent(Event{Time: time.Now(), Key: after.Key, State: after.State, Text: after.Reason})
	})
}

// changesField is S13: a log has each change's path and op, never its values.
func changesField(changes []taskdef.Change) zap.Field {
	if len(changes) == 0 {
		return zap.Skip()
	}
	lines := make([]string, len(changes))
	for i, c := range changes {
		lines[i] = string(c.Op) + " " + c.Path
	}
	return zap.Strings("changes", lines)
}

func pathsOf(changes []taskdef.Change) []string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.Path
	}
	return paths
}
