package report

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/sourcestatus"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

func TestTextIsShort(t *testing.T) {
	warned := many(500, reconcile.InSync, "")
	for i := range warned.Services {
		warned.Services[i].Warnings = []string{"No breaker."}
	}
	broken := many(9, reconcile.InSync, "")
	broken.Source.Problems = []spec.Problem{{Message: "not YAML"}}

	for name, tt := range map[string]struct {
		fleet Fleet
		want  string
	}{
		"nothing":      {Fleet{}, "No services.\n"},
		"few in sync":  {many(1, reconcile.InSync, "Fine."), "prod/s0: in sync (s0:7)\n\n1 service: 1 in sync. No changes.\n"},
		"many in sync": {many(500, reconcile.InSync, "Fine."), "500 services: 500 in sync. No changes.\n"},
		"one error":    {many(1, reconcile.Error, "Denied."), "prod/s0: error\n  Denied.\n\n1 service: 1 error.\n"},
		"the same error": {
			many(500, reconcile.Error, "No credentials."),
			"error: No credentials. (500 services: prod/s0, prod/s1, prod/s2 and 497 more)\n\n500 services: 500 error.\n",
		},
		"the same warning": {
			warned, "warning: No breaker. (500 services: prod/s0, prod/s1, prod/s2 and 497 more)\n\n500 services: 500 in sync. No changes.\n",
		},
		"a file that names no service": {broken, "not YAML\n\n9 services: 9 in sync. 1 spec error.\n"},
		"a failed fetch":               {Fleet{Source: sourcestatus.Status{Error: "no such ref"}}, "error: no such ref\n\nNo services.\n"},
	} {
		t.Run(name, func(t *testing.T) { equal(t, render(t, Text, tt.fleet, Options{}), tt.want) })
	}
}

var sgr = regexp.MustCompile("\x1b\\[\\d+m")

func TestColorChangesNothingElse(t *testing.T) {
	colored := render(t, Text, mixed(), Options{Color: true})
	if !strings.Contains(colored, "\x1b[32m  + containers.otel\x1b[0m") {
		t.Errorf("an addition is not green:\n%q", colored)
	}
	equal(t, sgr.ReplaceAllString(colored, ""), render(t, Text, mixed(), Options{}))
}

func TestValuesStayOnOneLine(t *testing.T) {
	const path = "containers.app.environment.X"
	long := strings.Repeat("é", 500)
	for _, tt := range []struct {
		change taskdef.Change
		want   string
	}{
		{changed(path, "", "a b"), `: "" -> "a b"`},
		{changed(path, "a\nb", `a\nb`), `: "a\nb" -> "a\\nb"`},
		{changed(path, "a", "a\u200b"), `: a -> "a\u200b"`},
		{added(path, masked), `: "(masked)"`},
		{added(path, long), ": " + long[:2*valueLimit] + "…"},
		{changed(path, long+"é", long+"è"), ": …" + long[:40] + "é -> …" + long[:40] + "è"},
		{changed(path, long, long+"x"), ": …" + long[:40] + " -> …" + long[:40] + "x"},
		{added("task.volumes.data.dockerVolumeConfiguration", ""), ""},
	} {
		equal(t, describe(tt.change, maskSecrets), tt.want)
	}
	equal(t, describe(added(path, long), maskNothing), ": "+long)
}

func TestClean(t *testing.T) {
	for text, want := range map[string]string{
		`plain "é" 日本 🙂 \ ` + "\ufffd": `plain "é" 日本 🙂 \ ` + "\ufffd",
		"a\r\n\tb\x00\x7f":             `a\r\n\tb\x00\x7f`,
		"\x1b[2J\u009b2J\x9b":          `\x1b[2J\u009b2J\x9b`,
		"\u202e\u2066\u200f\u2028":     `\u202e\u2066\u200f\u2028`,
		"\U000e0041":                   `\U000e0041`,
	} {
		equal(t, Clean(text), want)
	}
}

func TestProblems(t *testing.T) {
	problems := []spec.Problem{
		{Position: spec.Position{File: "a.yaml", Line: 3, Column: 7}, Path: "task.cpu", Message: "too small"},
		{Position: spec.Position{File: "b,line=9::%.yaml", Line: 1, Column: 1}, Message: "100%0A\n::error::forged", Warning: true},
		{Message: "no specs"},
	}
	var text, annotations strings.Builder
	Problems(&text, problems, Options{})
	equal(t, text.String(), `a.yaml:3:7: task.cpu: too small
b,line=9::%.yaml:1:1: warning: 100%0A\n::error::forged
no specs
`)
	GitHub(&annotations, problems)
	equal(t, annotations.String(), `::error file=a.yaml,line=3,col=7::task.cpu: too small
::warning file=b%2Cline=9%3A%3A%25.yaml,line=1,col=1::100%250A\n::error::forged
::error::no specs
`)
}

func TestEvent(t *testing.T) {
	at, key := time.Date(2026, 1, 2, 15, 4, 5, 0, time.UTC), spec.Key{Target: spec.DefaultTarget, Cluster: "prod", Name: "api"}
	var out strings.Builder
	Event(&out, reconcile.Event{Time: at, Key: key, Text: "registered api:8"}, Options{})
	Event(&out, reconcile.Event{Time: at, Key: key, State: reconcile.RollingOut, Text: "1 of\n2"}, Options{})
	Event(&out, reconcile.Event{Time: at, Key: key, State: reconcile.InSync}, Options{})
	equal(t, out.String(), `15:04:05 prod/api: registered api:8
15:04:05 prod/api: rolling out: 1 of\n2
15:04:05 prod/api: in sync
`)
}
