package task

import (
	"maps"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/lookup"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// Memory is what one Task's passes keep for each other. Losing it is safe.
type Memory struct {
	revisions *revision.Store
	// registered is the ARN of the last revision that this process registered, and nextUnused
	// that of the first above the live one that ECS did not have.
	registered, nextUnused string
	// rolledBack are the ARNs of the revisions that someone deregistered, while what they changed is still due.
	rolledBack []string
	// withImages is the spec with the images of its services put in. It stays the
	// same pointer while it is the same, so that comparisons can be kept.
	withImages, withImagesOf *spec.Service
	// lookupsChangedAt is when a lookup was last seen to have a new value.
	lookups          *lookup.Resolved
	lookupsChangedAt time.Time
	schedules        scheduleReads
	writes           writeLog
	sawStaleRead     bool
}

// NewMemory returns the memory of a Task that has had no pass.
func (t *Target) NewMemory(key spec.Key) *Memory {
	return &Memory{revisions: revision.NewStore(t.revisions, key), writes: newWriteLog()}
}

// S8: nobody is fought without end. The same write is made at most maxRepeats times in a repeatWindow.
const maxRepeats, repeatWindow = 3, time.Hour

// A writeLog has the recent writes, and those that cannot be made for now, each by its id.
type writeLog struct {
	made    map[string][]time.Time
	blocked map[string]blockedWrite
}

type blockedWrite struct {
	verdict status.Verdict
	until   time.Time
}

func newWriteLog() writeLog { return writeLog{map[string][]time.Time{}, map[string]blockedWrite{}} }

func (l writeLog) expire(now time.Time) {
	maps.DeleteFunc(l.blocked, func(_ string, b blockedWrite) bool { return !now.Before(b.until) })
	for id, times := range l.made {
		if l.made[id] = slices.DeleteFunc(times, func(t time.Time) bool { return now.Sub(t) >= repeatWindow }); len(l.made[id]) == 0 {
			delete(l.made, id)
		}
	}
}
