package simulation

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// What the seeds must show between them, or a check has had nothing to check.
const (
	sawSeed      = "a seed"
	sawRollout   = "a rollout"
	sawSuccess   = "a reported success"
	sawFailure   = "a reported failure"
	sawOverwrite = "an overwritten deploy"
	sawRestore   = "a restore"
	sawGap       = "a normalization gap"
)

// rareCodes are those that only the right circumstances bring about.
var rareCodes = []reconcile.Code{
	reconcile.CodeHeldByHalt, reconcile.CodeHeldByLimit, reconcile.CodeManualRollback, reconcile.CodeRepairLimitReached,
	reconcile.CodeOutdatedSpecs, reconcile.CodeRolloutStalled, reconcile.CodeServiceDeleted, reconcile.CodeStaleRead,
}

func sawCode(code reconcile.Code) string { return "the code " + string(code) }

// coverage counts what happened over all seeds.
type coverage struct {
	mu     sync.Mutex
	counts map[string]int
	limits map[limit]int
}

func (c *coverage) add(what string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counts == nil {
		c.counts = map[string]int{}
	}
	c.counts[what]++
}

func (c *coverage) excuse(l limit) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.limits == nil {
		c.limits = map[limit]int{}
	}
	c.limits[l]++
}

// allowed scales a ceiling to the seeds that ran. The rest is for chance, which matters only in a short run.
func (c *coverage) allowed(l limit) int {
	expected := l.ceiling * float64(c.counts[sawSeed]) / 1000
	return int(expected+3*math.Sqrt(expected)) + 4
}

func (c *coverage) sortedLimits() []limit {
	return slices.SortedFunc(maps.Keys(c.limits), func(a, b limit) int { return strings.Compare(a.text, b.text) })
}

func (c *coverage) overCeiling() []string {
	var excess []string
	for _, l := range c.sortedLimits() {
		if c.limits[l] > c.allowed(l) {
			excess = append(excess, fmt.Sprintf("%d cases, where at most %d are excused, of this limit: %s", c.limits[l], c.allowed(l), l.text))
		}
	}
	return excess
}

func (c *coverage) missing() []string {
	wanted := []string{
		sawRollout, sawSuccess, sawFailure, sawOverwrite, sawRestore, sawGap,
		"an end in in_sync", "an end in failed", "an end in contested", "an end in waiting", "an end in paused", "an end in drifted",
	}
	for _, code := range rareCodes {
		wanted = append(wanted, sawCode(code))
	}
	if *waves != "none" {
		wanted = append(wanted, wantedWithWaves...)
	}
	return slices.DeleteFunc(wanted, func(what string) bool { return c.counts[what] > 0 })
}

func (c *coverage) String() string {
	var b strings.Builder
	for _, what := range slices.Sorted(maps.Keys(c.counts)) {
		fmt.Fprintf(&b, "%8d  %s\n", c.counts[what], what)
	}
	for _, l := range c.sortedLimits() {
		fmt.Fprintf(&b, "%8d  of at most %d: %s\n", c.limits[l], c.allowed(l), l.text)
	}
	return b.String()
}
