package server

import (
	"fmt"
	"regexp"
	"time"
)

// age says how far t is from now, in its largest unit: "12 s ago" or "in 3 h".
func age(t time.Time) string {
	d, format := time.Since(t), "%d %s ago"
	if d <= -time.Second {
		d, format = -d, "in %d %s"
	}
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf(format, d/time.Second, "s")
	case d < 2*time.Hour:
		return fmt.Sprintf(format, d/time.Minute, "min")
	case d < 48*time.Hour:
		return fmt.Sprintf(format, d/time.Hour, "h")
	default:
		return fmt.Sprintf(format, d/(24*time.Hour), "days")
	}
}

// clock returns a time of day in t's zone, with the date unless that is today's.
func clock(t time.Time) string {
	if t.Format(time.DateOnly) == time.Now().In(t.Location()).Format(time.DateOnly) {
		return t.Format("15:04 MST")
	}
	return t.Format("Mon 2 Jan 15:04 MST")
}

// A timedText is some text, and the time that follows it, if any does.
type timedText struct {
	Text string
	Time time.Time
}

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(Z|[+-]\d\d:\d\d)`)

// splitTimes finds the timestamps in a reason. They suit a log, and a page can do better.
func splitTimes(text string) []timedText {
	var parts []timedText
	end := 0
	for _, at := range timestamp.FindAllStringIndex(text, -1) {
		if t, err := time.Parse(time.RFC3339, text[at[0]:at[1]]); err == nil && !t.IsZero() {
			parts, end = append(parts, timedText{text[end:at[0]], t.UTC()}), at[1]
		}
	}
	return append(parts, timedText{Text: text[end:]})
}
