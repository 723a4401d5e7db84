// Package gittest makes git repositories for tests and serves them on
// loopback, using the real git program. It ignores the user's git
// configuration, and everything it starts ends with the test.
package gittest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A Repo is a bare repository and a work tree that pushes to it. Its default
// branch is main.
type Repo struct {
	// Dir is the work tree.
	Dir string
	// Bare is the repository that the servers serve.
	Bare string

	t   testing.TB
	git string
	env []string
}

// New returns a repository without commits.
func New(t testing.TB) *Repo {
	t.Helper()
	git, err := exec.LookPath("git")
	check(t, err)
	root := t.TempDir()
	r := &Repo{Dir: filepath.Join(root, "work"), Bare: filepath.Join(root, "repo.git"), t: t, git: git, env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + root, "LC_ALL=C",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
		// Housekeeping in the background would outlive the test.
		"GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=gc.auto", "GIT_CONFIG_VALUE_0=0",
		"GIT_CONFIG_KEY_1=maintenance.auto", "GIT_CONFIG_VALUE_1=false",
	}}
	check(t, os.Mkdir(r.Dir, 0o755))
	r.Git("init", "--template=", "--initial-branch=main")
	r.Git("init", "--template=", "--initial-branch=main", "--bare", r.Bare)
	return r
}

// Git runs git in the work tree and returns its trimmed output.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(r.git, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = r.Dir, r.env, &stderr
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// Commit writes files (content by path), commits them with any other change in
// the work tree, and pushes. It returns the commit id.
func (r *Repo) Commit(files map[string]string) string {
	r.t.Helper()
	return r.commit(files)
}

// ForcePush is like Commit, but replaces the last commit.
func (r *Repo) ForcePush(files map[string]string) string {
	r.t.Helper()
	return r.commit(files, "--amend")
}

func (r *Repo) commit(files map[string]string, flags ...string) string {
	r.t.Helper()
	for name, content := range files {
		check(r.t, os.WriteFile(r.prepare(name), []byte(content), 0o644))
	}
	r.Git("add", "--all")
	r.Git(append([]string{"commit", "--allow-empty", "--message=Change the specs"}, flags...)...)
	r.Push()
	return r.Git("rev-parse", "HEAD")
}

// Symlink makes a symbolic link in the work tree, for the next commit.
func (r *Repo) Symlink(name, target string) {
	r.t.Helper()
	check(r.t, os.Symlink(target, r.prepare(name)))
}

// Push makes the bare repository's branches and tags those of the work tree.
func (r *Repo) Push() {
	r.t.Helper()
	r.Git("push", "--mirror", r.Bare)
}

// prepare makes the folders above a file and returns its path.
func (r *Repo) prepare(name string) string {
	r.t.Helper()
	path := filepath.Join(r.Dir, name)
	check(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
	return path
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
