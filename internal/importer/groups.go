package importer

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A kind is what the services of a group have in common, from the broadest to the narrowest.
type kind int

const (
	sameSidecar kind = iota
	everyService
	sameCluster
	sameLaunchType
	sameLogDriver
	sameRepository
	sameName
)

// A group is services that may share a template, and names it.
type group struct {
	kind kind
	name string
	// detail tells apart groups of one name.
	detail string
}

// groups returns those that d is in, by kind. Env is its cluster's word for its environment.
func (d *draft) groups(env string) []group {
	var groups []group
	for _, image := range d.extras {
		groups = append(groups, group{sameSidecar, spec.Escape(image.Container), image.Repository()})
	}
	var launchTypes []string
	if f, ok := d.byKey[keyOf("task", "requiresCompatibilities")]; ok {
		for _, item := range f.value.Content {
			launchTypes = append(launchTypes, strings.ToLower(item.Value))
		}
	}
	// staging-web and prod-web are one service in two places.
	name := substitute(d.key.Name, []variable{{"", d.key.Cluster}, {"", env}})
	groups = append(groups,
		group{kind: everyService, name: "common"},
		group{kind: sameCluster, name: d.key.Cluster},
		group{kind: sameLaunchType, name: strings.Join(launchTypes, "-")},
		group{kind: sameLogDriver, name: d.valueOf(keyOf("container", "logConfiguration", "logDriver"))},
		group{sameRepository, strings.Trim(path.Base(d.base.Repository()), "."), d.base.Repository()},
		group{kind: sameName, name: strings.Trim(name, "-_")},
	)
	return slices.DeleteFunc(groups, func(g group) bool { return g.name == "" })
}

// valueOf returns the text of a field, or "".
func (d *draft) valueOf(key string) string {
	if f, ok := d.byKey[key]; ok {
		return f.value.Value
	}
	return ""
}

// holds reports whether a field may go into g's template.
func (g group) holds(f field) bool {
	switch g.kind {
	case sameSidecar:
		name, ok := f.extra()
		return ok && name == g.name || f.path[0] == "externalFields" && strings.HasPrefix(f.name(), "containers."+g.name+".")
	case sameLogDriver:
		return f.path[0] == "container" && f.under("logConfiguration")
	default:
		return true
	}
}

// gather returns the groups of drafts in the order in which their templates
// apply: the sidecars, and then from the most members to the fewest.
func gather(drafts []*draft, envs map[string]string) ([]group, map[group][]*draft) {
	var groups []group
	members := map[group][]*draft{}
	for _, d := range drafts {
		for _, g := range d.groups(envs[d.key.Cluster]) {
			if members[g] = append(members[g], d); len(members[g]) == 1 {
				groups = append(groups, g)
			}
		}
	}
	groups = slices.DeleteFunc(groups, func(g group) bool {
		switch g.kind {
		case everyService: // what one cluster shares is not known to hold for the next
			return distinct(members[g], clusterOf) < 2
		case sameSidecar: // one service's sidecar goes with the rest of that service
			return distinct(members[g], nameOf) < 2
		default:
			return false
		}
	})
	slices.SortStableFunc(groups, func(a, b group) int {
		return cmp.Or(cmp.Compare(min(a.kind, everyService), min(b.kind, everyService)), len(members[b])-len(members[a]), cmp.Compare(a.kind, b.kind))
	})
	return groups, members
}

func clusterOf(d *draft) string { return d.key.Cluster }
func nameOf(d *draft) string    { return d.key.Name }

// count returns how many of drafts have each value of a property.
func count(drafts []*draft, property func(*draft) string) map[string]int {
	counts := map[string]int{}
	for _, d := range drafts {
		counts[property(d)]++
	}
	return counts
}

func distinct(drafts []*draft, property func(*draft) string) int { return len(count(drafts, property)) }
