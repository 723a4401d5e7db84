package importer

import (
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// readTemplate takes apart a template of the folder. It returns nil for one that
// does more than an import writes, such as using other templates.
func readTemplate(name string, body *yaml.Node) *template {
	if body == nil || body.Kind != yaml.MappingNode {
		return nil
	}
	t := &template{name: name, fields: fieldsOf(body), vars: map[string]string{}}
	if vars := get(body, "vars"); vars != nil {
		if vars.Kind != yaml.MappingNode {
			return nil
		}
		for pair := range slices.Chunk(vars.Content, 2) {
			if pair[1].Kind != yaml.ScalarNode || strings.Contains(pair[1].Value, "$(") {
				return nil
			}
			t.vars[pair[0].Value] = pair[1].Value
		}
	}
	return t
}

// reuse gives d the templates of the folder that describe it, at most one for each of its groups.
func (f *folder) reuse(d *draft, groups []group) {
	// The cluster's is chosen first, since the others may need its variables.
	cluster := group{kind: sameCluster, name: d.key.Cluster}
	others := slices.DeleteFunc(slices.Clone(groups), func(g group) bool { return g == cluster })
	chosen := map[group]*template{}
	for _, g := range slices.Insert(others, 0, cluster) {
		best := 0
		for _, t := range f.templates {
			if !t.isFor(g) || slices.Contains(slices.Collect(maps.Values(chosen)), t) {
				continue
			}
			if score := d.fit(t, f.usedIn[[2]string{t.name, d.key.Cluster}]); score > best {
				chosen[g], best = t, score
			}
		}
		if t := chosen[g]; t != nil {
			maps.Copy(d.vars, t.vars)
		}
	}
	for _, g := range groups {
		if t := chosen[g]; t != nil {
			d.templates = append(d.templates, t.name)
			for _, f := range t.fields {
				d.inherited[f.key()] = d.hasValue(f.key(), d.expand(f.value, d.vars))
			}
		}
	}
}

// isFor reports whether t may be a group's template. A sidecar's may have any
// name. Any other that merely happens to fit could be changed for its own users' sake.
func (t *template) isFor(g group) bool {
	switch {
	case len(t.vars) > 0 && g.kind != sameCluster:
		return false
	case g.kind == sameSidecar:
		return !slices.ContainsFunc(t.fields, func(f field) bool { return !g.holds(f) })
	default:
		suffix, ok := strings.CutPrefix(t.name, g.name)
		return ok && (suffix == "" || digits.MatchString(strings.TrimPrefix(suffix, "-")) && suffix[0] == '-')
	}
}

// fit counts the fields of d that a template has, less those that d would override. It is 0 if
// d cannot use it. Only a template that d's cluster already uses may have values
// to override, or external fields to add: another's may be all about that other.
func (d *draft) fit(t *template, usedInCluster bool) int {
	vars := maps.Clone(d.vars)
	maps.Copy(vars, t.vars)
	score := len(t.vars)
	for _, f := range t.fields {
		value := d.expand(f.value, vars)
		own, has := d.byKey[f.key()]
		switch {
		case d.hasValue(f.key(), value):
			score++
		case usedInCluster && f.path[0] == "externalFields":
		case usedInCluster && has && own.overridable() && f.overridable() && spec.Escape(value.Value) == value.Value:
			score--
		default:
			return 0
		}
	}
	return score
}

func (d *draft) hasValue(key string, value *yaml.Node) bool {
	own, has := d.byKey[key]
	return has && fingerprint(own.value) == fingerprint(value)
}

// expand returns a template's value as d would spell it. It leaves escaped text
// and unknown variables as they are.
func (d *draft) expand(value *yaml.Node, vars map[string]string) *yaml.Node {
	pairs := []string{"$$", "$$", serviceNameVariable, d.key.Name, serviceClusterVariable, d.key.Cluster}
	for name, value := range vars {
		pairs = append(pairs, reference(name), value)
	}
	return mapText(value, strings.NewReplacer(pairs...).Replace)
}
