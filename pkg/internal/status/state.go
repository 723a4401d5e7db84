// Package status holds the terms in which rules and policies report: states, codes
// and events.
//
// Package reconcile exports State, Code, Event, EventKind and EventDetails, so
// their values, fields and methods are public API.
package status

import "fmt"

// State sums up a service.
type State string

// The states. Package reconcile documents them.
const (
	Invalid     State = "invalid"
	Error       State = "error"
	Missing     State = "missing"
	Unsupported State = "unsupported"
	Paused      State = "paused"
	Failed      State = "failed"
	RollingOut  State = "rolling_out"
	InSync      State = "in_sync"
	Contested   State = "contested"
	Waiting     State = "waiting"
	Drifted     State = "drifted"
)

// A Verdict is why a service is in its state: a code for programs, and a sentence
// for people. The zero value is none.
type Verdict struct {
	Code   Code
	Reason string
}

// Because returns a verdict with a formatted reason.
func Because(code Code, format string, args ...any) Verdict {
	return Verdict{code, fmt.Sprintf(format, args...)}
}

// IsZero reports whether there is no verdict.
func (v Verdict) IsZero() bool { return v.Code == "" }

// State returns the state that the code belongs to.
func (v Verdict) State() State { return stateOf[v.Code] }
