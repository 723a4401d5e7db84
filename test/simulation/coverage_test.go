package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// What the seeds must show between them, or a check has had nothing to check.
const (
	sawRollout   = "a rollout"
	sawSuccess   = "a reported success"
	sawFailure   = "a reported failure"
	sawOverwrite = "an overwritten deploy"
	sawRestore   = "a restore"
	sawGap       = "a normalization gap"
)

// coverage counts what happened over all seeds.
type coverage struct {
	mu     sync.Mutex
	counts map[string]int
}

func (c *coverage) add(what string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counts == nil {
		c.counts = map[string]int{}
	}
	c.counts[what]++
}

// limit counts a case of something that ECS makes impossible to prevent.
func (c *coverage) limit(what string) { c.add("limit: " + what) }

func (c *coverage) missing() []string {
	return slices.DeleteFunc([]string{
		sawRollout, sawSuccess, sawFailure, sawOverwrite, sawRestore, sawGap,
		"an end in in_sync", "an end in failed", "an end in contested", "an end in waiting", "an end in paused", "an end in drifted",
	}, func(what string) bool { return c.counts[what] > 0 })
}

func (c *coverage) String() string {
	var b strings.Builder
	for _, what := range slices.Sorted(maps.Keys(c.counts)) {
		fmt.Fprintf(&b, "%8d  %s\n", c.counts[what], what)
	}
	return b.String()
}
