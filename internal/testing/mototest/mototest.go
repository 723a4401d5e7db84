// Package mototest runs moto, an independent stand-in for AWS, for integration tests.
package mototest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"
)

const startTimeout = 2 * time.Minute

// Start runs moto_server from PATH on a free loopback port and returns its URL.
// The server starts empty, in account 123456789012, and stops when the test ends.
func Start(t testing.TB) string {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "moto.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()

	// Letting the server choose its port leaves no moment in which another test could take it.
	cmd := exec.Command("moto_server", "--host", "127.0.0.1", "--port", "0")
	cmd.Env = append(os.Environ(), "MOTO_PORT=0", "PYTHONUNBUFFERED=1")
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		t.Fatalf("start moto (conda-forge has it, as moto): %v", err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-exited
	})
	return awaitURL(t, log.Name(), exited)
}

// awaitURL returns the address that the server logs once it is listening.
func awaitURL(t testing.TB, logPath string, exited <-chan struct{}) string {
	t.Helper()
	listening := regexp.MustCompile(`Running on (http://127\.0\.0\.1:\d+)\D`)
	deadline := time.After(startTimeout)
	read := func() []byte {
		out, err := os.ReadFile(logPath)
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	for {
		select {
		case <-exited:
			t.Fatalf("moto_server exited:\n%s", read())
		case <-deadline:
			t.Fatalf("moto_server is not listening after %v:\n%s", startTimeout, read())
		case <-time.After(50 * time.Millisecond):
			if m := listening.FindSubmatch(read()); m != nil {
				return string(m[1])
			}
		}
	}
}

// Env returns the variables that point an AWS client at url with dummy keys, and
// away from the developer's own profiles and the instance metadata service.
// Append them to a command's environment.
func Env(url string) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + url,
		"AWS_REGION=us-east-1",
		"AWS_ACCESS_KEY_ID=test",
		"AWS_SECRET_ACCESS_KEY=test",
		"AWS_SESSION_TOKEN=",
		"AWS_PROFILE=",
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"AWS_EC2_METADATA_DISABLED=true",
	}
}
