package reconcile

import (
	"github.com/ecsreconciler/ecsreconciler/internal/pausetag"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
)

const (
	// TagPrefix is "ecsreconciler:", which starts the key of every tag of ours.
	TagPrefix = revision.TagPrefix
	// PauseTag is "ecsreconciler:paused", the service tag that stops writes: until the
	// RFC 3339 time that it holds, or with any other value but "false" until it is removed.
	PauseTag = pausetag.Key
)
