// Package taskdef says what an ECS task definition means: it normalizes, diffs,
// hashes and validates definitions, and compares the [Settings] of a service. It does no I/O, and its values are
// immutable and safe to share.
//
// A [Definition] is what someone wrote or ECS stored. Its [Canonical] form is
// for comparing only, and is never sent.
package taskdef

import (
	"reflect"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

// A Definition is the content of a RegisterTaskDefinition request. The zero
// value is an empty one.
type Definition tree.Packed

// New returns the definition that in asks for.
func New(in *ecs.RegisterTaskDefinitionInput) Definition {
	return pack(tree.FromInput(in))
}

// FromRevision returns the request that would register td again. It has no
// tags, since ECS keeps those beside a revision.
func FromRevision(td *types.TaskDefinition) Definition {
	var in ecs.RegisterTaskDefinitionInput
	from := reflect.ValueOf(td).Elem()
	for field, to := range reflect.ValueOf(&in).Elem().Fields() {
		if value := from.FieldByName(field.Name); field.IsExported() && value.IsValid() {
			to.Set(value)
		}
	}
	return New(&in)
}

func pack(root *tree.Node) Definition {
	if len(root.Items) == 0 {
		return Definition{} // so that there is one empty value
	}
	return Definition(tree.Pack(root))
}

func (d Definition) unpack() *tree.Node { return tree.Unpack(tree.Packed(d), tree.Root) }

// only unpacks just the fields at a path.
func (d Definition) only(path ...string) *tree.Node {
	return tree.Select(tree.Packed(d), tree.Root, path...)
}

// request returns d as written, less the blanks that ECS would refuse: an
// empty role, source path or credentials parameter, an empty list of tags, and
// an empty host beside another kind of volume.
func (d Definition) request() *tree.Node {
	root := d.unpack()
	dropBlanks(root)
	for _, volume := range root.All("task", "volumes") {
		if len(volumeKinds(volume)) > 1 && len(volume.All("host")) == 0 {
			volume.Remove(tree.Path{"host"})
		}
	}
	return root
}

func dropBlanks(n *tree.Node) {
	for _, c := range n.Items {
		dropBlanks(c)
	}
	if n.Type.Kind != tree.Object {
		return
	}
	n.DeleteFunc(func(c *tree.Node) bool {
		if c.Type.Scalar() {
			return c.Text == ""
		}
		return len(c.Items) == 0 && (c.Type.HasRequired() || c.Key == "tags")
	})
}

// Input returns d as a request for the SDK.
func (d Definition) Input() *ecs.RegisterTaskDefinitionInput { return d.request().Input() }

// MarshalJSON returns the request as `aws ecs register-task-definition
// --cli-input-json` takes it.
func (d Definition) MarshalJSON() ([]byte, error) { return d.request().AppendJSON(nil), nil }

// Family returns d's family, or "" if it names none.
func (d Definition) Family() string { return d.only("task", "family").Str("task", "family") }

// WithFamily returns d in another family.
func (d Definition) WithFamily(family string) Definition {
	root := d.unpack()
	root.Ensure("task").Ensure("family").Text = family
	return pack(root)
}

// Tags returns the tags that d asks for.
func (d Definition) Tags() map[string]string {
	tags := map[string]string{}
	for _, tag := range d.only("task", "tags").All("task", "tags") {
		tags[tag.Key] = tag.Text
	}
	return tags
}

// An Image is what one container runs.
type Image struct{ Container, Ref string }

// Repository returns the image's name without its tag or digest.
func (i Image) Repository() string {
	name, _, _ := strings.Cut(i.Ref, "@")
	if colon := strings.LastIndexByte(name, ':'); colon > strings.LastIndexByte(name, '/') {
		return name[:colon]
	}
	return name
}

// Images returns an entry for each container, in order.
func (d Definition) Images() []Image {
	var images []Image
	for _, c := range d.only("containers", "*", "image").All("containers") {
		images = append(images, Image{Container: c.Key, Ref: c.Str("image")})
	}
	return images
}

// WithImage returns d with one container's image replaced, and reports whether
// there is such a container.
func (d Definition) WithImage(image Image) (Definition, bool) {
	root := d.unpack()
	container := root.Get("containers", image.Container)
	if container == nil {
		return d, false
	}
	container.Ensure("image").Text = image.Ref
	return pack(root), true
}

// Adopt returns d as it applies to a service that runs live: the external
// fields have their live values, absence included, and so has the family if d
// names none. A container that live lacks keeps the values that d gives it.
func (d Definition) Adopt(live Definition, external []Path, scope Scope) Definition {
	root, from := d.unpack(), live.unpack()
	task := root.Ensure("task")
	if task.Str("family") == "" {
		root.Overlay(from, tree.Path{"task", "family"})
	}
	// A role's name is unique in its account, so a bare name and an ARN with a
	// path are one role. No canonical form can say so: it cannot know the path.
	for _, role := range []string{"taskRoleArn", "executionRoleArn"} {
		name, arn := task.Str(role), from.Str("task", role)
		path, inAccount := strings.CutPrefix(arn, scope.role(""))
		if name != "" && inAccount && strings.HasSuffix(path, "/"+name) {
			task.Get(role).Text = arn
		}
	}
	for _, path := range external {
		if len(path.keys) > 0 {
			root.Overlay(from, path.keys)
		}
	}
	return pack(root)
}
