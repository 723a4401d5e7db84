package revision

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// `deploy` and `rollback` register copies of revisions. A copy comes of no spec, so to the
// daemon it is someone else's, as any deployer's is.

// contentTags are those of ours that stay true on a copy.
var contentTags = []string{tagSpecHash, tagStoredHash, tagFailed, tagRollbackRequest}

// HasOurTags reports whether r has any of the tags that a copy takes over.
func (r *Revision) HasOurTags() bool {
	return slices.ContainsFunc(contentTags, func(key string) bool { return r.Tags[key] != "" })
}

// TagsForCopy returns r's tags, less those that AWS reserves and those that say who registered r.
func (r *Revision) TagsForCopy() map[string]string {
	tags := map[string]string{}
	for key, value := range r.Tags {
		if !reservedByAWS(key) && !reservedByAWS(value) && (!strings.HasPrefix(key, TagPrefix) || slices.Contains(contentTags, key)) {
			tags[key] = value
		}
	}
	return tags
}

// TagsForRollback returns the tags of a copy of r that is to replace live. Ours go in while there is room.
func (r *Revision) TagsForRollback(live *Revision, requests RollbackRequests) map[string]string {
	tags := r.TagsForCopy()
	delete(tags, tagRollbackRequest)
	for _, tag := range [][2]string{
		{tagRollbackRequest, requests.Tags()[tagRollbackRequest]}, {tagHash, versionedHash(r.Definition)}, {tagFailed, live.Tags[tagFailed]},
	} {
		if tag[1] != "" && len(tags) < maxTags {
			tags[tag[0]] = tag[1]
		}
	}
	return tags
}

// RegisterCopy registers a definition as it is. It calls tags just before each attempt.
func (s *Store) RegisterCopy(ctx context.Context, def taskdef.Definition, tags func() map[string]string) (*Revision, error) {
	described, err := s.client.ecs.Register(ctx, def, tags)
	if err != nil {
		return nil, err
	}
	s.put(described.ARN, &Revision{Revision: described}, time.Now())
	return s.Get(described.ARN), nil
}

// Commit returns the commit of r's spec, or "" if r is not ours. Deployers copy the tag.
func (r *Revision) Commit() string {
	if !r.RegisteredByReconciler {
		return ""
	}
	return r.Tags[tagCommit]
}

// Diff returns what would turn r into a definition, in any field.
func (r *Revision) Diff(to taskdef.Definition) []taskdef.Change {
	return taskdef.Diff(r.canonical(), taskdef.Normalize(to, taskdef.ScopeOf(r.ARN)))
}
