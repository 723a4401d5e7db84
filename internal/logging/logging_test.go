package logging

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

func TestAnEntryIsOneLineOfText(t *testing.T) {
	const human = `a\\nb\\x1b\[2J service=web error="no such thing" n=2\n$`
	for want, newLogger := range map[string]func(io.Writer, zapcore.Level) *zap.Logger{
		`^warning: ` + human:             Plain,
		`^\d\d:\d\d:\d\d WARN  ` + human: Console,
		`^\{"level":"warn","ts":"[^"]+","msg":"a\\nb\\u001b\[2J","service":"web","error":"no such thing","n":2\}\n$`: JSON,
	} {
		var out strings.Builder
		log := newLogger(&out, zapcore.WarnLevel).With(zap.String("service", "web"))
		log.Info("below the level")
		log.Warn("a\nb\x1b[2J", zap.Error(errors.New("no such thing")), zap.Int("n", 2))
		if !regexp.MustCompile(want).MatchString(out.String()) {
			t.Errorf("got %q, want a match for %#q", out.String(), want)
		}
	}
}
