package spec_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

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
	"$(vars.a)-$(vars.a)$(vars.empty)":                                    "1.10-1.10",
	"$(vars.shape)":                                                       "x, y: [z",
	"$(service.target)/$(service.cluster)/$(service.name)":                "default/main/web",
	"${HOME} $(hostname) $$ $$(date) $SERVICE.name ${VAR:offset} $(vars)": "${HOME} $(hostname) $$ $$(date) $SERVICE.name ${VAR:offset} $(vars)",
	"$$(vars.a) $$(vars.undefined $$(service.x)":                          "$(vars.a) $(vars.undefined $(service.x)",
	"$$$(vars.a) $$$$(vars.a)":                                            "$1.10 $$(vars.a)",
	"$(echo $(vars.a))":                                                   "$(echo 1.10)",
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
	s := only(t, load(service("web", "vars: {a: $$(vars.b), b: b}", "container: {name: $$(vars.b), dockerLabels: {$(vars.b): $(vars.a)}}")))
	wantRequest(t, s.Definition, `containerDefinitions: [{name: $(vars.b), dockerLabels: {$(vars.b): $(vars.b)}}]`)
	wantProblems(t, s.Problems, "warning a.yaml:6:48: …do not expand in keys")
}

func TestVariablesUseOtherVariables(t *testing.T) {
	s := only(t, load(
		document("Service", "web", "templates: [t]", "vars: {stage: prod}"),
		template("t", "vars: {stage: dev, place: $(vars.stage)-eu, secret: '/$(vars.place)/$(service.name)', unused: $(vars.unused)}",
			"cluster: $(vars.place)", "container: {secrets: {A: $(vars.secret)/a}}"),
	))
	wantProblems(t, s.Problems)
	wantRequest(t, s.Definition, `containerDefinitions: [{name: web, secrets: [{name: A, valueFrom: /prod-eu/web/a}]}]`)

	var got []string
	for _, v := range s.VariablesAt("containers.web.secrets.A") {
		got = append(got, fmt.Sprintf("%s %s %s", v.Name, v.Position, v.Template))
	}
	if diff := cmp.Diff([]string{"secret b.yaml:5:55 t", "place b.yaml:5:29 t", "stage a.yaml:6:17 "}, got); diff != "" {
		t.Errorf("variables (-want +got):\n%s", diff)
	}
}

func TestErrorsInVariablesAreReportedOnceWhereTheyAre(t *testing.T) {
	var chain, doubling string
	for i := range 100 {
		chain += fmt.Sprintf("v%d: $(vars.v%d), ", i, i+1)
		doubling += fmt.Sprintf("v%d: $(vars.v%d)$(vars.v%[2]d), ", i%40+100*(i/40), i%40+1)
	}
	for vars, want := range map[string]string{
		"a: $(vars.a)":                       "a.yaml:5:13: spec.vars.a: variables use each other (a -> a)",
		"a: $(vars.b), b: x$(vars.a)":        "a.yaml:5:27: spec.vars.b: variables use each other (a -> b -> a)",
		"a: hunter2$(vars.c)":                `a.yaml:5:13: spec.vars.a: the variable "c" is not defined`,
		"a: $(service.nmae)":                 "a.yaml:5:13: spec.vars.a: there is no $(service.nmae)",
		"a: $(vars.v0), " + chain:            "a.yaml:5:…over 64 deep",
		"v40: x, a: $(vars.v0), " + doubling: "a.yaml:5:…add over 256 KiB",
	} {
		set := load(service("web", "vars: {"+vars+"}", "container: {user: $(vars.a), cpu: $(vars.a)}"))
		if wantProblems(t, set.Problems, want); states(set) != "web!" {
			t.Errorf("%.40s: got %s", vars, states(set))
		}
	}
}

func TestTextThatLooksLikeAVariableGetsAWarning(t *testing.T) {
	const warning = "has what looks like a variable but is kept as text; write $(vars.NAME) or $(service.name) [variable-typo]"
	for _, text := range []string{
		"$(var.a)", "${vars.a}", "${var.a}", "$(Vars.a)", "$( vars.a )", "$((vars.a))", "$vars.a", "$(vars:a)", "{{ .vars.a }}", "${{ vars.a }}",
		"$(services.name)", "${service.name}", "$(svc.cluster)", "hunter2-$(variables.a)",
	} {
		got, set := expanded(text)
		if wantProblems(t, set.Problems, "warning a.yaml:5:32: containers.web.environment.V: "+warning); got != text {
			t.Errorf("%s became %s", text, got)
		}
	}
	lines := []string{"vars: {a: $(var.b)}", "container: {user: $(vars.a)}"}
	wantProblems(t, load(service("web", lines...)).Problems, "warning a.yaml:5:13: spec.vars.a: "+warning)
	wantProblems(t, load(service("web", append(lines, "ignoreChecks: [variable-typo]")...)).Problems)
}

func FuzzVariables(f *testing.F) {
	for text := range expansions {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			t.Skip("YAML holds only Unicode")
		}
		if got, set := expanded(spec.Escape(text)); got != text || len(loaderErrors(set)) > 0 {
			t.Errorf("escaped, %q became %q, with %v", text, got, set.Problems)
		}
		got, set := expanded(text)
		if plain := !strings.Contains(text, "$(vars.") && !strings.Contains(text, "$(service."); plain && got != text {
			t.Errorf("%q became %q, with %v", text, got, set.Problems)
		}
	})
}
