package revision

import (
	"maps"
	"regexp"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// TagPrefix starts the key of every tag of ours.
const TagPrefix = "ecsreconciler:"

// The tags on revisions. Later releases must read them as this one writes them.
const (
	tagService       = TagPrefix + "service"         // cluster/name
	tagRequestedAt   = TagPrefix + "requested-at"    // when we asked to register it
	tagBase          = TagPrefix + "base"            // the live revision that we built on
	tagBaseCreatedAt = TagPrefix + "base-created-at" // and when its deployment was created
	tagContentHash   = TagPrefix + "content-hash"    // of the whole revision
	tagCommit        = TagPrefix + "commit"

	// These three may also be put on someone else's revision. They describe
	// content, so they stay true wherever they are copied.
	tagSpecHash   = TagPrefix + "spec-hash"   // of a request, less external fields
	tagStoredHash = TagPrefix + "stored-hash" // of how ECS stored that, less external fields
	tagFailed     = TagPrefix + "failed"      // hashes of whole requests that did not roll out, oldest first
)

// ContentHash returns the hash of its whole content that r's tags give.
func (r *Revision) ContentHash() string { return r.Tags[tagContentHash] }

// SameSpec reports whether two revisions of ours were registered for the same spec.
func (r *Revision) SameSpec(other *Revision) bool {
	return r.Tags[tagSpecHash] == other.Tags[tagSpecHash]
}

// newTags returns the tags of a new revision, all but the request time: the declared
// ones, ours, and any others that the revision it is built from has.
func newTags(key spec.Key, from *Compared, specHash string, base history.Base, commit string) map[string]string {
	tags := map[string]string{}
	for k, v := range from.Tags {
		if !strings.HasPrefix(k, TagPrefix) && !reservedByAWS(k) && !reservedByAWS(v) {
			tags[k] = v
		}
	}
	maps.Copy(tags, from.declaredTags)
	tags[tagService] = serviceTagValue(key)
	tags[tagBase], tags[tagBaseCreatedAt] = tagValue(base.Revision), timeTagValue(base.CreatedAt)
	// Until ECS answers, the best guess at the stored form is the request.
	tags[tagContentHash], tags[tagSpecHash], tags[tagStoredHash] = from.RequestHash, specHash, specHash
	if commit != "" {
		tags[tagCommit] = tagValue(commit)
	}
	return tags
}

// TagsAsStored returns the tags that a revision which we have just registered needs
// before it counts as ours, because ECS rewrote it in a way that we did not foresee
// or its clock differs from ours.
func (r *Revision) TagsAsStored(s *spec.Service) map[string]string {
	stored := r.canonical()
	tags := map[string]string{tagContentHash: stored.Hash(), tagStoredHash: stored.Without(s.External).Hash()}
	if !r.registeredWhenRequested() {
		tags[tagRequestedAt] = timeTagValue(r.RegisteredAt)
	}
	return tags
}

func reservedByAWS(s string) bool { return strings.HasPrefix(strings.ToLower(s), "aws:") }

func serviceTagValue(key spec.Key) string { return tagValue(key.Cluster + "/" + key.Name) }

func timeTagValue(t time.Time) string {
	return t.Round(time.Millisecond).UTC().Format("2006-01-02T15:04:05.000Z")
}

var notAllowedInTags = regexp.MustCompile(`[^\w+=.:/@-]`)

// tagValue makes s a value that ECS accepts.
func tagValue(s string) string {
	s = notAllowedInTags.ReplaceAllString(s, "_")
	return s[max(0, len(s)-256):]
}
