package reconcile

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// TagPrefix starts the key of every tag that this package reads or writes.
const TagPrefix = "ecsreconciler:"

// PauseTag on a service stops writes to it, unless its value is "false" or an
// RFC 3339 time that has passed.
const PauseTag = TagPrefix + "paused"

// The tags on revisions. Later releases must read them as this one writes them.
const (
	tagService     = TagPrefix + "service"         // cluster/name
	tagRequestedAt = TagPrefix + "requested-at"    // when we asked to register it
	tagBase        = TagPrefix + "base"            // the live revision that we built on
	tagBaseAt      = TagPrefix + "base-created-at" // and when its deployment was created
	tagContentHash = TagPrefix + "content-hash"    // of the whole revision
	tagCommit      = TagPrefix + "commit"

	// These three may also be put on someone else's revision. They describe
	// content, so they stay true wherever they are copied.
	tagSpecHash   = TagPrefix + "spec-hash"   // of a request, less external fields
	tagStoredHash = TagPrefix + "stored-hash" // of how ECS stored that, less external fields
	tagFailed     = TagPrefix + "failed"      // hashes of whole requests that did not roll out, oldest first
)

// stampWindow is how far registeredAt may be from the request time. It is short
// because a deployer can copy a revision of ours, tags and all, at any moment.
const stampWindow = 5 * time.Second

// A base is the deployment on which a change was built.
type base struct {
	revision string // family:number
	at       time.Time
}

func (b base) equal(other base) bool {
	return b.revision == other.revision && b.at.Sub(other.at).Abs() <= time.Millisecond
}

// A revision is a [Revision] and what its tags say about who made it.
type revision struct {
	*Revision
	readAt time.Time
	// ours says that its tags show that some copy of us registered it.
	ours        bool
	base        base
	requestedAt time.Time
	// request is the hash of what was asked for, if this process did the asking.
	request string
}

func (r *revision) mine() bool { return r.request != "" }

func (r *revision) failures() []string { return strings.Fields(r.Tags[tagFailed]) }

// maxFailures is how many hashes fit into a tag's value.
const maxFailures = 7

// withFailures returns the latest of the hashes in both lists.
func withFailures(hashes []string, more ...string) []string {
	for _, hash := range more {
		if !slices.Contains(hashes, hash) {
			hashes = append(slices.Clip(hashes), hash)
		}
	}
	return hashes[max(0, len(hashes)-maxFailures):]
}

func without(hashes []string, hash string) []string {
	return slices.DeleteFunc(slices.Clone(hashes), func(h string) bool { return h == hash })
}

// identify reads a revision's tags. Deployers copy tags, so they count only if
// they fit the content and the time of registration.
func identify(r *Revision, key spec.Key, now time.Time) *revision {
	out := &revision{Revision: r, readAt: now}
	if r.Tags[tagService] != serviceTag(key) {
		return out
	}
	requestedAt, err := time.Parse(time.RFC3339, r.Tags[tagRequestedAt])
	if err != nil {
		return out
	}
	baseAt, err := time.Parse(time.RFC3339, r.Tags[tagBaseAt])
	if err != nil {
		return out
	}
	out.base, out.requestedAt = base{r.Tags[tagBase], baseAt}, requestedAt
	out.ours = r.onTime(requestedAt) && r.Tags[tagContentHash] == r.canonical().Hash()
	return out
}

// onTime reports whether r could have come of a request made at t. Emulators
// give no time of registration.
func (r *Revision) onTime(t time.Time) bool {
	return r.RegisteredAt.IsZero() || r.RegisteredAt.Sub(t).Abs() <= stampWindow
}

func (r *Revision) canonical() taskdef.Canonical {
	return taskdef.Normalize(r.Definition, taskdef.ScopeOf(r.ARN))
}

// withTags returns r as it is after TagResource.
func (r *Revision) withTags(tags map[string]string) *Revision {
	tagged := *r
	tagged.Tags = make(map[string]string, len(r.Tags)+len(tags))
	maps.Copy(tagged.Tags, r.Tags)
	maps.Copy(tagged.Tags, tags)
	return &tagged
}

// stamp returns the tags of a new revision, all but the request time: the
// declared ones, ours, and any others that the live revision has.
func stamp(key spec.Key, c *comparison, specHash string, from *revision, on base, commit string) map[string]string {
	tags := map[string]string{}
	for k, v := range from.Tags {
		if !strings.HasPrefix(k, TagPrefix) && !reservedByAWS(k) && !reservedByAWS(v) {
			tags[k] = v
		}
	}
	maps.Copy(tags, c.tags)
	tags[tagService] = serviceTag(key)
	tags[tagBase], tags[tagBaseAt] = tagValue(on.revision), timeTag(on.at)
	// Until ECS answers, the best guess at the stored form is the request.
	tags[tagContentHash], tags[tagSpecHash], tags[tagStoredHash] = c.requestHash, specHash, specHash
	if commit != "" {
		tags[tagCommit] = tagValue(commit)
	}
	return tags
}

// seal returns the tags that r needs before it passes for ours, because ECS
// rewrote it in a way that we did not foresee or its clock is not ours.
func seal(r *revision, s *spec.Service) map[string]string {
	stored := r.canonical()
	tags := map[string]string{tagContentHash: stored.Hash(), tagStoredHash: stored.Without(s.External).Hash()}
	if !r.onTime(r.requestedAt) {
		tags[tagRequestedAt] = timeTag(r.RegisteredAt)
	}
	return tags
}

func reservedByAWS(s string) bool { return strings.HasPrefix(strings.ToLower(s), "aws:") }

func serviceTag(key spec.Key) string { return tagValue(key.Cluster + "/" + key.Name) }

func timeTag(t time.Time) string {
	return t.Round(time.Millisecond).UTC().Format("2006-01-02T15:04:05.000Z")
}

var notInTags = regexp.MustCompile(`[^\w+=.:/@-]`)

// tagValue makes s a value that ECS accepts.
func tagValue(s string) string {
	s = notInTags.ReplaceAllString(s, "_")
	return s[max(0, len(s)-256):]
}
