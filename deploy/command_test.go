//go:build integration

package deploy

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// A workspace runs programs in one folder, with some variables added to the environment.
type workspace struct {
	dir string
	env []string
}

func (w workspace) try(t *testing.T, name string, args ...string) (stdout, stderr string, err error) {
	t.Helper()
	var out, errOut bytes.Buffer
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir = w.dir
	cmd.Env = append(cmd.Environ(), w.env...)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	err = cmd.Run()
	return strings.TrimSpace(out.String()), errOut.String(), err
}

// run returns what the program printed, and ends the test if it fails.
func (w workspace) run(t *testing.T, name string, args ...string) string {
	t.Helper()
	stdout, stderr, err := w.try(t, name, args...)
	if err != nil {
		t.Fatalf("%s %s: %v\n%s\n%s", name, strings.Join(args, " "), err, stdout, stderr)
	}
	return stdout
}

func copyDir(t *testing.T, dst, src string) {
	t.Helper()
	must(t, os.CopyFS(dst, os.DirFS(src)))
}
