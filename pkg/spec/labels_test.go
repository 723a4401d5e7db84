package spec_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestLabelsMergeThroughTemplates(t *testing.T) {
	s := only(t, load(
		service("web, labels: {team: mine}", "templates: [base, prod]", "labels: {tier: own, team: spec}"),
		template("base, labels: {lost: x}", "labels: {env: dev, tier: base, app: $(service.name)}"),
		template("prod", "labels: {env: prod}"),
	))
	if diff := cmp.Diff(map[string]string{"team": "mine", "tier": "own", "env": "prod", "app": "web"}, s.Labels); diff != "" {
		t.Errorf("labels (-want +got):\n%s", diff)
	}
	wantProblems(t, s.Problems, "warning b.yaml:3:24: metadata.labels: a template's labels do not reach its services; move them to spec.labels")

	wantProblems(t, load(service("web, labels: {a-b: c}", "templates: [t]"), template("t", "labels: {a.b: c}")).Problems,
		`a.yaml:3:37: metadata.labels.a-b: and "a.b" are both label_a_b`)
	wantProblems(t, load(service("web", "labels: {a b: c}")).Problems, `a.yaml:5:12: spec.labels.a b: "a b" is not allowed`)
}
