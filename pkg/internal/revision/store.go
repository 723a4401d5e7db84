package revision

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// tagsTTL is how long a revision's tags are trusted, where they matter.
const tagsTTL = time.Hour

// A Store reads and writes the revisions of one service, and remembers them between
// passes. Losing it is safe. It is not safe for concurrent use.
type Store struct {
	// FailedRequests are those that this process has seen fail, or seen in a tag.
	FailedRequests FailedRequests

	client *Client
	key    spec.Key
	reads  map[string]Read // by ARN

	comparedWith *spec.Service
	comparisons  map[string]*comparison // by ARN
	gap          normalizationGap

	// undeployed are the revisions of ours that have not been seen in a deployment.
	undeployed  []string
	unconfirmed []unconfirmedRegistration
	// newest is the ARN of the highest revision that it has heard of.
	newest string
}

// A Read is what ECS answered when it was asked for a revision.
type Read struct {
	// Revision is nil if ECS no longer has it.
	Revision *Revision
	At       time.Time
}

// NewStore returns an empty Store for a service.
func NewStore(client *Client, key spec.Key) *Store {
	return &Store{client: client, key: key, reads: map[string]Read{}, comparisons: map[string]*comparison{}}
}

// Cached returns the last read of a revision, or false if there is none.
func (s *Store) Cached(arn string) (Read, bool) {
	read, ok := s.reads[arn]
	return read, ok
}

// Get returns a revision that has been read and that ECS had, or else nil.
func (s *Store) Get(arn string) *Revision { return s.reads[arn].Revision }

// Read describes a revision. Its first read can be one that another service made
// earlier in the sweep, unless fresh is set.
func (s *Store) Read(ctx context.Context, arn string, fresh bool) error {
	read := s.client.readShared
	if _, again := s.reads[arn]; again || fresh {
		read = s.client.read
	}
	described, at, err := read(ctx, arn)
	switch {
	case errors.Is(err, ecsapi.ErrNotFound):
		s.put(arn, nil, time.Now())
	case err != nil:
		return err
	default:
		s.put(arn, identify(described, s.key), at)
	}
	return nil
}

// ReadIfExists is for a number that the family may yet reach, so it does not remember that there is no such revision.
func (s *Store) ReadIfExists(ctx context.Context, arn string) (exists bool, err error) {
	described, at, err := s.client.read(ctx, arn)
	if errors.Is(err, ecsapi.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	s.put(arn, identify(described, s.key), at)
	return true, nil
}

// put stores a revision that was read, or nil for one that ECS no longer has.
func (s *Store) put(arn string, r *Revision, at time.Time) {
	if known := s.Get(arn); known != nil {
		r = known.updatedBy(r)
	}
	s.reads[arn] = Read{r, at}
	s.noteRevision(arn)
}

// updatedBy returns r after a later read. Only its status and tags can have changed:
// not its content, nor who registered it, though ECS may have stopped showing the
// tags that told us, or the revision itself.
func (r *Revision) updatedBy(later *Revision) *Revision {
	next, described := Revision{}, ecsapi.Revision{ARN: r.ARN, Tags: r.Tags}
	if later != nil {
		next, described = *later, *later.Revision
	}
	described.Definition = r.Definition
	next.Revision, next.sentHash = &described, r.sentHash
	if r.RegisteredByReconciler {
		next.RegisteredByReconciler, next.Base, next.RequestedAt = true, r.Base, r.RequestedAt
	}
	return &next
}

// TagsExpired reports whether to read a cached revision again for its tags. They matter
// only if the spec declares some, or another copy of us may have recorded something there.
func (s *Store) TagsExpired(arn string, with *spec.Service) bool {
	c := s.comparisons[arn]
	return !s.client.trustsTagsReadAt(s.reads[arn].At) && (c == nil || s.comparedWith != with || len(c.declaredTags) > 0 || len(c.changes) > 0)
}

// Compare sets a revision beside a spec. It returns nil if r is nil.
func (s *Store) Compare(r *Revision, with *spec.Service) *Compared {
	switch {
	case r == nil:
		return nil
	case with.Invalid():
		return &Compared{Revision: r, comparison: &comparison{}}
	case s.comparedWith != with:
		s.comparedWith = with
		clear(s.comparisons)
	}
	if s.comparisons[r.ARN] == nil {
		s.comparisons[r.ARN] = compare(with, r)
	}
	c := s.comparisons[r.ARN]
	drift := s.gap.drift(r, c)
	return &Compared{Revision: r, comparison: c, Drift: drift, MatchesSpec: len(drift) == 0}
}

// Prune forgets every revision but those in use, the undeployed ones and those to
// keep, and every comparison but for those in use.
func (s *Store) Prune(inUse func(arn string) bool, keep []string) {
	maps.DeleteFunc(s.reads, func(arn string, _ Read) bool {
		return !inUse(arn) && !slices.Contains(s.undeployed, arn) && !slices.Contains(keep, arn)
	})
	maps.DeleteFunc(s.comparisons, func(arn string, _ *comparison) bool { return !inUse(arn) })
}
