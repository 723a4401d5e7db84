//go:build integration

package deploy

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ecsreconciler/ecsreconciler/internal/testing/mototest"
)

const testVersion = "v0.0.0-test"

// noAWS is the environment of a program that should need no AWS: nothing listens at its endpoint.
func noAWS() []string {
	return mototest.Env("http://127.0.0.1:0")
}

func TestDistArchivesRunOutsideTheCheckout(t *testing.T) {
	dist := t.TempDir()
	workspace{dir: ".."}.run(t, "make", "dist", "VERSION="+testVersion, "DIST="+dist)

	outside := workspace{dir: t.TempDir(), env: noAWS()}
	prefix := "ecsreconciler_" + testVersion + "_"
	var sums strings.Builder
	for _, platform := range []string{"linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"} {
		archive := prefix + platform + ".tar.gz"
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(readFile(t, filepath.Join(dist, archive))), archive)
		outside.run(t, "tar", "-xzf", filepath.Join(dist, archive))
		checkStatic(t, filepath.Join(outside.dir, prefix+platform, "ecsreconciler"), platform)
	}
	equal(t, "checksums", string(readFile(t, filepath.Join(dist, prefix+"checksums.txt"))), sums.String())

	binary := filepath.Join(outside.dir, prefix+runtime.GOOS+"_"+runtime.GOARCH, "ecsreconciler")
	checkVersion(t, outside.run(t, binary, "version"))
	checkDemo(t, outside.run(t, binary, "demo"))
}

// This builds the last commit, so it notices a file that the build needs and git lacks.
func TestGoInstallFromAClone(t *testing.T) {
	checkout, err := filepath.Abs("..")
	must(t, err)
	bin := t.TempDir()
	clone := workspace{dir: t.TempDir(), env: []string{"GOBIN=" + bin}}
	clone.run(t, "git", "clone", "--quiet", "file://"+checkout, ".")
	clone.run(t, "go", "install", "./cmd/ecsreconciler")

	outside := workspace{dir: t.TempDir(), env: noAWS()}
	checkDemo(t, outside.run(t, filepath.Join(bin, "ecsreconciler"), "demo"))
}

func checkStatic(t *testing.T, binary, platform string) {
	t.Helper()
	info, err := buildinfo.ReadFile(binary)
	must(t, err)
	settings := map[string]string{}
	for _, s := range info.Settings {
		settings[s.Key] = s.Value
	}
	equal(t, "platform", settings["GOOS"]+"_"+settings["GOARCH"], platform)
	equal(t, "cgo on "+platform, settings["CGO_ENABLED"], "0")
}

func checkVersion(t *testing.T, output string) {
	t.Helper()
	if !strings.Contains(output, testVersion) {
		t.Errorf("version printed %q, want %s", output, testVersion)
	}
}

func checkDemo(t *testing.T, output string) {
	t.Helper()
	if !strings.Contains(strings.ToLower(output), "drift") {
		t.Errorf("demo showed no drift:\n%s", output)
	}
}
