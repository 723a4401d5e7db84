package ecssim

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	maxTags        = 50
	maxKeyLength   = 128
	maxValueLength = 256
)

var tagPattern = regexp.MustCompile(`^[\p{L}\p{Z}\p{N}_.:/=+@-]*$`)

type tag struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

func tagList(tags map[string]string) []tag {
	list := make([]tag, 0, len(tags))
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		list = append(list, tag{key, tags[key]})
	}
	return list
}

// withTags returns tags with more added. Tag maps are never changed in place,
// because a service's past states share them.
func withTags(tags map[string]string, more []tag) (map[string]string, error) {
	out := map[string]string{}
	for _, t := range more {
		if err := t.check(); err != nil {
			return nil, err
		}
		if _, repeated := out[t.Key]; repeated {
			return nil, refuse(codeInvalidParameter, "Multiple tags contain the same key")
		}
		out[t.Key] = t.Value
	}
	for key, value := range tags {
		if _, replaced := out[key]; !replaced {
			out[key] = value
		}
	}
	if len(out) > maxTags {
		return nil, refuse(codeInvalidParameter, "A resource can have at most %d tags.", maxTags)
	}
	return out, nil
}

func (t tag) check() error {
	reserved := func(s string) bool { return strings.HasPrefix(strings.ToLower(s), "aws:") }
	switch {
	case t.Key == "" || utf8.RuneCountInString(t.Key) > maxKeyLength || utf8.RuneCountInString(t.Value) > maxValueLength:
		return refuse(codeInvalidParameter, "Tag keys must have 1 to %d characters, and values at most %d.", maxKeyLength, maxValueLength)
	case !tagPattern.MatchString(t.Key + t.Value):
		return refuse(codeInvalidParameter, "Some tags contain invalid characters. Valid characters: UTF-8 letters, spaces, numbers and _ . / = + - : @.")
	case reserved(t.Key) || reserved(t.Value):
		return refuse(codeInvalidParameter, "Tags cannot start with the reserved prefix 'aws:'.")
	}
	return nil
}

// takeTags removes the tags from a registration: ECS keeps them beside it.
func takeTags(doc object) (map[string]string, error) {
	var list []tag
	if sent, ok := doc["tags"]; ok {
		if err := decode(encode(sent), &list); err != nil {
			return nil, err
		}
		if len(list) == 0 {
			return nil, refuse(codeClient, "Tags can not be empty.")
		}
	}
	delete(doc, "tags")
	tags, err := withTags(nil, list)
	if err != nil {
		return nil, refuse(codeClient, "%s", asAPIError(err).Message)
	}
	return tags, nil
}

func (s *Sim) visibleTags(r *revision) []tag {
	if r.Status != active && s.opts.Quirks.HideInactiveTags {
		return []tag{}
	}
	return tagList(r.Tags)
}

// findTagged resolves the ARN of a service or of a revision; the other is nil.
func (s *Sim) findTagged(arn string, now time.Time) (*service, *revision, error) {
	if cluster, name, ok := splitServiceARN(arn); ok {
		if svc, err := s.findService(cluster, name, now); err == nil && svc.arn == arn {
			return svc, nil, nil
		}
	} else if r, err := s.findRevision(arn); err == nil && r.ARN == arn {
		return nil, r, nil
	}
	return nil, nil, refuse(codeInvalidParameter, "The specified resource could not be found.")
}

func (s *Sim) retag(arn string, add []tag, remove []string, now time.Time) error {
	edit := func(old map[string]string) (map[string]string, error) {
		tags, err := withTags(old, add)
		for _, key := range remove {
			delete(tags, key)
		}
		return tags, err
	}
	svc, r, err := s.findTagged(arn, now)
	if err != nil {
		return err
	}
	if svc != nil {
		tags, err := edit(svc.tags)
		if err == nil {
			svc.tags = tags
			svc.remember(now)
		}
		return err
	}
	if r.Status != active && s.opts.Quirks.FreezeInactiveTags {
		return refuse(codeInvalidParameter, "The specified task definition is inactive. Specify an active task definition and try again.")
	}
	tags, err := edit(r.Tags)
	if err == nil {
		r.Tags = tags
	}
	return err
}

type tagInput struct {
	ResourceArn string
	Tags        []tag
	TagKeys     []string
}

func (s *Sim) tagResource(c *Call, in tagInput) (any, error) {
	if len(in.Tags) == 0 {
		return nil, refuse(codeInvalidParameter, "Tags can not be empty.")
	}
	return object{}, s.retag(in.ResourceArn, in.Tags, nil, c.Time)
}

func (s *Sim) untagResource(c *Call, in tagInput) (any, error) {
	return object{}, s.retag(in.ResourceArn, nil, in.TagKeys, c.Time)
}

func (s *Sim) listTagsForResource(c *Call, in tagInput) (any, error) {
	svc, r, err := s.findTagged(in.ResourceArn, c.Time)
	switch {
	case err != nil:
		return nil, err
	case svc != nil:
		return object{"tags": tagList(svc.tags)}, nil
	}
	return object{"tags": s.visibleTags(r)}, nil
}
