package reconcile

import (
	"fmt"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A rule returns the zero decision if it does not apply.
type rule func(*facts) decision

// rules are tried in order, and the first that applies decides.
var rules = []rule{
	restoreDisplaced, // S2   before all else, give back a deploy that ours overwrote
	invalidSpec,      // S11  invalid
	missingService,   // S12  missing, error
	unacceptableSpec, // S6   invalid
	otherController,  // S12  unsupported
	pausedByTag,      // S10  paused
	followRollout,    // S4   rolling_out, failed
	failedBefore,     // S5   failed
	noChange,         // S1   in_sync, with S7
	staleRead,        // S4   waiting
	tugOfWar,         // S8   contested
	observeOnly,      // S1   drifted
	outdatedSnapshot, // S11  waiting
	othersRollout,    // S3   waiting
	changeIsDue,      // S9   drifted, and the next step of a rollout
}

// A decision is a service's state, and at most one thing to do about it.
type decision struct {
	state  State
	reason string
	action action

	// watch asks for another look soon, and unsure that history be read again then.
	watch, unsure bool
	// rolling and rolloutFailed are what the service counts as under S9.
	rolling, rolloutFailed bool
}

type verb uint8

const (
	nothing verb = iota
	askToStart
	register
	update
	restore
	tag
	deregister
)

// An action is one write, or the request for leave to make one.
type action struct {
	verb verb
	// revision is what to deploy, tag or deregister, or what to register on top of.
	revision string
	base     base
	tags     map[string]string
	// urgent exempts the action from S9: it mends damage, or is a failed service's next try.
	urgent, ownFailure bool
	// optional means that if ECS will not allow it, the service is no worse off.
	optional bool
	// failedHash is the request that a revision to be deregistered stood for, if it failed.
	failedHash string
	// key identifies the write, so that a refusal of it can be remembered.
	key string
	// why completes the sentence that reports the write.
	why string
}

func because(state State, format string, args ...any) decision {
	return decision{state: state, reason: fmt.Sprintf(format, args...)}
}

func (d decision) doing(a action) decision { d.action = a; return d }

func (d decision) watching() decision { d.watch = true; return d }

// decide is a pure function of the facts. If it leaves them lacking something,
// its result means nothing.
func decide(f *facts) decision {
	f.need, f.used, f.merged = need{}, usage{}, nil
	var d decision
	for _, apply := range rules {
		if d = apply(f); d.state != "" || f.lacking() {
			break
		}
	}
	if f.lacking() || !f.service.running() {
		return d
	}

	if a, ours := f.ourAttempt(); ours {
		// A rollback keeps the slot: the service is still in flux, and by its end the
		// rollouts beside it have shown whether they fail too.
		d.rolling = a.outcome == running || f.rollbackUnderWay()
		d.watch = d.watch || d.rolling
	}
	d.unsure = f.unsure()
	d.watch = d.watch || d.unsure && f.used.history
	switch {
	case d.action.urgent:
	case !f.writable() || d.unsure:
		if d.action.verb != askToStart {
			d.action = action{}
		}
	case d.action.verb <= register && d.state != Invalid:
		if chore := nextChore(f, d); chore.verb != nothing {
			d.action = chore
		}
	}
	return d
}

// quote makes ECS's words fit into a sentence of ours.
func quote(reason string) string {
	if reason == "" {
		return "ECS gave no reason"
	}
	return strings.TrimRight(reason, ". ")
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// nameOf returns a service's name as the command line takes it.
func nameOf(key spec.Key) string { return strings.TrimPrefix(key.String(), spec.DefaultTarget+"/") }
