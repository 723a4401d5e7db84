package console

import (
	"context"
	"io"
	"strings"
	"testing"
)

func TestOnlyYesIsYes(t *testing.T) {
	for typed, want := range map[string]bool{"y\n": true, " YES\r\n": true, "\n": false, "n\n": false, "yes please\n": false, "y": false, "": false} {
		c := Console{Err: Stream{Writer: io.Discard}, Keyboard: strings.NewReader(typed)}
		if got := c.Confirm(t.Context(), "?"); got != want {
			t.Errorf("%q is %v, want %v", typed, got, want)
		}
	}
}

func TestInterruptEndsTheQuestion(t *testing.T) {
	silent, keys := io.Pipe()
	defer keys.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if (Console{Err: Stream{Writer: io.Discard}, Keyboard: silent}).Confirm(ctx, "?") {
		t.Error("an interrupt counted as yes")
	}
}
