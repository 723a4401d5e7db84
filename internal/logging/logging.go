// Package logging makes the zap loggers: JSON for machines, and two forms for
// people, in which an entry is one line whatever text it quotes.
package logging

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/ecsreconciler/ecsreconciler/internal/report"
)

// JSON returns a logger that writes one object a line.
func JSON(w io.Writer, level zapcore.Level) *zap.Logger {
	encoding := zap.NewProductionEncoderConfig()
	encoding.EncodeTime = zapcore.RFC3339NanoTimeEncoder
	encoding.EncodeDuration = zapcore.StringDurationEncoder
	return zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(encoding), locked(w), level))
}

// Console returns a logger for a daemon on a terminal.
func Console(w io.Writer, level zapcore.Level) *zap.Logger {
	return zap.New(lineCore{LevelEnabler: level, out: locked(w), prefix: func(e zapcore.Entry) string {
		return fmt.Sprintf("%s %-5s ", e.Time.Format("15:04:05"), e.Level.CapitalString())
	}})
}

// Plain returns a logger for a command that ends, whose lines begin "warning:".
func Plain(w io.Writer, level zapcore.Level) *zap.Logger {
	return zap.New(lineCore{LevelEnabler: level, out: locked(w), prefix: func(e zapcore.Entry) string {
		if e.Level == zapcore.WarnLevel {
			return "warning: "
		}
		return e.Level.String() + ": "
	}})
}

func locked(w io.Writer) zapcore.WriteSyncer { return zapcore.Lock(zapcore.AddSync(w)) }

// A lineCore writes "prefix message key=value …". Zap's own console encoder
// would pass the control characters of a message on to the terminal.
type lineCore struct {
	zapcore.LevelEnabler
	out    io.Writer
	prefix func(zapcore.Entry) string
	fields []zapcore.Field
}

func (c lineCore) With(fields []zapcore.Field) zapcore.Core {
	c.fields = slices.Concat(c.fields, fields)
	return c
}

func (c lineCore) Check(e zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if !c.Enabled(e.Level) {
		return checked
	}
	return checked.AddCore(e, c)
}

func (c lineCore) Write(e zapcore.Entry, fields []zapcore.Field) error {
	line := c.prefix(e) + e.Message
	for _, field := range slices.Concat(c.fields, fields) {
		values := zapcore.NewMapObjectEncoder()
		field.AddTo(values)
		for _, key := range slices.Sorted(maps.Keys(values.Fields)) {
			value := fmt.Sprint(values.Fields[key])
			if value == "" || strings.ContainsAny(value, ` "=`) {
				value = fmt.Sprintf("%q", value)
			}
			line += " " + key + "=" + value
		}
	}
	_, err := io.WriteString(c.out, report.Clean(line)+"\n")
	return err
}

func (lineCore) Sync() error { return nil }
