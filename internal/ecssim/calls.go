package ecssim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Request says who is asking for what. Fields that do not apply are empty.
type Request struct {
	Caller    string
	Operation string   // as in the API: UpdateService
	Cluster   string   // name
	Service   string   // name, when the call is about exactly one
	Services  []string // names of all the services that it is about
	Family    string
	Resource  string          // the task definition or tagged resource, as sent
	Body      json.RawMessage // of an ECS wire call

	Role       string // ARN of the role that is being assumed, or whose keys signed the call
	ExternalID string // of AssumeRole
}

// IsWrite reports whether the operation can change something in ECS.
func (r Request) IsWrite() bool {
	return !strings.HasPrefix(r.Operation, "Describe") && !strings.HasPrefix(r.Operation, "List") && !strings.HasPrefix(r.Operation, "Get") && !isSTS(r.Operation)
}

func (r Request) changesServiceTags() bool {
	return r.Service != "" && (r.Operation == "TagResource" || r.Operation == "UntagResource")
}

// Call is a request and its result. After a write that succeeded, Resource is a
// full ARN: for RegisterTaskDefinition, the new revision's. The log keeps Body
// for writes only.
type Call struct {
	Request
	Time       time.Time     // when it took effect or failed
	Direct     bool          // made through a Go method, not on the wire
	Code       string        // empty if it took effect; else the error code, or Canceled if the client gave up first
	Fault      FaultKind     // what the fault hook chose
	Stale      time.Duration // how old the answer was
	Deployment string        // id of the deployment that it started
}

// String is one line of a timeline.
func (c Call) String() string {
	parts := []string{
		c.Time.UTC().Format("15:04:05.000"), c.Caller, c.Operation,
		strings.Join(c.Services, ","), cmp.Or(lastPart(c.Resource), c.Family), c.Deployment, c.Code,
	}
	if c.Stale > 0 {
		parts = append(parts, fmt.Sprintf("(stale by %s)", c.Stale))
	} else if c.Fault != NoFault && c.Fault != Stale {
		parts = append(parts, fmt.Sprintf("(%s)", c.Fault))
	}
	return strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), " ")
}

// Calls returns the log of wire calls and of writes through the Go methods, oldest first.
func (s *Sim) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// Writes returns the wire calls of the log that tried to change something.
func (s *Sim) Writes() []Call {
	return slices.DeleteFunc(s.Calls(), func(c Call) bool { return c.Direct || !c.IsWrite() })
}

// Counts returns the number of wire calls by operation, failed ones included.
func (s *Sim) Counts() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.counts)
}

// ResetCalls empties the log and the counts.
func (s *Sim) ResetCalls() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = nil
	clear(s.counts)
}

func (s *Sim) record(c *Call, err error) {
	if err != nil {
		c.Code = asAPIError(err).Code
	}
	if !c.Direct {
		s.counts[c.Operation]++
	}
	if s.opts.NoCallLog {
		return
	}
	logged := *c
	if !logged.IsWrite() {
		logged.Body = nil
	}
	s.calls = append(s.calls, logged)
}

// subject holds the fields, from any operation, that say what a call is about.
type subject struct {
	Cluster, Service, ServiceName                     string
	Family, FamilyPrefix, TaskDefinition, ResourceArn string
	Services, ServiceRevisionArns                     []string
}

func (sub subject) request(caller, operation string) Request {
	r := Request{
		Caller: caller, Operation: operation,
		Family: cmp.Or(sub.Family, sub.FamilyPrefix), Resource: cmp.Or(sub.TaskDefinition, sub.ResourceArn),
	}
	ref := cmp.Or(sub.Service, sub.ServiceName)
	if cluster, name, ok := splitServiceARN(cmp.Or(ref, sub.ResourceArn)); ok {
		sub.Cluster, ref = cmp.Or(sub.Cluster, cluster), name
	}
	if len(sub.ServiceRevisionArns) > 0 {
		if path := strings.Split(sub.ServiceRevisionArns[0], "/"); len(path) == 4 {
			sub.Cluster, ref = path[1], path[2]
		}
	}
	if ref != "" {
		sub.Services = []string{ref}
	}
	for _, ref := range sub.Services {
		r.Services = append(r.Services, lastPart(ref))
	}
	if len(r.Services) == 1 {
		r.Service = r.Services[0]
	}
	if len(r.Services) > 0 || operation == "ListServices" {
		r.Cluster = clusterName(sub.Cluster)
	}
	if r.Resource != "" && !strings.Contains(r.Resource, ":service/") {
		r.Family, _, _ = strings.Cut(lastPart(r.Resource), ":")
	}
	return r
}
