package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/internal/suggest"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

var containersType = tree.Root.At("containers")

// define merges the layers and, if all is well, gives s the result.
func (r *resolver) define(s *Service, layers []*tree.Node) {
	name := r.baseName(layers)
	root := &tree.Node{Type: tree.Root, Pos: layers[len(layers)-1].Pos}
	base := &tree.Node{Type: containerType, Key: name.Text, Pos: root.Pos}
	root.Ensure("task")
	root.Ensure("containers").Items = []*tree.Node{base}

	settings := newSettings()
	var external []*tree.Node
	for _, layer := range layers {
		spec := layer.Get("spec")
		if paths := spec.Get("remove"); r.expandAt("spec.remove", paths) {
			for _, path := range paths.Items {
				r.remove(root, settings, path)
			}
		}
		r.apply(root, settings, spec)
		if paths := spec.Get("externalFields"); r.expandAt("spec.externalFields", paths) {
			external = append(external, paths.Items...)
		}
	}
	base.Items = slices.Insert(base.Items, 0, name)
	r.checkTags(root.All("task", "tags"))
	r.checkName(name)
	s.Task = r.defineTask(root, layers)
	r.own(s, root.Get("containers"), external)
	r.defineSettings(s, settings.Get("service"), layers)
	if r.add(r.varProblems...); r.errors > 0 {
		s.External, s.CIOwned, s.Task = nil, nil, nil
		s.Settings, s.ServiceMode, s.Create = taskdef.Settings{}, "", false
		return
	}
	rekey(root.Get("task"))
	for _, c := range root.All("containers") {
		rekey(c)
	}
	s.Definition, s.layers, s.uses = taskdef.Definition(tree.Pack(root)), r.report.layers, slices.Clone(r.uses)
}

// rekey renumbers repeated identities, of which remove may have taken the first.
func rekey(n *tree.Node) {
	for _, c := range n.Items {
		rekey(c)
	}
	n.Rekey()
}

// apply merges one layer's spec into root and settings.
func (r *resolver) apply(root, settings, spec *tree.Node) {
	r.lookupsAllowed = true
	defer func() { r.lookupsAllowed = false }()
	if task := spec.Get("task"); r.expandAt("task", task) {
		merge(root.Get("task"), task)
	}
	if service := spec.Get("service"); r.expandAt("service", service) {
		merge(settings.Get("service"), service)
	}
	containers := root.Get("containers")
	base := containers.Items[0]
	if container := spec.Get("container"); container != nil {
		container.DeleteFunc(func(c *tree.Node) bool { return c.Key == "name" })
		r.expandAt("containers."+base.Key, container)
		merge(base, container)
	}
	extras := spec.Get("extraContainers")
	if !r.expandAt("containers", extras) {
		return
	}
	extras.DeleteFunc(func(extra *tree.Node) bool {
		switch name := extra.Get("name"); {
		case name.Str() == "":
			if !r.unlinked && !r.full() && !r.blames("containers.*.name") {
				r.errorf(extra.Pos, "spec.extraContainers", "a container has no name; give it one")
			}
		case r.isLookedUp(name):
			r.errorf(name.Pos, "spec.extraContainers", "a container's name comes from SSM, and must be known without AWS; write it out")
		case name.Text == base.Key:
			r.errorf(name.Pos, "containers."+base.Key, "is the name of the base container; rename this one, or move its fields to spec.container")
		default:
			r.checkName(name)
			return false
		}
		return true
	})
	merge(containers, extras)
}

// checkName refuses a name that would match other containers in a path. What
// else ECS allows in one is among its own rules.
func (r *resolver) checkName(name *tree.Node) {
	if strings.Contains(name.Text, "*") && r.key.Name != "" {
		r.errorf(name.Pos, "containers."+name.Text+".name", "%v", ecsName.check(name.Text))
	}
}

func (r *resolver) checkTags(tags []*tree.Node) {
	for _, tag := range tags {
		if strings.HasPrefix(tag.Key, reservedTagPrefix) {
			r.errorf(tag.Pos, "task.tags."+tag.Key, "tags that start with %s hold the reconciler's own records; delete or rename it", reservedTagPrefix)
		}
	}
}

// remove takes the fields at a path from what the earlier layers gave.
func (r *resolver) remove(root, settings, written *tree.Node) {
	path, _ := tree.ParseAnyPath(written.Text) // coerce has accepted it
	if len(path) == 1 {
		path = append(path, "*")
	}
	containers := root.Get("containers")
	base := containers.Items[0]
	whole := path[0] == "containers" && len(path) == 2
	switch {
	case whole && path[1] == base.Key:
		r.errorf(written.Pos, "spec.remove", "%s is the base container, which a service must have; remove its fields instead", path)
		return
	case path[0] == "containers" && len(path) == 3 && path[2] == "name":
		r.errorf(written.Pos, "spec.remove", "a container cannot lose its name; remove the whole container instead")
		return
	}
	if path[0] == "service" {
		root = settings
	}
	removed := root.Remove(path)
	if whole && path.Covers("containers", base.Key) { // a pattern spares the base
		containers.Items = slices.Insert(containers.Items, 0, base)
		removed--
	}
	if removed == 0 && !r.incomplete && !r.full() {
		r.errorf(written.Pos, "spec.remove", "%.200s matches nothing that the templates before it set; %s", written.Text, removalRemedy(root, path))
	}
}

func removalRemedy(n *tree.Node, path tree.Path) string {
	for ; len(path) > 1 && n.Get(path[0]) != nil; path = path[1:] {
		n = n.Get(path[0])
	}
	if n.Type.Kind == tree.Object || len(n.Items) == 0 || strings.HasSuffix(path[0], "*") {
		return "delete this entry"
	}
	return "delete this entry, or " + suggest.For(path[0], someKeys(n))
}

// someKeys returns enough of n's keys to suggest from.
func someKeys(n *tree.Node) []string {
	var keys []string
	for _, c := range n.Items[:min(len(n.Items), 100)] {
		keys = append(keys, c.Key)
	}
	return keys
}

// own records what git does not own, and takes imageOwner out of the containers.
func (r *resolver) own(s *Service, containers *tree.Node, external []*tree.Node) {
	seen := map[string]bool{}
	add := func(path taskdef.Path) {
		if !seen[path.String()] {
			seen[path.String()] = true
			s.External = append(s.External, path)
		}
	}
	for _, written := range external {
		path, _ := taskdef.ParsePath(written.Text) // coerce has accepted it
		add(path)
		r.checkExternal(written, containers)
	}
	owner := ownerCI
	for _, c := range containers.Items {
		if cmp.Or(c.Str("imageOwner"), owner) == ownerCI {
			s.CIOwned = append(s.CIOwned, c.Key)
			add(taskdef.ImagePath(c.Key))
		}
		c.DeleteFunc(func(field *tree.Node) bool { return field.Key == "imageOwner" })
		owner = ownerGit
	}
}

// checkExternal warns of a path into a container that the service lacks. If
// that is a typo, the field's real owner would be overwritten.
func (r *resolver) checkExternal(written, containers *tree.Node) {
	path, _ := tree.ParsePath(written.Text)
	if r.incomplete || r.warnings >= maxProblems || len(path) < 3 || path[0] != "containers" || strings.HasSuffix(path[1], "*") {
		return
	}
	if containers.Get(path[1]) == nil {
		r.warnf(written.Pos, "spec.externalFields", "the service %.80q has no container %.80q, so this has no effect; %s",
			r.doc.name, path[1], suggest.For(path[1], someKeys(containers)))
	}
}
