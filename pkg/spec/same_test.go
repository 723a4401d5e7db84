package spec_test

import (
	"strings"
	"testing"
)

func TestSameAs(t *testing.T) {
	text := service("web", "vars: {a: {ssm: /a}, b: {ssm: /b}, n: 1}", "container: {user: $(vars.a), cpu: $(vars.b), memory: $(vars.n)}")
	before := only(t, load(text))
	for edit, same := range map[[2]string]bool{
		{"spec:", "# a comment\nspec:"}:            true,
		{"$(vars.n)", "'1'"}:                       true,
		{"n: 1", "n: 1, unused: x"}:                true,
		{"cluster:", "labels: {a: b}\n  cluster:"}: true,
		{"n: 1", "n: 2"}:                           false,
		{"/a", "/c"}:                               false,
		{"$(vars.a), cpu: $(vars.b)", "$(vars.b), cpu: $(vars.a)"}: false,
		{"cluster:", "mode: observe\n  cluster:"}:                  false,
		{"cluster:", "externalFields: [task.cpu]\n  cluster:"}:     false,
		{"cluster:", "ignoreChecks: [tags]\n  cluster:"}:           false,
		{"user:", "imageOwner: git, user:"}:                        false,
		{"user:", "usr:"}:                                          false,
	} {
		if got := load(strings.Replace(text, edit[0], edit[1], 1)).Services[0].SameAs(before); got != same {
			t.Errorf("with %q for %q, got %v", edit[1], edit[0], got)
		}
	}
}
