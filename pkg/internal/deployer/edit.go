package deployer

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/internal/suggest"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/checks"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// An Edit is what a deploy sets in a copy of the live revision. No error about it has a value.
type Edit []field

type field struct {
	path  tree.Path
	value string
}

var errRenames = errors.New("a deploy renames nothing; change it in the spec")

// NewEdit returns the Edit that sets some images, and some other values by their paths.
func NewEdit(images []taskdef.Image, values map[string]string) (Edit, error) {
	var e Edit
	for _, image := range images {
		e = append(e, field{tree.Path{"containers", image.Container, "image"}, image.Ref})
	}
	for _, text := range slices.Sorted(maps.Keys(values)) {
		f, err := parseField(text, values[text])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", text, err)
		}
		e = append(e, f)
	}
	for i, f := range e {
		if slices.ContainsFunc(e[:i], func(other field) bool { return slices.Equal(other.path, f.path) && other.value != f.value }) {
			return nil, fmt.Errorf("%s is given two values; give one", f.path)
		}
	}
	if len(e) == 0 {
		return nil, errors.New("there is no image to deploy or wait for; name one")
	}
	return e, nil
}

func parseField(text, value string) (field, error) {
	path, err := tree.ParsePath(text)
	if err != nil {
		return field{}, err
	}
	t := tree.Root
	for _, key := range path {
		t = t.Child(key)
	}
	switch {
	case strings.Contains(text, "*"):
		return field{}, errors.New("a * names many fields; write the name out")
	case !t.Scalar():
		return field{}, errors.New("this is not a single value; name one, like containers.app.environment.GIT_SHA")
	case path.String() == "task.family":
		return field{}, errRenames
	case strings.HasPrefix(path.String(), "task.tags."+revision.TagPrefix):
		return field{}, fmt.Errorf("tags that start with %s hold the reconciler's own records; choose another name", revision.TagPrefix)
	case t.Kind == tree.Bool && value != "true" && value != "false":
		return field{}, errors.New("the value is neither true nor false; write one of them")
	case t.Kind == tree.Int:
		number, err := strconv.ParseInt(value, 10, 32)
		if err != nil {
			return field{}, errors.New("the value is not a whole number that ECS takes; write only digits")
		}
		value = strconv.FormatInt(number, 10)
	}
	return field{path, value}, nil
}

// Apply returns def with the edit's values. It neither adds nor renames a container, or any other item of a list.
func (e Edit) Apply(def taskdef.Definition) (taskdef.Definition, error) {
	root := tree.Unpack(tree.Packed(def), tree.Root)
	for _, f := range e {
		var list, item *tree.Node // the innermost on the path
		n := root
		for _, key := range f.path {
			if n.Type.Kind == tree.List {
				if list, item = n, n.Get(key); item == nil {
					return def, fmt.Errorf("%s has no %q; %s", n.Type.Name, key, suggest.For(key, slices.Sorted(maps.Keys(n.Index()))))
				}
			}
			n = n.Ensure(key)
		}
		// Under another name the item could not be found again, and the deploy would never be seen to complete.
		if n.Text = f.value; list != nil {
			name := item.Key
			if list.Rekey(); item.Key != name {
				return def, fmt.Errorf("%s: %w", f.path, errRenames)
			}
		}
	}
	return taskdef.Definition(tree.Pack(root)), nil
}

// applyTo returns what to register in place of r, unless ECS would refuse that or could not pull it.
func (e Edit) applyTo(r *revision.Revision) (taskdef.Definition, error) {
	def, err := e.Apply(r.Definition)
	if err != nil {
		return def, fmt.Errorf("%s: %w", r.Name(), err)
	}
	accepted := taskdef.Validate(r.Definition)
	for _, p := range taskdef.Validate(def) {
		if (p.Refused || p.Check == checks.ImageFormat) && !slices.Contains(accepted, p) {
			return def, fmt.Errorf("%s: %s", p.Path, p.Message)
		}
	}
	return def, nil
}

// isIn reports whether a revision has the edit's values, its tags aside.
func (e Edit) isIn(r *revision.Revision) bool {
	def, err := e.Apply(r.Definition)
	return err == nil && len(r.Diff(def)) == 0
}

// tags returns those that the edit sets.
func (e Edit) tags() map[string]string {
	tags := map[string]string{}
	for _, f := range e {
		if (tree.Path{"task", "tags"}).Covers(f.path...) {
			tags[f.path[2]] = f.value
		}
	}
	return tags
}

// refuseWhatGitOwns returns an error if the daemon would undo a part of the edit.
func (e Edit) refuseWhatGitOwns(s *spec.Service) error {
	if s == nil || s.Invalid() {
		return nil
	}
	for _, f := range e {
		if slices.ContainsFunc(s.External, f.isUnder) {
			continue
		}
		remedy := "list it in spec.externalFields"
		if len(f.path) == 3 && f.path[2] == "image" {
			remedy = "set imageOwner: ci on that container"
		}
		return fmt.Errorf("git owns %s, so a deploy may not set it; change it in %s, or %s", f.path, s.Position.File, remedy)
	}
	return nil
}

func (f field) isUnder(external taskdef.Path) bool {
	path, err := tree.ParsePath(external.String())
	return err == nil && path.Covers(f.path...)
}
