package spec_test

import (
	"strings"
	"testing"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// Each typo has YAML take a value, or a part of one, for a key.
func TestAMistypedValueIsInNoProblem(t *testing.T) {
	places := []string{
		"vars:", "container:", "task:\n  tags:", "container:\n  environment:", "container:\n  secrets:", "container:\n  dockerLabels:",
		"container:\n  healthCheck:", "container:\n  logConfiguration:\n    options:", "container:\n  logConfiguration:\n    secretOptions:",
		"extraContainers:\n  - name: side\n    environment:", "task:\n  volumes:\n  - dockerVolumeConfiguration:\n      driverOpts:",
	}
	for _, typo := range []string{
		`{P:hunter2}`, `{P=hunter2}`, `{P hunter2}`, `{P :hunter2}`, `{P：hunter2}`, "{P:\u00a0hunter2}", `{"P:hunter2"}`, `{P:"hunter2"}`,
		`{A: b, P:hunter2}`, `{P:a://u:hunter2@h, A: b}`, `{P:$(vars.a)hunter2}`, `{P:hunter2, P:hunter2}`,
		`{P: a,hunter2}`, `{ P: a, hunter2 }`, "{P: a,hunter2\n}", `{P: a,hunter2:b}`, `{P: a,hunter2,b}`, `{P: a,hunter2, Q: b,hunter2}`,
		`{P:a,hunter2}`, `{P: a,&hunter2}`, `{P: a,*hunter2}`, `{P: a,!hunter2 }`, `{P: a,[hunter2]}`, `{[P]: a,hunter2}`, `<<: {P: a,hunter2}`,
		`P:hunter2`, `P=hunter2`, `P:hunter2:`, "P:hunter2\nA: b", "A: b\nP:hunter2", `? P hunter2`, `P: {hunter2}`, `P: a: hunter2`,
		`- P=hunter2`, `- P:hunter2`, `- P=hunter2: a`, `- {P:hunter2}`, `[P: a,hunter2]`, `- name: P:hunter2`, "- name: P\n    value:hunter2",
		`- {name: P, value:hunter2}`, `- {name: P, value: a,hunter2}`, `- {name:P,value:hunter2}`, `- {name: P value:hunter2}`,
	} {
		for _, place := range places {
			text := service("web", place+strings.ReplaceAll("\n"+typo, "\n", "\n        "))
			problems := load(text).Problems
			wantWellFormed(t, problems)
			if len(problems) == 0 {
				t.Errorf("no problem in\n%s", text)
			}
			wantNoSecret(t, text, problems)
		}
		text := "containerDefinitions:\n- name: web\n  environment:" + strings.ReplaceAll("\n"+typo, "\n", "\n    ")
		_, problems := spec.ReadDefinition(spec.File{Data: []byte(text)})
		wantNoSecret(t, text, problems)
	}
}

func wantNoSecret(t *testing.T, text string, problems []spec.Problem) {
	t.Helper()
	for _, p := range problems {
		if strings.Contains(p.String(), secret) {
			t.Errorf("%s\ncomes from\n%s", p, text)
		}
	}
}

func TestAMistypedValueStillHasAPlaceAndARemedy(t *testing.T) {
	const remedy = "…a space after the colon…quotes around a value that holds a comma"
	for text, want := range map[string]string{
		`container: {environment: {P:hunter2}}`:                   "a.yaml:5:29: containers.web.environment.P: an entry has no value" + remedy,
		`container: {environment: {P: a,hunter2}}`:                "a.yaml:5:34: containers.web.environment: an entry has no value" + remedy,
		`container: {environment: [{name: P, value: a,hunter2}]}`: "a.yaml:5:48: containers.web.environment.P: unknown field" + remedy,
		`container: {cpu:256}`:                                    "a.yaml:5:15: containers.web.cpu: unknown field" + remedy,
		`vars: {p:hunter2}`:                                       "a.yaml:5:10: spec.vars.p: a name is not allowed" + remedy,
		`container: {dockerLabels: {p:hunter2}}`:                  "warning a.yaml:5:30: containers.web.dockerLabels.p: an entry has no value, so it is dropped" + remedy,
		`container: {environment: {Logging:Level: [a]}}`:          "a.yaml:5:44: containers.web.environment.Logging:Level: is a list",
	} {
		t.Run(text, func(t *testing.T) { wantProblems(t, load(service("web", text)).Problems, want) })
	}
}
