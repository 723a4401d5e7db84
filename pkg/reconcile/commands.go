package reconcile

import (
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/pausetag"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// These let a program that calls ECS itself keep two of the rules.

// IsPaused reports whether a service's [PauseTag] stops writes now.
func IsPaused(s *Service) bool {
	_, active := pausetag.ActiveIn(s.Tags, time.Now())
	return active
}

// HideValues returns err with a path in place of each private value of some definitions that it quotes.
func HideValues(err error, definitions ...taskdef.Definition) error {
	return status.HideValues(err, definitions...)
}
