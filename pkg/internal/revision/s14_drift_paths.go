package revision

import (
	"slices"
	"strings"
)

// DriftPaths returns where c differs from the spec, in the form by which changes are alike (S14).
func (c *Compared) DriftPaths() []string {
	paths := make([]string, len(c.Drift))
	for i, change := range c.Drift {
		paths[i] = withoutBaseName(change.Path, c.Images[0].Container)
	}
	return paths
}

// withoutBaseName puts "*" for the name of the base container, which differs from service to service.
func withoutBaseName(path, base string) string {
	keys := strings.Split(path, ".")
	if keys[0] != "containers" {
		return path
	}
	for i, key := range keys {
		if key == base && (i == 1 || i == 3 && slices.Contains([]string{"dependsOn", "volumesFrom"}, keys[2])) {
			keys[i] = "*"
		}
	}
	return strings.Join(keys, ".")
}
