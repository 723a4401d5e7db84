package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// anyBase stands for the base container in a path, where its name differs between services.
const anyBase = "containers.<base>"

// commonChanges are changes that are identical in several services, as those of a template are.
type commonChanges struct {
	services []string
	changes  []taskdef.Change
}

// takeCommonChanges takes the changes that services have in common out of them, and returns those
// by the set of services that have them.
func takeCommonChanges(services []*reconcile.Status) []commonChanges {
	type occurrences struct {
		change   taskdef.Change
		services []string
	}
	var order []*occurrences
	byContent := map[string]*occurrences{}
	found := make([][]*occurrences, len(services))
	for i, s := range services {
		for _, c := range s.Changes {
			general := withAnyBase(c, s)
			content := fmt.Sprintf("%q", general)
			o := byContent[content]
			if o == nil {
				o = &occurrences{change: c}
				byContent[content], order = o, append(order, o)
			} else if o.change.Path != c.Path {
				o.change = general
			}
			o.services, found[i] = append(o.services, Name(s.Key)), append(found[i], o)
		}
	}
	for i, s := range services {
		var own []taskdef.Change
		for j, c := range s.Changes {
			if len(found[i][j].services) == 1 {
				own = append(own, c)
			}
		}
		s.Changes = own
	}

	var groups []commonChanges
	indexOf := map[string]int{}
	for _, o := range order {
		if len(o.services) == 1 {
			continue
		}
		set := strings.Join(o.services, " ")
		if _, ok := indexOf[set]; !ok {
			indexOf[set], groups = len(groups), append(groups, commonChanges{services: o.services})
		}
		groups[indexOf[set]].changes = append(groups[indexOf[set]].changes, o.change)
	}
	return groups
}

// withAnyBase returns a change without the name of a service's base container.
func withAnyBase(c taskdef.Change, s *reconcile.Status) taskdef.Change {
	if len(s.Images) == 0 {
		return c
	}
	rest, ok := strings.CutPrefix(c.Path, "containers."+s.Images[0].Container+".")
	if !ok {
		return c
	}
	c.Path, c.Fields = anyBase+"."+rest, slices.Clone(c.Fields)
	for i, field := range c.Fields {
		c.Fields[i] = withAnyBase(field, s)
	}
	return c
}

// title is "2 changes in each of 12 services".
func (g commonChanges) title() string {
	return Count(len(g.changes), "change") + " in each of " + CountNames(g.services)
}

// maxNamed is how many services a report names where the reader needs to know which.
const maxNamed = 50
