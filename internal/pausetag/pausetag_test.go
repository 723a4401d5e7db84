package pausetag_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/pausetag"
)

func TestAReasonComesBackAsItWasGiven(t *testing.T) {
	allowedByECS := regexp.MustCompile(`^[\pL\pN +=._:/@-]*$`)
	for _, until := range []time.Time{{}, time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)} {
		for _, reason := range []string{"", "disk full", "it's 100% (a=b), see #12?", "=2C", "Überlast 障害 🔥", "two\nlines", "a reason: b", "<!channel> `x` ="} {
			want := pausetag.Pause{Until: until, Reason: reason}
			value, err := want.Value()
			if got, ok := pausetag.Parse(value); err != nil || !ok || got != want || !allowedByECS.MatchString(value) {
				t.Errorf("%+v became %q, and then %+v (%v)", want, value, got, err)
			}
		}
	}
	if _, err := (pausetag.Pause{Reason: strings.Repeat("x", 250)}).Value(); err == nil || !strings.Contains(err.Error(), "by about 7 characters") {
		t.Errorf("for a long reason, got %v", err)
	}
}

func TestOnlyFalseIsNoPause(t *testing.T) {
	for value, want := range map[string]bool{"": true, "yes": true, "false alarm": true, "2020-01-01T00:00:00Z or so": true, "false": false, " False ": false} {
		if p, ok := pausetag.Parse(value); ok != want || p != (pausetag.Pause{}) {
			t.Errorf("%q is %+v, %v", value, p, ok)
		}
	}
}
