package revision

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// S6: a slow or lost reply leaves no pile. The revision is looked for before another is registered.

const (
	// lateRegistration is how long after our request ECS may yet register it, if it has not answered.
	lateRegistration = time.Minute
	// maxSearched is how many of a family's latest revisions are read to find it.
	maxSearched = 10
)

// An unconfirmedRegistration is one whose reply was lost, or was a server error.
type unconfirmedRegistration struct {
	family, requestHash, specHash string
	sent                          taskdef.Canonical
	// after is the number of a revision that the family had before the request.
	after int
	// requestedAt is by ECS's clock, and failedAt by ours.
	requestedAt, failedAt time.Time
}

// UnconfirmedFamily returns the family of a registration that may or may not have made
// a revision, or "". [Store.ReadLatest] finds out.
func (s *Store) UnconfirmedFamily() string {
	if len(s.unconfirmed) == 0 {
		return ""
	}
	return s.unconfirmed[0].family
}

// noteRevision keeps the newest revision that the store has heard of.
func (s *Store) noteRevision(arn string) {
	if ecsapi.IsNewerOrOtherFamily(arn, s.newest) {
		s.newest = arn
	}
}

// highestKnown returns the highest revision number that the store knows a family to have.
func (s *Store) highestKnown(family string) int {
	if known, number := ecsapi.SplitRevision(s.newest); known == family {
		return number
	}
	return 0
}

// findUnconfirmed returns the revision that came of u, or nil. A deployer can copy our tags, but
// only after ECS has stored them, so the first revision to have them is ours, whatever ECS
// filled in. If an earlier one may be hiding its tags, the content has to match too.
func (s *Store) findUnconfirmed(ctx context.Context, u unconfirmedRegistration, latestARN string) (*Revision, error) {
	_, latest := ecsapi.SplitRevision(latestARN)
	first := max(u.after+1, latest-maxSearched+1)
	sawAllEarlier := first == u.after+1
	for number := first; number <= latest; number++ {
		arn := fmt.Sprint(latestARN[:strings.LastIndexByte(latestARN, ':')+1], number)
		if _, cached := s.reads[arn]; !cached {
			if err := s.Read(ctx, arn, true); err != nil {
				return nil, err
			}
		}
		switch r := s.Get(arn); {
		case r == nil, !r.Active && len(r.Tags) == 0:
			sawAllEarlier = false
		case s.hasTagsOf(u, r) && (sawAllEarlier || r.hasTaggedContent()):
			return r, nil
		case r.Tags[tagRequestedAt] == TimeTagValue(u.requestedAt): // another copy has corrected its tags
			sawAllEarlier = false
		case u.requestedAt.Sub(r.CreatedAt()) > registrationWindow && !r.RegisteredAt.IsZero(): // so all before it are too old as well
			sawAllEarlier = true
		}
	}
	return nil, nil
}

// hasTagsOf allows for ECS having been slow to register u.
func (s *Store) hasTagsOf(u unconfirmedRegistration, r *Revision) bool {
	return r.Tags[tagService] == serviceTagValue(s.key) && r.Tags[tagRequestedAt] == TimeTagValue(u.requestedAt) && r.ContentHash() == u.requestHash &&
		r.CreatedAt().Sub(r.RequestedAt) < lateRegistration
}
