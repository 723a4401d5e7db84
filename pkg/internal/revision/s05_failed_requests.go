package revision

import (
	"slices"
	"strings"
)

// S5: what failed is not sent again. Deployment history shows a failure only while
// ECS describes the revision, so the hash of the request also goes into a tag on the
// live revision. The store keeps a copy, since the next deployer may drop that tag.

// maxFailedRequests is how many hashes fit into a tag's value.
const maxFailedRequests = 7

// FailedRequests are the hashes of the latest requests that did not roll out, oldest
// first. Its methods return copies.
type FailedRequests []string

// FailedRequests returns those that r's tags name.
func (r *Revision) FailedRequests() FailedRequests { return strings.Fields(r.Tags[tagFailed]) }

// Has reports whether a request is among them.
func (f FailedRequests) Has(hash string) bool { return slices.Contains(f, hash) }

// With adds the hashes that are new, and drops the oldest that no longer fit.
func (f FailedRequests) With(hashes ...string) FailedRequests {
	for _, hash := range hashes {
		if !f.Has(hash) {
			f = append(slices.Clip(f), hash)
		}
	}
	return f[max(0, len(f)-maxFailedRequests):]
}

// Without removes a hash.
func (f FailedRequests) Without(hash string) FailedRequests {
	return slices.DeleteFunc(slices.Clone(f), func(h string) bool { return h == hash })
}

// Tags returns the tag that records them, or none if there are none.
func (f FailedRequests) Tags() map[string]string {
	if len(f) == 0 {
		return nil
	}
	return map[string]string{tagFailed: strings.Join(f, " ")}
}

// MarkFailed remembers that a request did not roll out.
func (s *Store) MarkFailed(hash string) { s.FailedRequests = s.FailedRequests.With(hash) }

// clearFailed is for registering the spec on top of from. If that request failed before,
// someone has asked for a retry, so it no longer counts as failed. The others still do.
func (s *Store) clearFailed(from *Compared) {
	s.FailedRequests = from.FailedRequests().With(s.FailedRequests...).Without(from.RequestHash)
}
