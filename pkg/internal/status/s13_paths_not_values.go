package status

import (
	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// S13: values stay private. A change reaches a reason, an event or a log only
// through these functions. What a plan prints is masked in internal/report.

// Paths returns where each change is.
func Paths(changes []taskdef.Change) []string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.Path
	}
	return paths
}

// ChangesField returns a log field with each change's op and path.
func ChangesField(changes []taskdef.Change) zap.Field {
	if len(changes) == 0 {
		return zap.Skip()
	}
	lines := make([]string, len(changes))
	for i, c := range changes {
		lines[i] = string(c.Op) + " " + c.Path
	}
	return zap.Strings("changes", lines)
}
