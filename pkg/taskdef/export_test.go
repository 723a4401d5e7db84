package taskdef

import (
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

type Rule struct {
	Name, Evidence string
	Places         []string
}

func Rules() []Rule {
	var all []Rule
	for _, r := range rules {
		all = append(all, Rule{r.name, r.evidence, strings.Fields(r.at)})
	}
	return all
}

// SuspendRule switches a rule off until restore is called.
func SuspendRule(name string) (restore func()) {
	all := rulesByType
	rulesByType = map[*tree.Type][]rule{}
	for t, here := range all {
		rulesByType[t] = slices.DeleteFunc(slices.Clone(here), func(r rule) bool { return r.name == name })
	}
	return func() { rulesByType = all }
}
