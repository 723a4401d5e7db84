package importer

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

const (
	serviceNameVariable    = "$(service.name)"
	serviceClusterVariable = "$(service.cluster)"
)

func reference(name string) string { return "$(vars." + name + ")" }

// A variable is a reference, and what it stands for in one service.
type variable struct{ reference, value string }

// substitute writes variables in place of their values, where those are whole words.
func substitute(s string, variables []variable) string {
	if spec.Escape(s) != s { // it reads like a variable already
		return s
	}
	// A $ before a variable would escape it.
	inWord := func(i int) bool {
		return i >= 0 && i < len(s) && (s[i] == '$' || s[i] > unicode.MaxASCII || unicode.IsLetter(rune(s[i])) || unicode.IsDigit(rune(s[i])))
	}
	var b strings.Builder
	for i := 0; i < len(s); {
		longest := variable{}
		for _, v := range variables {
			if len(v.value) > len(longest.value) && strings.HasPrefix(s[i:], v.value) && !inWord(i-1) && !inWord(i+len(v.value)) {
				longest = v
			}
		}
		if longest.value == "" {
			longest = variable{s[i : i+1], s[i : i+1]}
		}
		b.WriteString(longest.reference)
		i += len(longest.value)
	}
	return b.String()
}

// clusterVariables are the vars that the templates of clusters may set.
type clusterVariables struct {
	// values has each variable's value, by cluster.
	values map[string]map[string]string
	// env is the name of the one that holds the environment's word, and byField
	// names those that stand for a whole field, by its key.
	env     string
	byField map[string]string
	// used has the variables that each draft's new templates refer to.
	used map[*draft][]string
}

// findVariables finds the values that go with the cluster, and cannot simply be
// written in its template: those of a sidecar, which some services may lack, and
// long ones that several fields repeat.
func findVariables(drafts []*draft, envs map[string]string) *clusterVariables {
	v := &clusterVariables{values: map[string]map[string]string{}, byField: map[string]string{}, used: map[*draft][]string{}}
	v.env = v.define("env", envs, drafts)

	var order []string
	sets, values := map[string][]field{}, map[string]map[string]string{}
	for _, c := range clusterConstants(drafts) {
		users := slices.DeleteFunc(slices.Clone(drafts), func(d *draft) bool { return d.valueOf(c.key()) == "" })
		if _, alike := commonest(c.key(), users, v); len(alike) == len(users) || distinct(users, nameOf) < 2 {
			continue
		}
		id := fmt.Sprintf("%q", c.values)
		if slices.ContainsFunc(slices.Collect(maps.Values(c.values)), mayMatchByChance) {
			id += c.key()
		}
		if sets[id] == nil {
			order = append(order, id)
		}
		sets[id], values[id] = append(sets[id], c.field), c.values
	}
	for _, id := range order {
		fields := sets[id]
		if _, inSidecar := fields[0].extra(); !inSidecar && len(fields) < 2 {
			continue
		}
		name := v.define(variableName(fields), values[id], drafts)
		for _, f := range fields {
			v.byField[f.key()] = name
		}
	}
	return v
}

func mayMatchByChance(value string) bool { return len(value) < 7 || digits.MatchString(value) }

// define adds a variable, under a name that means nothing else to any draft.
func (v *clusterVariables) define(name string, values map[string]string, drafts []*draft) string {
	name = unused(name, func(name string) bool {
		_, taken := v.values[name]
		return taken || slices.ContainsFunc(drafts, func(d *draft) bool {
			value, set := d.vars[name]
			return set && values[d.key.Cluster] != "" && value != values[d.key.Cluster]
		})
	})
	v.values[name] = values
	return name
}

// variableName makes a name such as ddApiKey or proxyImage from one of fields.
func variableName(fields []field) string {
	f := fields[max(slices.IndexFunc(fields, func(f field) bool { return f.under("environment", "secrets") }), 0)]
	parts := words(f.name())
	if container, ok := f.extra(); ok && len(f.within()) == 1 {
		parts = append(words(container), parts...)
	}
	for i := 1; i < len(parts); i++ {
		parts[i] = strings.ToUpper(parts[i][:1]) + parts[i][1:]
	}
	return fileStem(cmp.Or(strings.Join(parts, ""), "value"))
}

// A clusterConstant is a field that has one value in each cluster that has it,
// and not the same in all.
type clusterConstant struct {
	field
	values map[string]string
}

