package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"ecsreconciler": main})
}

// TestScripts runs the real command, each script against its own simulated ECS.
// Every script starts with the files of testdata/fixture, and has these verbs:
//
//	exits CODE PROGRAM ARG...  run a program, which must exit with CODE
//	ecs VERB ARG...            act on ECS or look at it; see [cloud.command]
//	replace FILE OLD NEW       edit a file
//	await PATTERN FILE [VAR]   wait for a match, and set VAR to its first group
//	get URL PATTERN            wait for a match in the status and body
//	signal HUP|INT|TERM        signal the latest background command
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			startCloud(env)
			env.Setenv("NEWLINE", "\n")
			return os.CopyFS(env.WorkDir, os.DirFS("testdata/fixture"))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":   verb(2, exits),
			"ecs":     verb(1, func(ts *testscript.TestScript, args []string) { cloudOf(ts).command(ts, args[0], args[1:]) }),
			"replace": verb(3, replace),
			"await":   verb(2, await),
			"get":     verb(2, get),
			"signal":  verb(1, sendSignal),
		},
	})
}

func verb(minArgs int, run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < minArgs {
			ts.Fatalf("this verb takes %d or more arguments, and no !", minArgs)
		}
		run(ts, args)
	}
}

func exits(ts *testscript.TestScript, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func replace(ts *testscript.TestScript, args []string) {
	text, old := ts.ReadFile(args[0]), regexp.MustCompile(regexp.QuoteMeta(args[1]))
	if !old.MatchString(text) {
		ts.Fatalf("%s has no %q", args[0], args[1])
	}
	// A daemon must not see half of the file.
	ts.Check(os.WriteFile(ts.MkAbs(".edit"), []byte(old.ReplaceAllLiteralString(text, args[2])), 0o600))
	ts.Check(os.Rename(ts.MkAbs(".edit"), ts.MkAbs(args[0])))
}

func await(ts *testscript.TestScript, args []string) {
	match := poll(ts, args[0], func() string {
		data, _ := os.ReadFile(ts.MkAbs(args[1])) // it may not be there yet
		return string(data)
	})
	if len(args) > 2 {
		ts.Setenv(args[2], match[1])
	}
}

func get(ts *testscript.TestScript, args []string) {
	client := http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	poll(ts, args[1], func() string {
		resp, err := client.Get(args[0])
		ts.Check(err)
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		ts.Check(err)
		fmt.Fprintf(ts.Stdout(), "%s\n", body)
		return fmt.Sprintf("%s\n%s", resp.Status, body)
	})
}

func poll(ts *testscript.TestScript, pattern string, read func() string) []string {
	re := regexp.MustCompile("(?m)" + pattern)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		text := read()
		if match := re.FindStringSubmatch(text); match != nil {
			return match
		}
		if time.Now().After(deadline) {
			ts.Fatalf("no match for %#q in:\n%s", pattern, text)
		}
	}
}

func sendSignal(ts *testscript.TestScript, args []string) {
	signals := map[string]os.Signal{"HUP": syscall.SIGHUP, "INT": syscall.SIGINT, "TERM": syscall.SIGTERM}
	running := ts.BackgroundCmds()
	ts.Check(running[len(running)-1].Process.Signal(signals[args[0]]))
}
