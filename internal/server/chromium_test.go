//go:build integration

package server

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"testing"
	"time"
)

// A browser is one tab of headless Chromium, driven over the DevTools protocol.
// That goes through a pair of pipes, so it needs no port and no library.
type browser struct {
	t       *testing.T
	in      *os.File
	out     *os.File
	replies *bufio.Reader
	session string
	id      int
}

type params map[string]any

func newBrowser(t *testing.T) *browser {
	t.Helper()
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--hide-scrollbars", "--remote-debugging-pipe",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir=" + t.TempDir(),
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it refuses to start as root otherwise
	}
	theirIn, in, err := os.Pipe()
	must(t, err)
	out, theirOut, err := os.Pipe()
	must(t, err)
	cmd := exec.Command("chromium", args...)
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	must(t, cmd.Start())
	theirIn.Close()
	theirOut.Close()
	t.Cleanup(func() {
		in.Close() // which tells it to exit
		stuck := time.AfterFunc(30*time.Second, func() { _ = cmd.Process.Kill() })
		_ = cmd.Wait()
		stuck.Stop()
		out.Close()
	})

	b := &browser{t: t, in: in, out: out, replies: bufio.NewReader(out)}
	var tab struct{ TargetID, SessionID string }
	must(t, json.Unmarshal(b.call("Target.createTarget", params{"url": "about:blank"}), &tab))
	must(t, json.Unmarshal(b.call("Target.attachToTarget", params{"targetId": tab.TargetID, "flatten": true}), &tab))
	b.session = tab.SessionID
	b.screen(1280, 800, "light")
	return b
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// try returns a command's result, or the error that the browser gave.
func (b *browser) try(method string, p params) (result, failure json.RawMessage) {
	b.t.Helper()
	b.id++
	command := params{"id": b.id, "method": method, "params": p}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	text, err := json.Marshal(command)
	must(b.t, err)
	_, err = b.in.Write(append(text, 0))
	must(b.t, err)
	must(b.t, b.out.SetReadDeadline(time.Now().Add(2*time.Minute)))
	for {
		text, err := b.replies.ReadBytes(0)
		must(b.t, err)
		var reply struct {
			ID            int
			Result, Error json.RawMessage
		}
		must(b.t, json.Unmarshal(text[:len(text)-1], &reply))
		if reply.ID == b.id {
			return reply.Result, reply.Error
		}
	}
}

func (b *browser) call(method string, p params) json.RawMessage {
	b.t.Helper()
	result, failure := b.try(method, p)
	if failure != nil {
		b.t.Fatalf("%s: %s", method, failure)
	}
	return result
}

// eval returns a JavaScript expression's value as text, or "" if it has none,
// as in the middle of a navigation.
func (b *browser) eval(expression string) string {
	b.t.Helper()
	result, _ := b.try("Runtime.evaluate", params{"expression": "String(" + expression + ")"})
	var reply struct{ Result struct{ Value string } }
	_ = json.Unmarshal(result, &reply)
	return reply.Result.Value
}

// until waits for a JavaScript condition to hold in a loaded page.
func (b *browser) until(condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); b.eval("document.readyState === 'complete' && ("+condition+")") != "true"; {
		if time.Now().After(deadline) {
			b.t.Fatalf("never true: %s\n%s", condition, b.eval("document.body.innerText"))
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (b *browser) open(url string) {
	b.t.Helper()
	b.eval("window.old = true")
	b.call("Page.navigate", params{"url": url})
	b.until("!window.old")
}

func (b *browser) screen(width, height int, scheme string) {
	b.t.Helper()
	b.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
	b.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": scheme}}})
}

func (b *browser) typeInto(selector, text string) {
	b.t.Helper()
	b.eval("document.querySelector('" + selector + "').focus()")
	b.call("Input.insertText", params{"text": text})
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.eval("document.querySelector('" + selector + "').click()")
}

func (b *browser) screenshot(file string) {
	b.t.Helper()
	var picture struct{ Data []byte }
	must(b.t, json.Unmarshal(b.call("Page.captureScreenshot", params{}), &picture))
	must(b.t, os.WriteFile(file, picture.Data, 0o644))
}
