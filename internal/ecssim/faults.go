package ecssim

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

// Fault is what goes wrong with one wire call. The zero value is nothing.
type Fault struct {
	Kind    FaultKind
	Message string        // for Refuse and PartialReply
	Delay   time.Duration // before the call takes effect or fails; goes with any Kind
	Age     time.Duration // for Stale, at most an hour
}

// FaultKind is a way in which a call can go wrong.
type FaultKind string

// The faults. The call has no effect unless that is said.
const (
	NoFault           FaultKind = ""
	Throttle          FaultKind = "throttle"     // ThrottlingException, HTTP 400
	ServerError       FaultKind = "server error" // ServerException, HTTP 500
	Deny              FaultKind = "deny"         // AccessDeniedException
	Refuse            FaultKind = "refuse"       // ClientException; InvalidParameterException from UpdateService
	TooManyConcurrent FaultKind = "too many concurrent attempts"
	ExpiredToken      FaultKind = "expired token"     // ExpiredTokenException, HTTP 400
	LateServerError   FaultKind = "late server error" // takes effect, then ServerException, HTTP 500
	LostReply         FaultKind = "lost reply"        // takes effect, then the connection fails
	Hang              FaultKind = "hang"              // until the request's context ends
	Stale             FaultKind = "stale"             // DescribeServices and ListServiceDeployments answer as of Age ago; other calls are unharmed

	// PartialReply has DescribeServiceRevisions list some under failures: those
	// whose task definition's ARN ends in Message or, without one, at least one
	// that the seed chooses. PutTargets lists every target as failed. Other calls are unharmed.
	PartialReply FaultKind = "partial reply"
)

// SetFault sets the hook that decides the fate of each wire call, just before it
// would take effect; nil removes it. The hook runs without the simulator's lock,
// possibly on several goroutines, so it may block or call the Go methods.
func (s *Sim) SetFault(hook func(Request) Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opts.Fault = hook
}

// SetAfter sets the hook that runs when a wire call has succeeded and its reply
// has not yet been sent or lost; nil removes it. It too runs without the lock.
func (s *Sim) SetAfter(hook func(Call)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opts.After = hook
}

// refusal returns the error with which f answers a call, if any.
func (s *Sim) refusal(f Fault, c *Call) error {
	switch f.Kind {
	case Throttle:
		return errThrottled()
	case ServerError:
		return errServer()
	case ExpiredToken:
		return refuse("ExpiredTokenException", "The security token included in the request is expired")
	case Deny:
		return s.denied(c)
	case TooManyConcurrent:
		return refuse(codeClient, "Too many concurrent attempts to create a new revision of the specified family.")
	case Refuse:
		code := codeClient
		if c.Operation == "UpdateService" {
			code = codeInvalidParameter
		}
		return refuse(code, "%s", cmp.Or(f.Message, "The request was refused."))
	}
	return nil
}

// withheld returns the service revisions that a PartialReply leaves out.
func (s *Sim) withheld(f Fault, c *Call, arns []string) []string {
	if f.Kind != PartialReply {
		return nil
	}
	dice := rand.New(rand.NewPCG(s.opts.Seed, uint64(s.counts[c.Operation])))
	always := arns[dice.IntN(len(arns))]
	return slices.DeleteFunc(slices.Clone(arns), func(arn string) bool {
		if f.Message == "" {
			return arn != always && dice.IntN(3) > 0
		}
		d := s.serviceRevisions[arn]
		return d == nil || !strings.HasSuffix(d.Revision, f.Message)
	})
}

func errServer() error { return refuse(codeServer, "Service Unavailable. Please try again later.") }

func errThrottled() error { return refuse(codeThrottling, "Rate exceeded") }

func (s *Sim) denied(c *Call) error {
	code, action := codeAccessDenied, cmp.Or(namespaces[c.Operation], "ecs")+":"+c.Operation
	if usesQueryProtocol(c.Operation) {
		code = "AccessDenied"
	}
	return refuse(code, "User: %s is not authorized to perform: %s on resource: * because no identity-based policy allows the %[2]s action",
		s.principal(c.Caller), action)
}

// quota is one of ECS's token buckets. The zero value is no limit.
type quota struct {
	name      string
	burst     int
	perSecond rate.Limit
}

func (s *Sim) takeToken(q quota, now time.Time) bool {
	if !s.opts.Quotas || q == (quota{}) {
		return true
	}
	if s.buckets[q] == nil {
		s.buckets[q] = rate.NewLimiter(q.perSecond, q.burst)
	}
	return s.buckets[q].AllowN(now, 1)
}
