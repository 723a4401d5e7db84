// Package console is a command's input and output: results, messages, progress
// and questions.
package console

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// ErrFailed is returned by a command that has already printed why it failed.
var ErrFailed = errors.New("the command failed")

// A Console is where a command meets its user. Results go to Out, and all else to Err.
type Console struct {
	Out, Err Stream
	// Keyboard is nil unless there is a person to ask.
	Keyboard io.Reader
}

// A Stream is an output, and what it can show.
type Stream struct {
	io.Writer
	Terminal, Color bool
}

// Problems prints errors and warnings from loading specs.
func (s Stream) Problems(problems []spec.Problem) {
	report.Problems(s, problems, report.Options{Color: s.Color})
}

// Linef prints one line, with control characters made harmless.
func (s Stream) Linef(format string, args ...any) {
	fmt.Fprintln(s, report.Clean(fmt.Sprintf(format, args...)))
}

// Confirm asks a question whose default answer is no.
func (c Console) Confirm(ctx context.Context, question string) bool {
	fmt.Fprintf(c.Err, "%s [y/N] ", question)
	// A read cannot be interrupted, so it is left behind if ctx ends.
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(c.Keyboard).ReadString('\n') // no line is a no
		typed <- line
	}()
	select {
	case line := <-typed:
		if strings.HasSuffix(line, "\n") {
			answer := strings.ToLower(strings.TrimSpace(line))
			return answer == "y" || answer == "yes"
		}
	case <-ctx.Done():
	}
	fmt.Fprintln(c.Err)
	return false
}

// Ticker keeps a line of progress up to date until stop erases it. It shows
// nothing for work that is quick, or if s is not a terminal.
func (s Stream) Ticker(line func() string) (stop func()) {
	if !s.Terminal {
		return func() {}
	}
	const erase = "\r\x1b[K"
	done := make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		for delay, shown := time.Second, false; ; delay, shown = 200*time.Millisecond, true {
			select {
			case <-time.After(delay):
				fmt.Fprint(s, erase+line())
			case <-done:
				if shown {
					fmt.Fprint(s, erase)
				}
				return
			}
		}
	})
	return func() { close(done); wg.Wait() }
}
