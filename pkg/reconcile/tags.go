package reconcile

import (
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/pausetag"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/service"
)

const (
	// TagPrefix is "ecsreconciler:", which starts the key of every tag of ours.
	TagPrefix = revision.TagPrefix
	// PauseTag is "ecsreconciler:paused", the service tag that stops writes: until the
	// RFC 3339 time that it holds, or with any other value but "false" until it is removed.
	PauseTag = service.PauseTag
)

// PauseValue returns the value of [PauseTag] for a pause that lasts until a time or, if that is
// zero, until the tag is removed. The reason may be empty. It fails if that does not fit in a tag.
func PauseValue(until time.Time, reason string) (string, error) {
	return pausetag.Pause{Until: until, Reason: reason}.Value()
}
