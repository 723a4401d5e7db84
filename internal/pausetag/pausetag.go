// Package pausetag reads and writes the value of the service tag that stops writes:
//
//	true
//	2026-01-02T03:04:05Z
//	true reason: disk full=2C see the incident
//
// The reason is in the same tag, so it needs no further permission and cannot outlast the pause.
package pausetag

import (
	"fmt"
	"io"
	"mime/quotedprintable"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"
)

// Key is the tag's key.
const Key = "ecsreconciler:paused"

const (
	separator = " reason: "
	// maxLength is ECS's limit on the characters of a tag's value.
	maxLength = 256
)

// A Pause lasts until a time or, if that is zero, until the tag is removed.
type Pause struct {
	Until  time.Time
	Reason string
}

// notAllowed matches what ECS refuses in a tag, and the sign that escapes it.
var notAllowed = regexp.MustCompile(`[^\pL\pN +._:/@-]`)

// Value returns the tag's value. It fails if the reason does not fit.
func (p Pause) Value() (string, error) {
	value := "true"
	if !p.Until.IsZero() {
		value = p.Until.UTC().Format(time.RFC3339)
	}
	if reason := strings.TrimSpace(p.Reason); reason != "" {
		value += separator + notAllowed.ReplaceAllStringFunc(reason, func(char string) string {
			return strings.ReplaceAll(fmt.Sprintf(" % X", char), " ", "=")
		})
	}
	if over := utf8.RuneCountInString(value) - maxLength; over > 0 {
		return "", fmt.Errorf("the reason does not fit in a tag; shorten it by about %d characters", over)
	}
	return value, nil
}

// Parse reads a value. Only "false" is no pause: one that makes no sense pauses, since someone meant to.
func Parse(value string) (p Pause, ok bool) {
	when, reason, _ := strings.Cut(strings.TrimSpace(value), separator)
	p.Until, _ = time.Parse(time.RFC3339, when)
	p.Reason = reason
	if reason != "" { // every decision asks, and a reader costs 4 KB
		if text, err := io.ReadAll(quotedprintable.NewReader(strings.NewReader(reason))); err == nil {
			p.Reason = string(text)
		}
	}
	return p, !strings.EqualFold(strings.TrimSpace(value), "false")
}

// ActiveIn returns the pause in a service's tags, and whether there is one that has not ended.
func ActiveIn(tags map[string]string, now time.Time) (p Pause, active bool) {
	value, tagged := tags[Key]
	p, ok := Parse(value)
	return p, tagged && ok && (p.Until.IsZero() || now.Before(p.Until))
}

// Details returns its end and its reason, if it has those, as words that follow a verb.
func (p Pause) Details() string {
	var text string
	if !p.Until.IsZero() {
		text = " until " + p.Until.Format(time.RFC3339)
	}
	if p.Reason != "" {
		text += fmt.Sprintf(" (%q)", p.Reason)
	}
	return text
}
