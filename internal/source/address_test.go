package source

import (
	"strings"
	"testing"
)

func TestAddresses(t *testing.T) {
	for raw, want := range map[string]address{
		"https://u:SECRET@h.test/o/r.git": {scheme: "https", user: "u", password: "SECRET", host: "h.test", path: "/o/r.git", public: "https://h.test/o/r.git"},
		"HTTPS://SECRET@h.test:8443/r":    {scheme: "https", user: "SECRET", host: "h.test", port: "8443", path: "/r", public: "https://h.test:8443/r"},
		"https://u:SE@CRET@h.test/a%40b":  {scheme: "https", user: "u", password: "SE@CRET", host: "h.test", path: "/a@b", public: "https://h.test/a%40b"},
		"ssh://git@[::1]:2222/~me/r":      {scheme: "ssh", user: "git", host: "::1", port: "2222", path: "~me/r", public: "ssh://[::1]:2222/~me/r"},
		"git@h.test:o/r.git\n":            {scheme: "ssh", user: "git", host: "h.test", path: "o/r.git", public: "h.test:o/r.git"},
		"[::1]:/srv/r":                    {scheme: "ssh", host: "::1", path: "/srv/r", public: "[::1]:/srv/r"},
		"file:///srv/my%20repo":           {scheme: "file", path: "/srv/my repo", public: "file:///srv/my%20repo"},
		"config/repo":                     {scheme: "file", path: "config/repo", public: "config/repo"},
	} {
		if got, err := parseAddress(raw); err != nil || got != want {
			t.Errorf("%q: got %#v, %v", raw, got, err)
		}
	}
}

func TestBadOptionsAreRefusedWithoutEcho(t *testing.T) {
	bad := []GitOptions{
		{URL: "http://h.test/r", Token: "SECRET"},
		{URL: "http://localhost.h.test/r", TokenFile: "SECRET"},
		{URL: "https://h.test/r", Ref: "main~1"},
		{URL: "https://h.test/r", Path: "a/../.."},
	}
	for _, url := range []string{
		"", "https:///r", "git://h.test/r", "file://relative/r", "SECRET://h.test/r",
		"http://u:SECRET@h.test/r", "http://SECRET@h.test/r", "http://:SECRET@h.test/r", "ssh://u:SECRET@h.test/r",
		"https://h.test/r?token=SECRET", "https://h.test/r#SECRET", "https://u:SECRET%zz@h.test/r", "https://u:SECRET @h.test/r",
		"https://u:SECRET/x@h.test/r", "https://SECRET/x@h.test/r", "https://u:1/SECRET@h.test/r", "https://SECRET#@h.test/r", "https://u:SECRET",
		"https:/u:SECRET@h.test/r", "u:SECRET@h.test/r", "u:SECRET@h.test:r", "SECRET@h.test/r", "h.test/r?t=SECRET", "h.test:r?t=SECRET",
	} {
		bad = append(bad, GitOptions{URL: url})
	}
	for _, opts := range bad {
		_, err := NewGit(opts)
		if err == nil || !strings.HasPrefix(err.Error(), "--") || strings.Contains(strings.ToUpper(err.Error()), "SECRET") {
			t.Errorf("%+v: got %v", opts, err)
		}
	}
}

func TestString(t *testing.T) {
	for want, opts := range map[string]GitOptions{
		"https://h.test/r (main:specs)": {URL: "https://u:SECRET@h.test/r", Ref: "main", Path: "./specs"},
		"http://h.test/r (HEAD)":        {URL: "http://h.test/r"},
		"http://[::1]/r (HEAD)":         {URL: "http://[::1]/r", Token: "SECRET"},
		"http://localhost/r (HEAD)":     {URL: "http://SECRET@localhost/r"},
	} {
		if got := newGit(t, opts).String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
