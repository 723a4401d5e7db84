package status

import (
	"fmt"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// ServiceName returns a service's name as the command line takes it.
func ServiceName(key spec.Key) string {
	return strings.TrimPrefix(key.String(), spec.DefaultTarget+"/")
}

// KeyFields returns the log fields that name a service.
func KeyFields(key spec.Key) []zap.Field {
	return []zap.Field{zap.String("target", key.Target), zap.String("cluster", key.Cluster), zap.String("service", key.Name)}
}

// Quote makes a reason that ECS gave fit into a sentence of ours.
func Quote(reason string) string {
	if reason == "" {
		return "ECS gave no reason"
	}
	return strings.TrimRight(reason, ". ")
}

// Count returns "1 task" or "2 tasks".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// List sorts and joins names, and only counts those past the first few.
func List(names []string) string {
	const shown = 5
	names = slices.Sorted(slices.Values(names))
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
