package main

import (
	"os"

	"golang.org/x/term"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/console"
	"github.com/ecsreconciler/ecsreconciler/internal/oneshot"
)

// newJob returns a job that talks to this process's user.
func newJob(cfg config.Config, names []string) oneshot.Job {
	user := console.Console{Out: stream(os.Stdout), Err: stream(os.Stderr)}
	if isTerminal(os.Stdin) {
		user.Keyboard = os.Stdin
	}
	return oneshot.Job{Config: cfg, Names: names, Console: user}
}

// stream says whether f takes colour and a line of progress.
func stream(f *os.File) console.Stream {
	capable := isTerminal(f) && os.Getenv("TERM") != "dumb"
	return console.Stream{Writer: f, Terminal: capable, Color: capable && os.Getenv("NO_COLOR") == ""}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
