package config

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestWaves(t *testing.T) {
	const list = `[{name: staging, selector: env=staging, soak: 10m}, {Name: prod, selector: "env in (prod,dr)", soak: 0, maxConcurrent: 1, windows: [Mon 09:00-10:00, Sun 09:00-10:00]}]`
	fromFile, err := load(t, nil, write(t, "c.yaml", "rollouts:\n  haltScope: Change\n  waves: "+list))
	if err != nil || fromFile.HaltScope != "change" {
		t.Fatal(fromFile.HaltScope, err)
	}
	fromVariable, err := load(t, env{"ROLLOUTS_WAVES": list}, write(t, "c.yaml", "rollouts: {waves: [{name: other}]}"))
	if err != nil {
		t.Fatal(err)
	}
	saturday := time.Date(2026, 1, 3, 0, 0, 0, 0, time.UTC)
	for _, cfg := range []Config{fromFile, fromVariable} {
		var got []string
		for _, w := range cfg.Waves {
			got = append(got, fmt.Sprint(w.Name, " ", w.Selector, " ", w.Soak, " ", w.MaxConcurrent, " ", w.NextWindow(saturday).Format("Mon 15")))
		}
		if got, want := strings.Join(got, "; "), "staging env=staging 10m0s 0 Sat 00; prod env in (prod,dr) 0s 1 Sun 09"; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestBadWaves(t *testing.T) {
	for text, want := range map[string]string{
		"waves: {name: a}":    "c.yaml:1:19: rollouts.waves: is not a list",
		"waves: [a]":          "c.yaml:1:20: rollouts.waves[0]: is not a map",
		"waves: [{soak: 1m}]": "waves[0]: has no name",
		"waves: [{name: a, selector: a}, {name: a}]":                   `c.yaml:1:44: rollouts.waves[1]: an earlier wave is also named "a"`,
		"waves: [{name: a}, {name: b, selector: b}]":                   `waves[1]: can have no service, since the wave "a"`,
		"waves: [{name: a, selector: b}, {name: b, selector: b}]":      "waves[1]: can have no service",
		"waves: [{name: others, selector: b}]":                         "choose another",
		"waves: [{name: pre\u0301prod}, {name: b}]":                    "waves[1]: can have no service", // the accent is a character of its own
		"waves: [{name: '<b>'}]":                                       "waves[0].name: is not a wave's name",
		"waves: [{name: a, selector: 'env:prod'}]":                     "waves[0].selector: term 1",
		"waves: [{name: a, soak: 10}]":                                 "waves[0].soak: has no unit",
		"waves: [{name: a, soak: -1m}]":                                "waves[0].soak: is too short",
		"waves: [{name: a, maxConcurrent: 0}]":                         "waves[0].maxConcurrent: is not a count",
		"waves: [{name: a, window: []}]":                               `did you mean "windows"?`,
		"waves: [{name: a, windows: []}]":                              "waves[0].windows: is not a list of windows",
		"waves: [{name: a, windows: [Mon,Tue 09:00-10:00]}]":           "waves[0].windows[0]: is not a window",
		"waves: [{name: a, windows: [9-17]}]":                          "is not a window",
		"waves: [{name: a, windows: [Mo-Fr 09:00-10:00]}]":             "unknown day",
		"waves: [{name: a, windows: [Mon 09:00-25:00]}]":               "from 00:00 to 24:00",
		"waves: [{name: a, windows: [Mon 09:00-09:00]}]":               "ends when it starts",
		"waves: [{name: a, windows: [Mon 09:00-10:00 Europe/Berlim]}]": "unknown time zone",
		"waves: [{name: a, windows: [Mon 09:00-10:00 Local]}]":         "unknown time zone",
		"haltScope: wave":                                              "rollouts.haltScope: is not a scope",
	} {
		if _, err := load(t, nil, write(t, "c.yaml", "rollouts: {"+text+"}")); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	if _, err := load(t, nil, write(t, "c.yaml", "waves: []")); !strings.Contains(fmt.Sprint(err), `did you mean "waves", in rollouts?`) {
		t.Errorf("at the top level: %v", err)
	}
}
