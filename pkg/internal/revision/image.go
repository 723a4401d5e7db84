package revision

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// An Image is what one of the spec's containers runs, and who decides that.
// Package reconcile exports it, so its fields and methods are public API.
type Image struct {
	Container string
	// Live is empty if the container is new, and Declared if the spec names no image.
	Live, Declared string
	CIOwned        bool
}

// Kept reports whether CI's image stays in place of another that the spec names.
func (i Image) Kept() bool {
	return i.CIOwned && i.Live != "" && i.Declared != "" && i.Live != i.Declared
}

// UsesLatest reports whether a rollout would look up the tag "latest" again, and so
// perhaps run other code.
func UsesLatest(i Image) bool {
	ref := i.Declared
	if i.CIOwned {
		ref = cmp.Or(i.Live, ref)
	}
	tag := strings.TrimPrefix(ref, taskdef.Image{Ref: ref}.Repository())
	return ref != "" && (tag == "" || tag == ":latest")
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
