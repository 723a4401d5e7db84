package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/internal/testing/mototest"
)

// us is the access key id that the binary is given, and so its name in the simulator's record.
const us = "test"

const patience = 2 * time.Minute

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "e2e")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "ecsreconciler")
	if out, err := exec.Command("go", "build", "-o", binary, "../../cmd/ecsreconciler").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("building the binary: %v\n%s", err, out))
	}
	m.Run()
}

// dependOnSources has go test's cache notice a change in the packages that only the binary imports.
var dependOnSources = sync.OnceFunc(func() {
	for _, pattern := range []string{"cmd/*", "internal/*", "internal/aws/*"} {
		_, _ = filepath.Glob("../../" + pattern + "/*.go")
	}
})

func must(t reporter, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func get(t *testing.T, url string) string {
	t.Helper()
	client := http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}
	resp, err := client.Get(url)
	must(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(t, err)
	return string(body)
}

// serve puts a simulator on loopback, and shows its record if the test fails.
func serve(t *testing.T, sim *ecssim.Sim) (url string) {
	server := httptest.NewServer(sim)
	t.Cleanup(func() {
		server.Close()
		if t.Failed() {
			for _, call := range sim.Writes() {
				t.Log(call)
			}
		}
	})
	return server.URL
}

// A shell runs the binary in a folder of its own, with none of the test's environment.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func newShell(t *testing.T, ecsURL string) *shell {
	dependOnSources()
	return &shell{t: t, dir: t.TempDir(), env: mototest.Env(ecsURL)}
}

func (s *shell) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// run runs a command, which must exit with code.
func (s *shell) run(code int, args ...string) (stdout, stderr string) {
	s.t.Helper()
	var out, errOut bytes.Buffer
	cmd := s.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	must(s.t, cmd.Start())
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != code {
		s.t.Fatalf("ecsreconciler %s: %v, want exit status %d\n%s%s", strings.Join(args, " "), err, code, &out, &errOut)
	}
	return out.String(), errOut.String()
}

// write replaces a file at once, so that a daemon cannot see half of it.
func (s *shell) write(name, text string) {
	s.t.Helper()
	name, draft := filepath.Join(s.dir, name), filepath.Join(s.dir, ".draft")
	must(s.t, os.MkdirAll(filepath.Dir(name), 0o755))
	must(s.t, os.WriteFile(draft, []byte(text), 0o600))
	must(s.t, os.Rename(draft, name))
}

func (s *shell) edit(name, from, to string) {
	s.t.Helper()
	s.write(name, replace(s.t, read(s.t, filepath.Join(s.dir, name)), from, to))
}

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	must(t, err)
	return string(data)
}

func replace(t *testing.T, text, from, to string) string {
	t.Helper()
	if !strings.Contains(text, from) {
		t.Fatalf("no %q in:\n%s", from, text)
	}
	return strings.ReplaceAll(text, from, to)
}

// A process is a program in the background. It is killed when the test ends.
type process struct {
	t       *testing.T
	cmd     *exec.Cmd
	logFile string
	exited  chan struct{}
}

func start(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	must(t, cmd.Start())
	p := &process{t: t, cmd: cmd, logFile: log.Name(), exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // ProcessState has the result
	}()
	t.Cleanup(func() {
		p.stop(syscall.SIGKILL)
		if t.Failed() {
			t.Logf("%s:\n%s", cmd, p.log())
		}
	})
	return p
}

func (p *process) log() string { return read(p.t, p.logFile) }

// stop signals the process and returns its exit status.
func (p *process) stop(signal syscall.Signal) int {
	_ = p.cmd.Process.Signal(signal) // it may have ended already
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatalf("%s outlived %v", p.cmd, signal)
	}
	return p.cmd.ProcessState.ExitCode()
}

// awaitLog waits for the output to match, and returns the pattern's last group.
func (p *process) awaitLog(pattern string) string {
	p.t.Helper()
	re := regexp.MustCompile(pattern)
	eventually(p.t, "a log line like "+pattern, func() bool {
		select {
		case <-p.exited:
			p.t.Fatalf("%s ended early: %v", p.cmd, p.cmd.ProcessState)
		default:
		}
		return re.MatchString(p.log())
	})
	return re.FindStringSubmatch(p.log())[re.NumSubexp()]
}

// A daemon is `ecsreconciler run`.
type daemon struct {
	*process
	address string
}

func (s *shell) startDaemon(args ...string) daemon {
	s.t.Helper()
	p := start(s.t, s.command(append([]string{"run", "--listen=127.0.0.1:0", "--interval=1s"}, args...)...))
	return daemon{p, p.awaitLog(`"address":"([^"]+)"`)}
}

func (d daemon) metrics() string { return get(d.t, "http://"+d.address+"/metrics") }

// awaitState waits until the daemon says that a service is in a state, on a revision.
func (d daemon) awaitState(revision, state string) {
	d.t.Helper()
	eventually(d.t, revision+" to be "+state, func() bool {
		var api struct {
			Services []struct{ Revision, State string }
		}
		must(d.t, json.Unmarshal([]byte(get(d.t, "http://"+d.address+"/api/v1/services")), &api))
		for _, s := range api.Services {
			if s.Revision == revision && s.State == state {
				return true
			}
		}
		return false
	})
}

// awaitSweeps hurries the daemon through n more checks of every service.
func (d daemon) awaitSweeps(n int) {
	d.t.Helper()
	count := regexp.MustCompile(`(?m)^ecsreconciler_sweep_duration_seconds_count.*`)
	for range n {
		before := count.FindString(d.metrics())
		must(d.t, d.cmd.Process.Signal(syscall.SIGHUP))
		eventually(d.t, "a sweep", func() bool { return count.FindString(d.metrics()) != before })
	}
}
