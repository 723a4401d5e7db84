package revision

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// S5: what failed is not sent again. Deployment history shows a failure only while
// ECS describes the revision, so a hash of the request also goes into a tag on the
// service and one on the live revision. The store keeps a copy, since the first may be
// denied, and the next deployer may drop the second.

// maxFailedRequests is how many hashes fit into a tag's value.
const maxFailedRequests = 7

// A Failure is a request that did not roll out on one service.
type Failure struct {
	// hash covers the service too, since others may run the revision that is tagged with it.
	hash string
	// requestHash alone is what the first release wrote. It counts for every service.
	requestHash string
}

// FailureOf returns how the failure of a request on a service is recorded.
func FailureOf(key spec.Key, requestHash string) Failure {
	sum := sha256.Sum256([]byte(serviceTagValue(key) + " " + requestHash))
	return Failure{hex.EncodeToString(sum[:16]), requestHash}
}

// FailedRequests are the hashes of the latest failures, oldest first. Its methods return copies.
type FailedRequests []string

// FailedRequestsIn returns those that the tags of a revision or a service name.
func FailedRequestsIn(tags map[string]string) FailedRequests { return strings.Fields(tags[tagFailed]) }

// Has reports whether a failure is among them.
func (f FailedRequests) Has(failure Failure) bool { return slices.ContainsFunc(f, failure.is) }

func (f Failure) is(hash string) bool { return hash == f.hash || hash == f.requestHash }

// IsFull reports whether another would push the oldest out.
func (f FailedRequests) IsFull() bool { return len(f) >= maxFailedRequests }

// Merge adds the hashes that are new, and drops the oldest that no longer fit.
func (f FailedRequests) Merge(newer FailedRequests) FailedRequests {
	for _, hash := range newer {
		if !slices.Contains(f, hash) {
			f = append(slices.Clip(f), hash)
		}
	}
	return f[max(0, len(f)-maxFailedRequests):]
}

// With makes a failure the newest.
func (f FailedRequests) With(failure Failure) FailedRequests {
	return slices.DeleteFunc(slices.Clone(f), func(hash string) bool { return hash == failure.hash }).Merge(FailedRequests{failure.hash})
}

// Without removes a failure.
func (f FailedRequests) Without(failure Failure) FailedRequests {
	return slices.DeleteFunc(slices.Clone(f), failure.is)
}

// String returns them as a tag's value.
func (f FailedRequests) String() string { return strings.Join(f, " ") }

// Tags returns the tag that records them.
func (f FailedRequests) Tags() map[string]string { return map[string]string{tagFailed: f.String()} }

// clearFailed is for registering the spec on top of from. If that request failed before,
// someone has asked for a retry, so it no longer counts as failed. The others still do.
func (s *Store) clearFailed(from *Compared) {
	s.FailedRequests = FailedRequestsIn(from.Tags).Merge(s.FailedRequests).Without(FailureOf(s.key, from.RequestHash))
}
