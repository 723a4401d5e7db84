package oneshot

import (
	"slices"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/ecsreconciler/ecsreconciler/internal/logging"
)

// logger leaves out the daemon's narration, since a command prints its own.
func (j Job) logger() *zap.Logger {
	level := j.Config.LogLevel
	if level == zapcore.InfoLevel {
		level = zapcore.WarnLevel
	}
	return zap.New(withoutFailedRollouts{Core: logging.Plain(j.Err, level).Core()})
}

// withoutFailedRollouts drops the errors in a service's log. Those tell of a failed
// rollout, which is also an event, and so a line of progress.
type withoutFailedRollouts struct {
	zapcore.Core
	ofService bool
}

func (c withoutFailedRollouts) With(fields []zapcore.Field) zapcore.Core {
	namesService := slices.ContainsFunc(fields, func(f zapcore.Field) bool { return f.Key == "service" })
	return withoutFailedRollouts{c.Core.With(fields), c.ofService || namesService}
}

func (c withoutFailedRollouts) Check(e zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if c.ofService && e.Level == zapcore.ErrorLevel {
		return checked
	}
	return c.Core.Check(e, checked)
}
