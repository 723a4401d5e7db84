package spec

import (
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

var (
	logConfigurationType = tree.Container.At("logConfiguration")
	volumeType           = tree.Task.At("volumes.*")
)

// merge puts over on top of base, and uses up over's nodes in doing so.
func merge(base, over *tree.Node) {
	switch t := base.Type; {
	case t.Scalar():
		*base = *over
	case t.Kind == tree.List && t.Key == nil:
		if len(over.Items) > 0 || t.EmptyCounts { // an export's [] must not wipe a template's command
			*base = *over
		}
	default:
		removeConflicts(base, over)
		base.Pos = over.Pos
		if len(base.Items) == 0 {
			base.Items = over.Items
			return
		}
		find := func(key string) *tree.Node { return base.Get(key) }
		if t.Kind != tree.Object && len(over.Items) > 4 {
			index := base.Index()
			find = func(key string) *tree.Node { return index[key] }
		}
		for _, c := range over.Items {
			if existing := find(c.Key); existing != nil {
				merge(existing, c)
			} else {
				base.Items = append(base.Items, c)
			}
		}
	}
}

// removeConflicts removes from base what conflicts with over.
func removeConflicts(base, over *tree.Node) {
	switch base.Type {
	case logConfigurationType: // one driver's options mean nothing to another
		if a, b := base.Str("logDriver"), over.Str("logDriver"); a != "" && b != "" && a != b {
			base.Items = nil
		}
	case volumeType:
		if slices.ContainsFunc(over.Items, isVolumeKind) {
			base.DeleteFunc(func(c *tree.Node) bool { return isVolumeKind(c) && over.Get(c.Key) == nil })
		}
	case containerType: // ECS refuses a secret and a variable of one name
		dropNames(base.Get("environment"), over.Get("secrets"))
		dropNames(base.Get("secrets"), over.Get("environment"))
	}
}

func isVolumeKind(field *tree.Node) bool {
	return field.Type.Kind == tree.Object || field.Key == "configuredAtLaunch" && field.Text == "true"
}

func dropNames(from, names *tree.Node) {
	if len(from.All()) > 0 && len(names.All()) > 0 {
		index := names.Index()
		from.DeleteFunc(func(c *tree.Node) bool { return index[c.Key] != nil })
	}
}