func clusterConstants(drafts []*draft) []*clusterConstant {
	var constants []*clusterConstant
	byKey, varies := map[string]*clusterConstant{}, map[string]bool{}
	for _, d := range drafts {
		for _, f := range d.fields {
			key, value := f.key(), f.value.Value
			if byKey[key] == nil {
				byKey[key] = &clusterConstant{f, map[string]string{}}
				constants = append(constants, byKey[key])
			}
			// Lists have no Value, and so drop out with the empty ones.
			if values := byKey[key].values; value == "" || strings.Contains(value, "$(") || cmp.Or(values[d.key.Cluster], value) != value {
				varies[key] = true
			}
			byKey[key].values[d.key.Cluster] = value
		}
	}
	return slices.DeleteFunc(constants, func(c *clusterConstant) bool {
		return varies[c.key()] || !c.overridable() || len(slices.Compact(slices.Sorted(maps.Values(c.values)))) < 2
	})
}

var environmentName = regexp.MustCompile(`(^| )(env|environment|stage)$`)

// environments returns each cluster's word for its environment, such as
// "staging": what sets its name apart from the others', or the value of a field
// such as APP_ENV, whichever the most values hold.
func environments(drafts []*draft) map[string]string {
	clusters := slices.Collect(maps.Keys(count(drafts, clusterOf)))
	split := func(name string) []string {
		return strings.FieldsFunc(name, func(r rune) bool { return r == '-' || r == '_' })
	}
	fromNames := map[string]string{}
	for _, cluster := range clusters {
		fromNames[cluster] = strings.Join(slices.DeleteFunc(split(cluster), func(part string) bool {
			return !slices.ContainsFunc(clusters, func(other string) bool { return !slices.Contains(split(other), part) })
		}), "-")
	}
	uses := func(envs map[string]string) (total int) {
		for _, d := range drafts {
			for _, f := range d.fields {
				if substitute(f.value.Value, []variable{{"", envs[d.key.Cluster]}}) != f.value.Value && envs[d.key.Cluster] != d.key.Cluster {
					total++
				}
			}
		}
		return total
	}
	best, most := fromNames, uses(fromNames)
	for _, c := range clusterConstants(drafts) {
		if environmentName.MatchString(strings.Join(words(c.name()), " ")) {
			if n := uses(c.values); n > most {
				best, most = c.values, n
			}
		}
	}
	return best
}

// A spelling is a way to write a value. The lower its rank, the plainer it is.
type spelling struct {
	value *yaml.Node
	rank  int
}

// spellings returns the ways to write one of d's fields, some of them twice.
func (v *clusterVariables) spellings(d *draft, f field) []spelling {
	if f.path[0] == "externalFields" {
		return []spelling{{f.value, 0}}
	}
	name, cluster := variable{serviceNameVariable, d.key.Name}, variable{serviceClusterVariable, d.key.Cluster}
	env := variable{reference(v.env), v.values[v.env][d.key.Cluster]}
	choices := [][]variable{{}, {cluster}, {env}, {cluster, env}, {name}, {name, cluster}, {name, env}, {name, cluster, env}}
	var spellings []spelling
	for rank, variables := range choices {
		if !slices.ContainsFunc(variables, func(v variable) bool { return v.value == "" || !mentions(f.value, v.value) }) {
			spellings = append(spellings, spelling{mapText(f.value, func(s string) string { return substitute(s, variables) }), rank})
		}
	}
	if name, ok := v.byField[f.key()]; ok {
		spellings = append(spellings, spelling{text(reference(name)), len(choices)})
	}
	return spellings
}

// noteUse records that drafts get a value, and so need its variables even if they override it.
func (v *clusterVariables) noteUse(value *yaml.Node, drafts []*draft) {
	for name := range v.values {
		if mentions(value, reference(name)) {
			for _, d := range drafts {
				v.used[d] = append(v.used[d], name)
			}
		}
	}
}

// missingIn returns the variables that the drafts of one cluster use, and do not have yet.
func (v *clusterVariables) missingIn(drafts []*draft) map[string]string {
	vars := map[string]string{}
	for _, d := range drafts {
		for _, name := range v.used[d] {
			if _, set := d.vars[name]; !set && v.values[name][d.key.Cluster] != "" {
				vars[name] = v.values[name][d.key.Cluster]
			}
		}
	}
	return vars
}
