package spec

import (
	"slices"

	"github.com/ecsreconciler/ecsreconciler/internal/suggest"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/checks"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

// checkIgnored only warns of a name that is no check's, since it may be a later release's.
func (d *decoder) checkIgnored(names []*tree.Node) {
	for _, name := range names {
		if !slices.Contains(checks.All, name.Text) && d.warnings < maxProblems {
			d.warnf(name.Pos, "spec.ignoreChecks", "there is no check %.80q; %s", name.Text, suggest.For(name.Text, checks.All))
		}
	}
}

// ignoredChecks returns the checks that any layer turns off.
func ignoredChecks(layers []*tree.Node) []string {
	var names []string
	for _, layer := range layers {
		for _, name := range layer.All("spec", "ignoreChecks") {
			names = append(names, name.Text)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
