package reconcile

import (
	"slices"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/service"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// stateChanged returns the event for a new state or reason. live is nil if the pass read no revision.
func stateChanged(s Status, live *service.Live, commit string) Event {
	details := &EventDetails{Revision: s.Revision, Commit: commit, Paths: status.Paths(s.Changes)}
	if live != nil {
		details.RegisteredBy = live.RegisteredBy
	}
	return Event{Time: time.Now(), Key: s.Key, Kind: EventStateChanged, State: s.State, Code: s.Code, Text: s.Reason, Details: details}
}

func logStateChange(logger *zap.Logger, level zapcore.Level, s Status, commit string) {
	if line := logger.Check(level, s.Reason); line != nil {
		line.Write(append(status.KeyFields(s.Key),
			zap.String("commit", commit), zap.String("state", string(s.State)), zap.String("code", string(s.Code)),
			zap.String("revision", s.Revision), status.ChangesField(s.Changes))...)
	}
}

// levelOfChange is given the pass's events, which have been logged already.
func levelOfChange(before, after State, events []Event) zapcore.Level {
	switch {
	case before == RollingOut && after == Failed && !slices.ContainsFunc(events, func(e Event) bool { return e.Kind == EventRolloutFailed }):
		return zapcore.ErrorLevel // another process started it, or it was CI's clone of ours
	case before == "" && after == InSync, before == RollingOut && after == RollingOut:
		// A fleet that is in order at the start is no news, nor is each task of a rollout.
		return zapcore.DebugLevel
	case after == Invalid, after == Error, after == Missing, after == Failed, after == Contested:
		return zapcore.WarnLevel
	default:
		return zapcore.InfoLevel
	}
}
