package taskdef

import "github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"

// A Path names fields of a definition, such as task.cpu,
// containers.app.portMappings.80/tcp or containers.*.environment.OTEL_*.
// What follows a map is its key, dots and all. The zero Path names nothing.
type Path struct{ keys tree.Path }

// ParsePath reads a path, and refuses one that no definition can have.
func ParsePath(text string) (Path, error) {
	keys, err := tree.ParsePath(text)
	return Path{keys}, err
}

// ImagePath returns the path of one container's image.
func ImagePath(container string) Path {
	return Path{tree.Path{"containers", container, "image"}}
}

func (p Path) String() string { return p.keys.String() }
