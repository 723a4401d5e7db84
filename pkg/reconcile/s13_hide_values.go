package reconcile

import (
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// HideValues returns err with a path in place of each private value of some definitions that it quotes.
// It is for a program that makes calls of its own to ECS.
func HideValues(err error, definitions ...taskdef.Definition) error {
	return status.HideValues(err, definitions...)
}
