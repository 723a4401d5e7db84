package importer

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// A template is a Template document, as a list of its fields.
type template struct {
	name   string
	fields []field
	vars   map[string]string
}

// share moves what drafts have in common to templates, and returns those that
// are new. One that exists is never changed, since services outside this import
// may use it.
func (f *folder) share(drafts []*draft) []*template {
	drafts = slices.DeleteFunc(slices.Clone(drafts), (*draft).hasSecretNamedLikeVariable)
	envs := environments(drafts)
	for _, d := range drafts {
		f.reuse(d, d.groups(envs[d.key.Cluster]))
	}
	variables := findVariables(drafts, envs)
	groups, members := gather(drafts, envs)
	templates := map[group]*template{}
	for _, g := range groups {
		templates[g] = extract(g, members[g], variables)
	}
	var written []*template
	for _, g := range groups {
		t := templates[g]
		if g.kind == sameCluster {
			t.vars = variables.missingIn(members[g])
		}
		if len(t.fields)+len(t.vars) == 0 {
			continue
		}
		t.name = unused(fileStem(g.name), func(name string) bool { return f.templateNames[strings.ToLower(name)] })
		f.templateNames[strings.ToLower(t.name)], written = true, append(written, t)
		for _, d := range members[g] {
			d.templates = append(d.templates, t.name)
		}
	}
	return written
}

// hasSecretNamedLikeVariable finds a spec that cannot be split, since the later
// of the two would replace the earlier.
func (d *draft) hasSecretNamedLikeVariable() bool {
	return slices.ContainsFunc(d.fields, func(f field) bool {
		_, clash := d.byKey[f.sibling("environment", f.name())]
		return clash && f.under("secrets")
	})
}

func isWorthTemplate(values, services int) bool { return values > 2 || values == 2 && services > 3 }

// extract returns a template with the fields that every member has and does not yet
// inherit, and for which most of them have one value. The others override it.
func extract(g group, members []*draft, variables *clusterVariables) *template {
	var fields []field
	var agreeing [][]*draft
	values := 0
	for _, f := range members[0].own() {
		if len(members) < 2 || !g.holds(f) || slices.ContainsFunc(members, func(d *draft) bool { return !d.needs(f, members[0]) }) {
			continue
		}
		value, users := commonest(f.key(), members, variables)
		if len(users) == len(members) || f.overridable() && isDefault(g, value, users, members) {
			fields, agreeing = append(fields, field{f.path, value}), append(agreeing, users)
			values += size(value)
		}
	}
	hasSidecar := slices.ContainsFunc(fields, func(f field) bool { return f.path[0] == "extraContainers" })
	hasVars := g.kind == sameCluster && len(variables.missingIn(members)) > 0
	if !hasSidecar && !hasVars && !isWorthTemplate(values, len(members)) {
		return &template{}
	}
	for i, f := range fields {
		for _, d := range agreeing[i] {
			d.inherited[f.key()] = true
		}
		variables.noteUse(f.value, members)
	}
	return &template{fields: fields}
}

// needs reports whether d has one of other's fields, and does not yet inherit it. One log
// driver's options mean nothing to another.
func (d *draft) needs(f field, other *draft) bool {
	_, has := d.byKey[f.key()]
	driver := f.sibling("logConfiguration", "logDriver")
	return has && !d.inherited[f.key()] && (!f.under("logConfiguration") || d.valueOf(driver) == other.valueOf(driver))
}

// commonest returns the way to write a field that is true for the most members,
// and those members. Of equals the plainest wins, so a variable appears only
// where it makes different values alike, and never for a chance match alone.
func commonest(key string, members []*draft, variables *clusterVariables) (*yaml.Node, []*draft) {
	type candidate struct {
		spelling
		users []*draft
	}
	candidates, best := map[string]*candidate{}, &candidate{}
	for _, d := range members {
		for _, s := range variables.spellings(d, d.byKey[key]) {
			id := fingerprint(s.value)
			if candidates[id] == nil {
				candidates[id] = &candidate{spelling: s}
			}
			c := candidates[id]
			if !slices.Contains(c.users[max(len(c.users)-1, 0):], d) {
				c.users = append(c.users, d)
			}
			if len(c.users) > len(best.users) || len(c.users) == len(best.users) && c.rank < best.rank {
				best = c
			}
		}
	}
	return best.value, best.users
}

// isDefault reports whether enough members have a value for the rest to count as
// exceptions. It must hold in each cluster, so that production's value is never
// staging's default. One that is not a sidecar's or a naming rule may be one
// application's own, and needs more than a bare majority.
func isDefault(g group, value *yaml.Node, users, members []*draft) bool {
	agree := count(users, clusterOf)
	for cluster, all := range count(members, clusterOf) {
		if 2*agree[cluster] <= all {
			return false
		}
	}
	return g.kind == sameSidecar || mentions(value, serviceNameVariable) || 4*len(users) >= 3*len(members)
}

func (t *template) document() *yaml.Node {
	body := bodyOf(t.fields)
	put(body, "vars", fromMap(t.vars))
	return document("Template", t.name, body)
}
