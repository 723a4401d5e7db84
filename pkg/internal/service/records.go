package service

import (
	"fmt"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
)

// A rollback by hand (S8) and a failure (S9) must be known for longer than history shows
// them. So each is kept in memory, and in a tag on the service if we may tag that.
// Later releases must read these as this one writes them:
//
//	rollback      2026-01-02T03:04:05.678Z open 12 11 <change>   from revision 12 to 11
//	last-failure  2026-01-02T03:04:05.678Z open
//
// A record that has ended stays, or history would bring it back.
const (
	tagRollback    = revision.TagPrefix + "rollback"
	tagLastFailure = revision.TagPrefix + "last-failure"
)

// sameMoment is how far apart ECS's two APIs may put one deployment.
const sameMoment = 500 * time.Millisecond

// records are the latest of each kind.
type records struct {
	rollback rollbackRecord
	failure  record
}

// A record is zero if there is none.
type record struct {
	at    time.Time
	state recordState
}

type recordState string

const (
	open  recordState = "open"
	ended recordState = "ended"
	// retried is ended by `apply --retry`.
	retried recordState = "retried"
)

type rollbackRecord struct {
	record
	// from and to are revision numbers.
	from, to int
	change   revision.RolledBackChange
	// doubtful says that it was found in a history with a gap, which may hide another explanation.
	doubtful bool
	// endWasTagged says that this process has seen the service's tag agree that it has ended.
	endWasTagged bool
}

func (r record) isOpen() bool { return r.state == open }

// isBefore reports whether t is later than r by more than ECS's two APIs can disagree.
func (r record) isBefore(t time.Time) bool { return t.Sub(r.at) > sameMoment }

// isSameAs reports whether two records are about one rollback, or one failure.
func (r record) isSameAs(other record) bool { return !r.isBefore(other.at) && !other.isBefore(r.at) }

// timeOfNext returns t, or the first time after it that tells a later record from r.
func (r record) timeOfNext(t time.Time) time.Time {
	if r.isBefore(t) {
		return t
	}
	return r.at.Add(sameMoment + 2*time.Millisecond) // a tag rounds it
}

// isFollowedBy reports whether d came after the rollback. Where the times are close, the revision tells.
func (r rollbackRecord) isFollowedBy(d history.Deployment) bool {
	_, number := ecsapi.SplitRevision(d.Revision)
	return r.isBefore(d.CreatedAt) || r.isOpen() && d.CreatedAt.After(r.at) && number != r.to
}

// Two copies of us may have different specs, so what one says of a record need not hold for the other:
//
//	the tag's record is   this process's is   it
//	later                 any                 takes the tag's
//	earlier               any                 writes its own
//	the same, retried     any                 takes the tag's
//	the same, open        ended               writes its own; for a rollback, only once
//	the same, ended       open                keeps its own; for a rollback, writes it again
//
// So the two never take turns, and an apply from an old checkout cannot end the daemon's hold.

func (r record) givesWayTo(tagged record) bool {
	return r.isBefore(tagged.at) || r.isSameAs(tagged) && tagged.state == retried
}

func (r record) isNewsTo(tagged record) bool {
	return tagged.isBefore(r.at) || r.isSameAs(tagged) && tagged.isOpen() && !r.isOpen()
}

func (r rollbackRecord) isNewsTo(tagged record) bool {
	if r.isSameAs(tagged) && r.isOpen() {
		return tagged.state == ended
	}
	return r.record.isNewsTo(tagged) && (!r.endWasTagged || !r.isSameAs(tagged))
}

func (r records) anyOpen() bool { return r.rollback.isOpen() || r.failure.isOpen() }

func (r records) merge(tagged records) records {
	if r.rollback.givesWayTo(tagged.rollback.record) {
		r.rollback = tagged.rollback
	}
	if r.rollback.state == ended && tagged.rollback.state == ended && r.rollback.isSameAs(tagged.rollback.record) {
		r.rollback.endWasTagged = true
	}
	if r.failure.givesWayTo(tagged.failure) {
		r.failure = tagged.failure
	}
	return r
}

// recordsIn reads a service's tags. One that makes no sense is no record.
func recordsIn(tags map[string]string) records {
	var r records
	r.failure, _ = parseRecord(tags[tagLastFailure])
	var rest string
	if r.rollback.record, rest = parseRecord(tags[tagRollback]); r.rollback.isOpen() {
		if _, err := fmt.Sscan(rest, &r.rollback.from, &r.rollback.to, &r.rollback.change); err != nil {
			r.rollback = rollbackRecord{}
		}
	}
	return r
}

func parseRecord(value string) (r record, rest string) {
	if value == "" {
		return record{}, ""
	}
	when, rest, _ := strings.Cut(value, " ")
	state, rest, _ := strings.Cut(rest, " ")
	at, err := time.Parse(time.RFC3339, when)
	if err != nil {
		return record{}, ""
	}
	return record{at, recordState(state)}, rest
}

func (r record) String() string { return revision.TimeTagValue(r.at) + " " + string(r.state) }

func (r rollbackRecord) String() string {
	if !r.isOpen() {
		return r.record.String()
	}
	return fmt.Sprint(r.record, " ", r.from, " ", r.to, " ", r.change)
}

// updatedRecords returns the records with what the facts and a decision so far add to them.
func (f facts) updatedRecords(d decision) (records, *need) {
	if !f.enforced() {
		return f.records, nil
	}
	rollback, need := f.lastRollback()
	if need != nil {
		return records{}, need
	}
	if (d.stale || rollback.doubtful) && !rollback.at.Equal(f.records.rollback.at) {
		rollback = f.records.rollback // it holds for now, but a full history may explain it otherwise
	}
	failure, need := f.lastFailure(d)
	return records{rollback, failure}, need
}

// recordOnService returns the write that brings the service's tags up to date, if one is called for.
func (f facts) recordOnService(d decision) []action {
	tags, tagged := f.failedRequestsTag(d), recordsIn(f.service.Tags)
	if d.records.rollback.isNewsTo(tagged.rollback.record) {
		tags[tagRollback] = d.records.rollback.String()
	}
	if d.records.failure.isNewsTo(tagged.failure) {
		tags[tagLastFailure] = d.records.failure.String()
	}
	// Once refused, it is tried again only while there is something to hold.
	if len(tags) == 0 || !f.canTagService || f.serviceTagsRefused && !d.records.anyOpen() && !tagged.anyOpen() {
		return nil
	}
	return []action{{kind: tagService, purpose: forCleanup, tags: tags, id: "tag the service"}}
}
