package revision

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// TagPrefix starts the key of every tag of ours.
const TagPrefix = "ecsreconciler:"

// The tags on revisions. Later releases must read them as this one writes them.
const (
	tagService       = TagPrefix + "service"         // cluster/name
	tagRequestedAt   = TagPrefix + "requested-at"    // when we asked to register it
	tagBase          = TagPrefix + "base"            // the live revision that we built on
	tagBaseCreatedAt = TagPrefix + "base-created-at" // and when its deployment was created
	tagContentHash   = TagPrefix + "content-hash"    // of the whole revision, normalized
	tagRequestHash   = TagPrefix + "request-hash"    // of the whole request, if ECS stored something else
	tagHash          = TagPrefix + "hash"            // see [versionedHash]
	tagRepair        = TagPrefix + "repair"          // it undoes a rollout by another copy of us
	tagCommit        = TagPrefix + "commit"
	tagChanged       = TagPrefix + "changed" // see [changedPaths]

	// These three may also be put on someone else's revision. They describe
	// content, so they stay true wherever they are copied.
	tagSpecHash   = TagPrefix + "spec-hash"   // of a request, less external fields
	tagStoredHash = TagPrefix + "stored-hash" // of how ECS stored that, less external fields
	tagFailed     = TagPrefix + "failed"      // see [FailedRequests]
)

// ContentHash returns the hash of its whole content that r's tags give.
func (r *Revision) ContentHash() string { return r.Tags[tagContentHash] }

// TaggedRequestHash returns the hash of the request that a revision of ours came of, by its tags.
func (r *Revision) TaggedRequestHash() string { return cmp.Or(r.Tags[tagRequestHash], r.ContentHash()) }

// SameSpec reports whether two revisions of ours were registered for the same spec.
func (r *Revision) SameSpec(other *Revision) bool {
	return r.Tags[tagSpecHash] == other.Tags[tagSpecHash]
}

// IsCloneOfOurs reports whether r has the tags of a revision of ours, and is the same as that in all that git owns.
func (r *Revision) IsCloneOfOurs(s *spec.Service) bool {
	return r.Tags[tagService] == serviceTagValue(s.Key) && r.Tags[tagStoredHash] == r.canonical().Without(s.External).Hash()
}

// UndoesOtherCopy reports whether r was registered to undo a rollout by another copy of us.
func (r *Revision) UndoesOtherCopy() bool { return r.Tags[tagRepair] != "" }

// ECS allows maxTags on a revision. We keep room for essentialTags: the five that show that it
// is ours, and the one that keeps two copies of us from undoing each other without end.
const maxTags, essentialTags = 50, 6

// carriedTags returns the keys of the tags that a revision built on c takes over from it,
// and of those for which there is no room beside the declared ones and ours.
func (c *Compared) carriedTags() (carried, dropped []string) {
	for key, value := range c.Tags {
		if _, declared := c.declaredTags[key]; !declared && !strings.HasPrefix(key, TagPrefix) && !reservedByAWS(key) && !reservedByAWS(value) {
			carried = append(carried, key)
		}
	}
	slices.Sort(carried)
	room := min(len(carried), max(0, maxTags-essentialTags-len(c.declaredTags)))
	return carried[:room], carried[room:]
}

// TagsWarning says what ECS's limit on tags would cost a revision built on c, or returns "".
func (c *Compared) TagsWarning() string {
	switch _, dropped := c.carriedTags(); {
	case len(c.declaredTags) > maxTags-essentialTags:
		return fmt.Sprintf("ECS allows %d tags and we need %d, so it would refuse the next revision; declare fewer", maxTags, essentialTags)
	case len(dropped) > 0:
		return fmt.Sprintf("ECS allows %d tags and we need %d, so the next revision would lack %s; remove tags that you can do without",
			maxTags, essentialTags, strings.Join(dropped, ", "))
	}
	return ""
}

// newTags returns the tags of a new revision, with a blank for the request time. Those of
// ours that only help go in last, while there is room, so that they push out nobody else's.
func (s *Store) newTags(in Registration, request taskdef.Definition, specHash string) map[string]string {
	// Until ECS answers, the best guess at the stored form is the request.
	tags := map[string]string{
		tagService: serviceTagValue(s.key), tagRequestedAt: "", tagContentHash: in.From.RequestHash,
		tagBase: tagValue(in.Base.Revision), tagBaseCreatedAt: TimeTagValue(in.Base.CreatedAt),
	}
	for key, value := range in.From.declaredTags {
		tags[key] = cmp.Or(tags[key], value)
	}
	carried, _ := in.From.carriedTags()
	for _, key := range carried {
		tags[key] = in.From.Tags[key]
	}
	for key, value := range in.Tags {
		if value != "" && len(tags) < maxTags {
			tags[key] = value
		}
	}
	repair := ""
	if in.UndoesOtherCopy {
		repair = "true"
	}
	for _, tag := range [][2]string{
		{tagRepair, repair}, {tagDeploy, in.From.deployTagValue()}, {tagSpecHash, specHash}, {tagStoredHash, specHash}, {tagFailed, s.FailedRequests.String()},
		{tagHash, versionedHash(request)}, {tagCommit, tagValue(in.Commit)}, {tagChanged, changedPaths(in, request)},
	} {
		if tag[1] != "" && len(tags) < maxTags {
			tags[tag[0]] = tag[1]
		}
	}
	return tags
}

// TagsAsStored returns the tags to correct on a revision that we have just registered,
// because ECS rewrote it in a way that we did not foresee or was slow to register it.
func (r *Revision) TagsAsStored(s *spec.Service) map[string]string {
	stored := r.canonical()
	tags := map[string]string{tagContentHash: stored.Hash(), tagStoredHash: stored.Without(s.External).Hash(), tagHash: versionedHash(r.Definition)}
	if !r.registeredWhenRequested() {
		tags[tagRequestedAt] = TimeTagValue(r.RegisteredAt)
	}
	maps.DeleteFunc(tags, func(key, value string) bool { return r.Tags[key] == value || r.Tags[key] == "" })
	// A process with another spec could not otherwise say which request it was, should it fail (S5).
	if tags[tagContentHash] != "" && r.sentHash != "" && len(r.Tags) < maxTags {
		tags[tagRequestHash] = r.sentHash
	}
	return tags
}

func reservedByAWS(s string) bool { return strings.HasPrefix(strings.ToLower(s), "aws:") }

func serviceTagValue(key spec.Key) string { return tagValue(key.Cluster + "/" + key.Name) }

// TimeTagValue returns a time as our tags have it.
func TimeTagValue(t time.Time) string {
	return t.Round(time.Millisecond).UTC().Format("2006-01-02T15:04:05.000Z")
}

var notAllowedInTags = regexp.MustCompile(`[^\w+=.:/@-]`)

// tagValue makes s a value that ECS accepts.
func tagValue(s string) string {
	s = notAllowedInTags.ReplaceAllString(s, "_")
	return s[max(0, len(s)-256):]
}
