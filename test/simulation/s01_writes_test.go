package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

// S1 and S10: no write without a change, or to a service that is observed or paused.

// maxLookAge is the longest that faults, retries and quotas can put between our
// last look at a service and a write to it.
const maxLookAge = maxStale + 20*time.Second

func (a *audit) changesSomething(d *deployment) {
	switch {
	case d.content != d.previous.content:
	case d.raced:
		a.excuse(sameChangeTwice, d.CreatedAt)
	default:
		a.fail("%s changes nothing", a.at(d))
	}
}

func (a *audit) writesOnlyWhenAllowed() {
	for _, c := range a.calls {
		if !c.IsWrite() {
			continue
		}
		// A write to a shared revision needs the leave of only one of its services.
		allowedForOther := slices.ContainsFunc(a.others, func(o *audit) bool {
			return slices.Contains(a.subjects(c.Request), o.service) && o.forbids(c) == ""
		})
		switch why := a.forbids(c); {
		case allowedForOther:
		case why != "":
			a.fail("%s at %s, %s", c.Operation, a.clock(c.Time), why)
		case a.pausedOver(c.Time, c.Time):
			a.excuse(pauseSetAfterLook, c.Time)
		}
	}
}

// forbids returns why a write must not be made for the service, or "".
func (a *audit) forbids(write ecssim.Call) string {
	var shown time.Time
	for _, l := range a.looks {
		if l.by.name == write.Caller && l.at.Before(write.Time) {
			shown = l.shows
		}
	}
	switch {
	case a.observed:
		return "though the service is only observed"
	case a.pausedOver(shown, write.Time):
		return "though the service is paused"
	case write.Time.Sub(shown) > maxLookAge:
		return fmt.Sprint(write.Time.Sub(shown), " after the last look at the service")
	case time.Since(write.Time) < silentFor:
		return "long after the others stopped"
	}
	return ""
}
