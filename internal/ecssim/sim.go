// Package ecssim is a stand-in for Amazon ECS that the real SDK and the AWS CLI
// can talk to. It models what a reconciler depends on: how task definitions are
// rewritten and refused, rollouts and rollbacks over time, service-deployment
// history, quotas and faults. It follows AWS's documentation and public
// reports, and has not been compared with a live account.
//
// A [Sim] has two doors. Wire calls arrive through [Sim.ServeHTTP] or
// [Sim.HTTPClient] and are subject to latency, faults and quotas. The Go
// methods, for tests and for actors such as a CI pipeline, are not.
//
// It starts no goroutines. Each call first catches up with time.Now, stamping
// every transition with the time it was due, so it behaves alike in real time
// and under testing/synctest.
//
// It deliberately shares no code with the normalizer that it is used to check.
package ecssim

import (
	"cmp"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Options configure a [Sim]. The zero value is an ECS without quotas or faults,
// whose rollouts are over by the next call.
type Options struct {
	Region  string // default us-east-1
	Account string // default 123456789012
	Seed    uint64 // decides identifiers and small time offsets

	Timing   Timing
	Latency  time.Duration // of a wire call: half before it takes effect, half after
	Quotas   bool          // enforce ECS's token buckets, shared by all callers
	History  History
	Quirks   Quirks
	Settings SettingsQuirks

	UnknownDefault UnknownDefault

	// ClockOffset is ECS's clock minus real time. Every time on the wire goes by
	// ECS's clock, as does Revision.JSON. The Go records stay in real time.
	ClockOffset time.Duration

	// DenyServiceTags denies TagResource and UntagResource on a service, as a
	// policy does that allows them on task definitions only.
	DenyServiceTags bool

	// Lenient accepts task definitions that ECS would refuse, for tests that
	// generate them.
	Lenient bool

	// Healthy decides whether a revision's tasks stay up. By default they do
	// unless an image or a variable's value contains "broken". It is asked when
	// a deployment or a task starts, and must not call the Sim.
	Healthy func(Revision) bool

	// TaskFailure is how the tasks of any other revision fail.
	TaskFailure TaskFailure

	// PullThroughCaches are the prefixes of ECR's pull-through cache rules.
	PullThroughCaches []string

	// Fault and After are the first hooks; see [Sim.SetFault] and [Sim.SetAfter].
	Fault func(Request) Fault
	After func(Call)

	// MaxEvents is how many events a service keeps; default 100, as ECS does. Fewer make its description cheaper.
	MaxEvents int

	// NoCallLog leaves [Sim.Calls] empty, to save memory. Counts are still kept.
	NoCallLog bool
}

// Timing says how long the phases of a rollout take. A zero field is derived
// from Rollout, so when all are zero everything is over by the next call.
//
// A healthy deployment gains its tasks one at a time, evenly, between a tenth
// and three quarters of Rollout. It bakes IN_PROGRESS at its full count. A
// rolling deployment bakes only if Bake is set in its service's own Timing.
type Timing struct {
	Hook          time.Duration // on a service with Hooks, before any task starts; default none
	Rollout       time.Duration // of a healthy rolling deployment
	Bake          time.Duration // added by blue/green, linear and canary; default 4 × Rollout
	Failure       time.Duration // until the circuit breaker trips; default Rollout
	FailedPrimary time.Duration // from then until the rollback starts; default Rollout / 4
	Rollback      time.Duration // from then until it is complete; default Rollout / 2
}

func (t Timing) withDefaults() Timing {
	t.Bake = cmp.Or(t.Bake, 4*t.Rollout)
	t.Failure = cmp.Or(t.Failure, t.Rollout)
	t.FailedPrimary = cmp.Or(t.FailedPrimary, t.Rollout/4)
	t.Rollback = cmp.Or(t.Rollback, t.Rollout/2)
	return t
}

// History says how the service-deployment operations answer.
type History int

// The ways in which history can be present or not.
const (
	HistoryAvailable History = iota
	HistoryDenied            // AccessDeniedException
	HistoryMissing           // HTTP 500 with a body that is not JSON, as moto answers
)

// UnknownDefault is a value that ECS starts to write into new revisions without
// notice. It stands for the rewrites that no normalizer knows yet.
type UnknownDefault int

// The unannounced defaults.
const (
	NoUnknownDefault   UnknownDefault = iota
	DefaultStopTimeout                // stopTimeout 45, on each container that has none
	DefaultLogOption                  // option max-buffer-size 25m, on each log configuration that has none
)

// Sim is one account and Region of ECS. It is safe for concurrent use.
type Sim struct {
	mu               sync.Mutex
	opts             Options
	clusters         map[string]*cluster
	families         map[string][]*revision // in order of number
	revisions        []*revision            // in order of registration
	serviceRevisions map[string]*deployment // by ARN
	sessions         map[string]session     // by access key id
	parameters       map[string]parameter   // of SSM, by name
	removed          map[string]bool        // resources, by name
	schedules        map[scheduleKey]object
	runs             []Run
	runOutcome       RunOutcome
	buckets          map[quota]*rate.Limiter
	calls            []Call
	counts           map[string]int
}

// New returns an ECS that holds nothing but the empty cluster "default".
func New(opts Options) *Sim {
	opts.Region = cmp.Or(opts.Region, "us-east-1")
	opts.Account = cmp.Or(opts.Account, "123456789012")
	if opts.Healthy == nil {
		opts.Healthy = nothingBroken
	}
	s := &Sim{
		opts:             opts,
		clusters:         map[string]*cluster{},
		families:         map[string][]*revision{},
		serviceRevisions: map[string]*deployment{},
		sessions:         map[string]session{},
		parameters:       map[string]parameter{},
		removed:          map[string]bool{},
		schedules:        map[scheduleKey]object{},
		buckets:          map[quota]*rate.Limiter{},
		counts:           map[string]int{},
	}
	s.ensureCluster(defaultCluster)
	return s
}

// SetHistory changes how the service-deployment operations answer.
func (s *Sim) SetHistory(h History) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opts.History = h
}

// SetUnknownDefault changes what is added to revisions registered from now on.
func (s *Sim) SetUnknownDefault(d UnknownDefault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opts.UnknownDefault = d
}

// SetTiming changes the pace of rollouts that start from now on, except on
// services that have a Timing of their own.
func (s *Sim) SetTiming(t Timing) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opts.Timing = t
}

// onWire turns a real time into what ECS's clock showed then.
func (o *Options) onWire(t time.Time) epoch { return epoch{t.Add(o.ClockOffset)} }

func (s *Sim) arn(resource string) string {
	return "arn:aws:ecs:" + s.opts.Region + ":" + s.opts.Account + ":" + resource
}

// lastPart reduces an ARN to the name at its end, and leaves a name alone.
func lastPart(ref string) string {
	return ref[strings.LastIndexByte(ref, '/')+1:]
}

func nothingBroken(r Revision) bool {
	for _, c := range r.def.Containers {
		if strings.Contains(c.Image, "broken") {
			return false
		}
		for _, v := range c.Environment {
			if strings.Contains(v.Value, "broken") {
				return false
			}
		}
	}
	return true
}
