package revision

import (
	"slices"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// S8: `rollback` deploys a new copy of an old revision, which would pass for an edit. So it says what
// it did in a tag, on that copy and on the service. It has no spec, so it is the daemon that works out
// what to hold. The tag has the latest requests, oldest first. Later releases must read it as it is:
//
//	2026-01-02T03:04:05.678Z web:12 web:11 2026-01-02T03:30:00.000Z web:14 web:13
const tagRollbackRequest = TagPrefix + "rollback-request"

const (
	maxTagLength = 256
	// unnamed stands in for a revision whose name does not fit.
	unnamed = "-"
)

// A RollbackRequest is one run of `rollback`.
type RollbackRequest struct {
	// At is when it asked to register the copy.
	At time.Time
	// From was the live revision, and To is the one that it copied. Each is family:number, or
	// "" if that was too long for the tag.
	From, To string
}

// RollbackRequests are sorted, oldest first.
type RollbackRequests []RollbackRequest

// RollbackRequestsIn returns those that the tags of revisions or a service name, each once.
func RollbackRequestsIn(tags ...map[string]string) RollbackRequests {
	var requests RollbackRequests
	for _, t := range tags {
		for words := range slices.Chunk(strings.Fields(t[tagRollbackRequest]), 3) {
			switch at, err := time.Parse(time.RFC3339, words[0]); {
			case err != nil, len(words) < 3:
			case words[1] == unnamed:
				requests = append(requests, RollbackRequest{At: at})
			default:
				requests = append(requests, RollbackRequest{at, words[1], words[2]})
			}
		}
	}
	slices.SortFunc(requests, func(a, b RollbackRequest) int { return a.At.Compare(b.At) })
	return slices.Compact(requests)
}

// Tags returns the tag that records as many of the latest as fit.
func (requests RollbackRequests) Tags() map[string]string {
	var value string
	for _, r := range slices.Backward(requests) {
		text := TimeTagValue(r.At) + " " + r.From + " " + r.To
		if r.From == "" || len(text) > maxTagLength {
			text = TimeTagValue(r.At) + " " + unnamed + " " + unnamed
		}
		if longer := strings.TrimSpace(text + " " + value); len(longer) <= maxTagLength {
			value = longer
		}
	}
	return map[string]string{tagRollbackRequest: value}
}

// IsRollback reports whether `rollback` registered r. Deployers copy tags, so they must match its content.
func (r *Revision) IsRollback() bool {
	return r.Tags[tagRollbackRequest] != "" && r.Tags[tagHash] == versionedHash(r.Definition)
}

// HasRollbackSince reports whether r is, or was cloned from, a rollback that was requested after t.
func (r *Revision) HasRollbackSince(t time.Time) bool {
	return slices.ContainsFunc(RollbackRequestsIn(r.Tags), func(request RollbackRequest) bool {
		return t.Sub(request.At) < registrationWindow
	})
}

// ChangeToSpec returns all that the spec would change in r, as if that had been rolled back. It is
// for when the revision that was rolled back cannot be read.
func ChangeToSpec(s *spec.Service, r *Revision) RolledBackChange {
	inSpec := *r.Revision
	inSpec.Definition = Request(s, r)
	return NewRolledBackChange(s, true, &Compared{Revision: &Revision{Revision: &inSpec}, MatchesSpec: true}, r)
}
