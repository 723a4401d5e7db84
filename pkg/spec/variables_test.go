package spec_test

import (
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// expanded loads text as a variable's value.
func expanded(text string) (string, *spec.Set) {
	set := load(service("web", `container: {environment: {V: `+strconv.QuoteToASCII(text)+`}}`, `vars: {a: 1.10, shape: "x, y: [z", empty: ""}`))
	for _, s := range set.Services {
		for _, c := range s.Definition.Input().ContainerDefinitions {
			return *c.Environment[0].Value, set
		}
	}
	return "", set
}

var expansions = map[string]string{
	"$(vars.a)-$(vars.a)$(vars.empty)":                     "1.10-1.10",
	"$(vars.shape)":                                        "x, y: [z",
	"$(service.target)/$(service.cluster)/$(service.name)": "default/main/web",
	"${HOME} $(hostname) $$ $$(date) ${vars.a} $(vars)":    "${HOME} $(hostname) $$ $$(date) ${vars.a} $(vars)",
	"$$(vars.a) $$(vars.undefined $$(service.x)":           "$(vars.a) $(vars.undefined $(service.x)",
	"$$$(vars.a) $$$$(vars.a)":                             "$1.10 $$(vars.a)",
	"$(echo $(vars.a))":                                    "$(echo 1.10)",
}

func TestExpansion(t *testing.T) {
	for text, want := range expansions {
		if got, set := expanded(text); got != want || len(set.Problems) > 0 {
			t.Errorf("%s: got %q and %v, want %q", text, got, set.Problems, want)
		}
	}
}

func TestVariableErrors(t *testing.T) {
	const at = "a.yaml:5:32: containers.web.environment.V: "
	for text, want := range map[string][]string{
		"hunter2$(vars.shap)":  {at + `the variable "shap" is not defined for the service "web"; set it in spec.vars, or did you mean "shape"?`},
		"$(vars.xx)$(vars.yy)": {at + `the variable "xx"`, at + `the variable "yy"`},
		"$(service.nmae)":      {at + `there is no $(service.nmae); did you mean "name"?`},
		"$(vars.a hunter2)":    {at + "a variable is malformed; write $(vars.NAME), or $$(vars. for"},
		"$(vars.hunter2":       {at + "a variable is malformed"},
	} {
		_, set := expanded(text)
		wantProblems(t, set.Problems, want...)
	}
	wantProblems(t, load(service("web", "container: {cpu: $(vars.v)}", "vars: {v: hunter2}")).Problems,
		`a.yaml:5:20: containers.web.cpu: is not a whole number…the service "web"`)
	wantProblems(t, load(service("web", "target: $(service.cluster)", "container: {user: $(service.target)}")).Problems,
		"a.yaml:5:11: spec.target: $(service.cluster) is not known here")
	wantProblems(t, load(service("web", "extraContainers: $(vars.v)", "vars: {v: '[]'}")).Problems,
		"a.yaml:5:20: spec.extraContainers: is text that is not JSON")
}

func TestVariablesExpandBeforeListsAreMerged(t *testing.T) {
	s := only(t, load(
		document("Service", "web-$(vars.stage)", "templates: [t]", "vars: {port: 80}", "container: {portMappings: [{containerPort: 80, name: http}]}"),
		template("t", "vars: {port: 1, stage: dev}", "cluster: $(vars.stage)",
			"container: {portMappings: [{containerPort: $(vars.port), hostPort: $(vars.port)}], environment: [{name: $(vars.stage)_URL, value: u}]}"),
	))
	wantRequest(t, s.Definition, `containerDefinitions: [{name: web-dev, portMappings: [{containerPort: 80, hostPort: 80, name: http}], environment: [{name: dev_URL, value: u}]}]`)
	if got := s.Key.String(); got != "default/dev/web-dev" {
		t.Errorf("got %s", got)
	}
}

func TestVariablesExpandOnceAndOnlyInValues(t *testing.T) {
	s := only(t, load(service("web", "vars: {a: $(vars.b), b: b}", "container: {name: $$(vars.b), dockerLabels: {$(vars.b): $(vars.a)}}")))
	wantRequest(t, s.Definition, `containerDefinitions: [{name: $(vars.b), dockerLabels: {$(vars.b): $(vars.b)}}]`)
	wantProblems(t, s.Problems, "warning a.yaml:5:13: spec.vars.a: variables do not expand", "warning a.yaml:6:48: …do not expand in keys")
}

func FuzzVariables(f *testing.F) {
	for text := range expansions {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			t.Skip("YAML holds only Unicode")
		}
		if got, set := expanded(spec.Escape(text)); got != text || len(set.Problems) > 0 {
			t.Errorf("escaped, %q became %q, with %v", text, got, set.Problems)
		}
		got, set := expanded(text)
		if plain := !strings.Contains(text, "$(vars.") && !strings.Contains(text, "$(service."); plain && got != text {
			t.Errorf("%q became %q, with %v", text, got, set.Problems)
		}
	})
}
