package reconcile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// A comparison is a spec set beside one revision. Neither ever changes, so it is
// worked out once. It holds hashes in place of definitions, to stay small.
type comparison struct {
	changes []taskdef.Change
	// requestHash identifies what we would register on top of the revision.
	requestHash string
	// specHash and liveHash identify that request and the revision, less what
	// others own. They are set only if there are changes.
	specHash, liveHash string

	family   string
	tags     map[string]string // declared
	images   []Image
	problems []spec.Problem
}

// request returns what to register for s on a service that runs r. It is the one
// place where what others own is merged in, both to compare and to send.
func request(s *spec.Service, r *Revision) taskdef.Definition {
	return s.Definition.Adopt(r.Definition, s.External, taskdef.ScopeOf(r.ARN))
}

func compare(s *spec.Service, r *Revision) *comparison {
	desired := request(s, r)
	want, have := taskdef.Normalize(desired, taskdef.ScopeOf(r.ARN)), r.canonical()
	c := &comparison{
		changes:     taskdef.Diff(have, want),
		requestHash: want.Hash(),
		family:      strings.Clone(desired.Family()), // or it would keep all of desired in memory
		tags:        s.Definition.Tags(),
		images:      imagesOf(s, r),
		problems:    s.Check(desired, r.Definition),
	}
	if len(c.changes) > 0 {
		c.specHash, c.liveHash = want.Without(s.External).Hash(), have.Without(s.External).Hash()
	}
	return c
}

func imagesOf(s *spec.Service, r *Revision) []Image {
	live := r.Definition.Images()
	var images []Image
	for _, declared := range s.Definition.Images() {
		image := Image{Container: declared.Container, Declared: declared.Ref, CIOwned: slices.Contains(s.CIOwned, declared.Container)}
		if i := slices.IndexFunc(live, func(l taskdef.Image) bool { return l.Container == image.Container }); i >= 0 {
			image.Live = live[i].Ref
		}
		images = append(images, image)
	}
	return images
}

// floats reports whether a rollout would look up the tag "latest" again, and so
// perhaps run other code.
func (i Image) floats() bool {
	ref := i.Declared
	if i.CIOwned {
		ref = cmp.Or(i.Live, ref)
	}
	tag := strings.TrimPrefix(ref, taskdef.Image{Ref: ref}.Repository())
	return ref != "" && (tag == "" || tag == ":latest")
}

const tagsPath = "task.tags."

// tagChanges returns the declared tags that r lacks or has wrong.
func (c *comparison) tagChanges(r *revision) []taskdef.Change {
	var changes []taskdef.Change
	for _, key := range slices.Sorted(maps.Keys(c.tags)) {
		change := taskdef.Change{Path: tagsPath + key, Op: taskdef.OpChange, Desired: c.tags[key]}
		live, ok := r.Tags[key]
		if change.Live = live; !ok {
			change.Op = taskdef.OpAdd
		}
		if !ok || live != change.Desired {
			changes = append(changes, change)
		}
	}
	return changes
}

// onlyExternal reports whether two revisions differ, and only in what others own.
func onlyExternal(s *spec.Service, a, b *Revision) bool {
	x, y := a.canonical(), b.canonical()
	return x != y && x.Without(s.External) == y.Without(s.External)
}

// unmet returns the references of a service that live meets and desired does not.
// ECS would register such a definition, and only then refuse to deploy it.
func unmet(refs []Reference, desired, live taskdef.Definition) []string {
	var lacks []string
	want, have := desired.Input(), live.Input()
	for _, ref := range refs {
		if ref.metBy(have) && !ref.metBy(want) {
			lacks = append(lacks, fmt.Sprintf("the service's %s needs %s", ref.By, ref.describe()))
		}
	}
	return lacks
}

func (ref Reference) metBy(in *ecs.RegisterTaskDefinitionInput) bool {
	if ref.Volume != "" {
		return slices.ContainsFunc(in.Volumes, func(v types.Volume) bool { return aws.ToString(v.Name) == ref.Volume })
	}
	return slices.ContainsFunc(in.ContainerDefinitions, func(c types.ContainerDefinition) bool {
		if ref.PortName != "" {
			return slices.ContainsFunc(c.PortMappings, func(p types.PortMapping) bool { return aws.ToString(p.Name) == ref.PortName })
		}
		return aws.ToString(c.Name) == ref.Container && (ref.Port == 0 || slices.ContainsFunc(c.PortMappings, ref.publishedBy))
	})
}

func (ref Reference) publishedBy(p types.PortMapping) bool {
	var first, last int
	if _, err := fmt.Sscanf(aws.ToString(p.ContainerPortRange), "%d-%d", &first, &last); err == nil {
		return first <= ref.Port && ref.Port <= last
	}
	return int(aws.ToInt32(p.ContainerPort)) == ref.Port
}

func (ref Reference) describe() string {
	switch {
	case ref.Volume != "":
		return fmt.Sprintf("a volume named %q", ref.Volume)
	case ref.PortName != "":
		return fmt.Sprintf("a port mapping named %q", ref.PortName)
	case ref.Port != 0:
		return fmt.Sprintf("container %q to map port %d", ref.Container, ref.Port)
	default:
		return fmt.Sprintf("a container named %q", ref.Container)
	}
}
