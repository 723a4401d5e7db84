package config

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func readText(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheManualHasEverySetting(t *testing.T) {
	manual := readText(t, "../../docs/configuration.md")
	var documented []string
	for line := range strings.Lines(strings.ReplaceAll(manual, "`", "")) {
		if cells := strings.Split(line, "|"); len(cells) == 7 && strings.Contains(cells[3], envPrefix) {
			documented = append(documented, strings.ReplaceAll(strings.Join(cells[1:5], "|"), " ", ""))
		}
	}
	defaults := Default()
	var want []string
	for _, s := range append([]setting{configFile(new(string))}, defaults.settings()...) {
		if s.secret {
			s.key = ""
		}
		if s.flag != "" {
			s.flag = "--" + s.flag
		}
		want = append(want, fmt.Sprintf("%s|%s|%s|%s", s.key, s.flag, envPrefix+s.env, s.get()))
	}
	if diff := cmp.Diff(documented, append(want, wavesKey+"||"+wavesEnv+"|", targetsKey+"||"+targetsEnv+"|", notificationsKey+"||"+notificationsEnv+"|")); diff != "" {
		t.Errorf("docs/configuration.md (-) differs from the settings (+):\n%s", diff)
	}
	for _, f := range targetFields {
		if !strings.Contains(manual, "\n| `"+f.key+"` |") {
			t.Errorf("docs/configuration.md lacks a target's %s", f.key)
		}
	}
}

func TestTheExampleShowsTheDefaults(t *testing.T) {
	t.Chdir("../..")
	want := Default()
	want.Specs = "examples/specs"
	wantConfig(t, want)(load(t, nil, "--config=config.example.yaml"))

	commentedOut := regexp.MustCompile(`(?m)^( *)# ( *\w+:( \S+)?)$`)
	got, err := load(t, nil, write(t, "c.yaml", commentedOut.ReplaceAllString(readText(t, "config.example.yaml"), "$1$2")))
	if err != nil || got.Git.TokenFile == "" || got.Selector.String() == "" || got.Targets["prod"].AccountID == "" {
		t.Errorf("with every line in use: %+v, %v", got, err)
	}
}
