package main

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// reference returns the sections of docs/cli.md by heading, and its opening as "".
func reference(t *testing.T) map[string]string {
	t.Helper()
	page, err := os.ReadFile("../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	sections := map[string]string{}
	for section := range strings.SplitSeq("\n"+string(page), "\n## ") {
		heading, body, _ := strings.Cut(section, "\n")
		sections[heading] = body
	}
	return sections
}

func TestReferenceHasEachCommandAndFlag(t *testing.T) {
	sections, root := reference(t), newRoot()
	root.InitDefaultCompletionCmd()
	settings := pflag.NewFlagSet("", pflag.ContinueOnError)
	config.AddFlags(settings)
	flagRow := regexp.MustCompile("(?m)^\\| (?:`-\\w`, )?`--([\\w-]+)[^`]*` \\|.*")

	for _, cmd := range root.Commands() {
		name := cmd.Name()
		if sections[name] == "" || !strings.Contains(sections[""], "(#"+name+")") {
			t.Errorf("docs/cli.md needs a section %q, linked from its first table", name)
		}
		rows := map[string]string{}
		for _, match := range flagRow.FindAllStringSubmatch(sections[name], -1) {
			rows[match[1]] = match[0]
			if cmd.Flag(match[1]) == nil {
				t.Errorf("docs/cli.md lists %s --%s, which does not exist", name, match[1])
			}
		}
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			hasDefault := !slices.Contains([]string{"", "0", "false", "[]"}, f.DefValue)
			switch row := rows[f.Name]; {
			case settings.Lookup(f.Name) != nil:
			case row == "", f.Shorthand != "" && !strings.Contains(row, "`-"+f.Shorthand+"`"), hasDefault && !strings.Contains(row, f.DefValue):
				t.Errorf("docs/cli.md needs a row for %s --%s, with its short form and default", name, f.Name)
			}
		})
		delete(sections, name)
	}
	for heading := range sections {
		if heading != "" && heading == strings.ToLower(heading) {
			t.Errorf("docs/cli.md describes the command %q, which does not exist", heading)
		}
	}
}

func TestReferenceHasTheJSONShape(t *testing.T) {
	section := reference(t)["plan"]
	var printed strings.Builder
	err := report.JSON(&printed, report.Fleet{Services: []reconcile.Status{{
		Key: spec.Key{Target: "default", Cluster: "main", Name: "web"}, Revision: "web:7", State: reconcile.Drifted, Code: reconcile.CodeChangePending, Reason: "why, and what to do",
		Changes: []taskdef.Change{{Path: "containers.web.environment.LEVEL", Op: taskdef.OpChange, Live: "info", Desired: "debug"}},
	}}}, report.Options{})
	if err != nil {
		t.Fatal(err)
	}
	decode := func(text string) (value any) {
		if err := json.NewDecoder(strings.NewReader(text)).Decode(&value); err != nil {
			t.Fatal(err)
		}
		return value
	}
	_, example, _ := strings.Cut(section, "```json")
	if diff := cmp.Diff(decode(example), decode(printed.String())); diff != "" {
		t.Errorf("plan -o json (-documented +printed):\n%s", diff)
	}
	for _, state := range reconcile.States() {
		if !strings.Contains(section, "`"+string(state)+"`") {
			t.Errorf("docs/cli.md lacks the state %s", state)
		}
	}
}
